# A container gets what it asked for, or does not start.
# shellcheck disable=SC2016,SC2154

load sharing

teardown() { stop_sandbox; }

@test "--gpus all is refused on a host with no accelerator, but an image's all is not" {
  start_sandbox --host none
  link_gpus_hook
  run_plain -e NVIDIA_VISIBLE_DEVICES=all "${GPUS_FLAG[@]}" -- true
  assert_failure
  assert_contains "$stderr" "--gpus all: this host has no accelerator"
  run_container -e NVIDIA_VISIBLE_DEVICES=all -- true
  assert_success
}

@test "a CDI name is refused once its partition is gone, or its index is another device's" {
  start_sandbox --host mi300x-cpx
  in_sandbox accel-ctk cdi generate
  in_sandbox bash -c 'rm -r /sys/class/kfd/kfd/topology/nodes/{3..9}'
  for name in 1 8; do
    run_plain --jq "$(by_cdi amd $name)" -- true
    assert_failure
    assert_contains "$stderr" "AMD device $name is gone, or is another device now" "cdi generate"
  done
}

@test "a CDI name is refused once its MIG slice has been made anew" {
  start_sandbox --host h100-mig
  in_sandbox accel-ctk cdi generate
  local name
  name=$(in_sandbox accel-ctk list --json | jq -r '[.devices[] | select(.partition)][0].id')
  run_plain --jq "$(by_cdi nvidia "$name")" -- true
  assert_success
  in_sandbox sed -i "s/$name/MIG-00000000-0000-0000-0000-000000000000/" /run/rig/nvml
  run_plain --jq "$(by_cdi nvidia "$name")" -- true
  assert_contains "$stderr" "is another device now"
}

@test "a change of the settings reaches the CDI file, and NVIDIA's switches work through it" {
  start_sandbox --host h100-8
  in_sandbox accel-ctk cdi generate
  in_sandbox accel-ctk config set nvidia.exclude 0000:db:00.0
  run_plain --jq "$(by_cdi nvidia all)" -e NVIDIA_GDRCOPY=enabled -- sh -c 'ls /dev/nvidia[0-9] | wc -l; probe open /dev/gdrdrv'
  assert_output 7 "/dev/gdrdrv ENXIO"
}

@test "a newer major version of CUDA is refused unless the image's own driver runs it, and a minor one warns" {
  start_sandbox --host mixed
  run_container -e NVIDIA_VISIBLE_DEVICES=0 -e 'NVIDIA_REQUIRE_CUDA=cuda>=13.2' -- true
  assert_success
  assert_contains "$stderr" "warning" "cuda>=13.2"
  local image=$BATS_TEST_TMPDIR/image
  make_image debian "$image"
  newer() { run_container --rootfs "$image" -e NVIDIA_VISIBLE_DEVICES=0 -e 'NVIDIA_REQUIRE_CUDA=cuda>=14.0' "$@" -- true; }
  newer
  assert_failure
  assert_contains "$stderr" "the image needs cuda>=14.0, but the host has CUDA 13.0"
  newer -e NVIDIA_DRIVER_CAPABILITIES=utility
  assert_success
  image_library "$image" /usr/local/cuda/compat/libcuda.so.590.1 590.1
  newer
  assert_failure
  mv "$image"/usr/local/cuda/compat/libcuda.so.{590,610}.1
  newer
  assert_success
}

@test "the ports of a card that another container holds are left to it" {
  start_sandbox --host gaudi2-8-ports
  start_container -e HABANA_VISIBLE_DEVICES=0 --jq 'del(.linux.namespaces[] | select(.type == "network"))'
  run_container -e HABANA_VISIBLE_DEVICES=all -- sh -c 'ip -o link | grep -c ": hl"'
  assert_output 21
  assert_contains "$stderr" "no scale-out ports of Gaudi 0"
}

@test "a build step takes a GPU by count or name, but not by its base image's all" {
  start_sandbox --host h100-8
  for expected in all:0 free:2:2 3:1; do
    make_bundle -e NVIDIA_VISIBLE_DEVICES="${expected%:*}" -- sh -c 'ls /dev/nvidia[0-9] 2>&- | wc -l'
    mkdir -p "$BATS_TEST_TMPDIR/buildkit/executor"
    mv "$BUNDLE" "$BATS_TEST_TMPDIR/buildkit/executor"
    assert_prints "${expected##*:}" runtime run --bundle "$BATS_TEST_TMPDIR/buildkit/executor/$ID" "$ID" </dev/null
  done
}
