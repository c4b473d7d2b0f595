# Who has what, and whether it still works.
# bats file_tags=cgroups
# shellcheck disable=SC2016,SC2154

load sharing

setup() { start_sandbox --host mixed; }
teardown() { stop_sandbox; }

inspect() { run --separate-stderr in_sandbox accel-ctk inspect "$@"; }

@test "ps and list name the holders, with a pod's name" {
  assert_equal "$(in_sandbox accel-ctk ps)" "No container holds a device."
  write_settings <<<'kubernetes.policy = "warn"'
  start_container
  start_container -e NVIDIA_VISIBLE_DEVICES=1 -e AMD_VISIBLE_DEVICES=0 --jq '.annotations = ({"container-type": "container",
    "sandbox-namespace": "lab", "sandbox-name": "train", "container-name": "job"} | with_entries(.key |= "io.kubernetes.cri." + .))'
  assert_equal "$(in_sandbox accel-ctk ps --json | jq -c '.containers | map({devices: .devices | map({index, vendor}), id, name})')" \
    "[{\"devices\":[{\"index\":\"1\",\"vendor\":\"nvidia\"},{\"index\":\"0\",\"vendor\":\"amd\"}],\"id\":\"$ID\",\"name\":\"lab/train/job\"}]"
  assert_contains "$(in_sandbox accel-ctk ps)" "NVIDIA 1; AMD 0" "$(date +%Y-)"
  assert_equal "$(in_sandbox accel-ctk list | grep -c lab/train/job)" 2
  inspect train
  assert_success
  inspect nobody
  assert_failure
  assert_contains "$stderr" "no running container named nobody"
}

@test "inspect shows the wrapper's and the hook's warnings, and passes a sound container" {
  make_image debian "$BATS_TEST_TMPDIR/image"
  image_library "$BATS_TEST_TMPDIR/image" /opt/rocm/lib/librocblas.so.4 image
  start_container --rootfs "$BATS_TEST_TMPDIR/image" -e AMD_VISIBLE_DEVICES=1 -e NVIDIA_VISIBLE_DEVICES=1 -e AMD_DRIVER_CAPABILITIES=compute -e HIP_VISIBLE_DEVICES=1
  inspect "${ID%?}"
  assert_success
  assert_contains "$output" /dev/kfd HIP_VISIBLE_DEVICES=1 "do not mix" "its cgroup allows" "match the loaded module" "are used"
}

@test "inspect names a missing node, a reloaded module and a full /dev/shm" {
  start_container -e NVIDIA_VISIBLE_DEVICES=0 -e ACCEL_SHM_SIZE=65m
  runtime exec "$ID" sh -c 'rm /dev/nvidia-uvm; cat /dev/zero >/dev/shm/filler; true' </dev/null
  in_sandbox sed -i s/580.95.05/590.1.2/ /proc/driver/nvidia/version
  inspect "$ID" --json
  assert_equal "$status $(jq .faults <<<"$output")" "1 3"
  assert_contains "$output" "no longer has /dev/nvidia-uvm" "the loaded module is 590.1.2" "/dev/shm is full"
}

@test "inspect names a node that the cgroup denies" {
  write_settings <<<'hook.edit_cgroups = false'
  make_bundle -e AMD_VISIBLE_DEVICES=0 "${HOOK_ALONE[@]}" -- sleep 3600
  in_sandbox runc run --detach --bundle "$BUNDLE" "$ID" </dev/null &>/dev/null 3>&-
  inspect "$ID"
  assert_failure
  assert_contains "$output" "its cgroup denies" /dev/kfd
}

@test "inspect compares a Gaudi image's release with the driver's, and follows no link out of the image" {
  start_container -e HABANA_VISIBLE_DEVICES=0
  local list=$BUNDLE/rootfs/var/lib/dpkg/status
  mkdir -p "${list%/*}"
  printf 'Package: bash\nVersion: 5\n\nPackage: habanalabs-graph\nVersion: 1.19.2-32\n' | tee "$list" >"$BUNDLE/outside"
  inspect "$ID"
  assert_failure
  assert_contains "$output" "Gaudi software 1.19.2-32, but the driver is 1.21.0"
  ln -sf "$BUNDLE/outside" "$list"
  mkdir -p "$BUNDLE/rootfs/usr/local/lib/python3.12/site-packages/habana_torch_plugin-1.21.3.57.dist-info"
  inspect "$ID"
  assert_success
  assert_contains "$output" "1.21.3.57, fits the driver"
}
