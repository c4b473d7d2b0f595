# What an image's variables and links cannot do.
# shellcheck disable=SC2016,SC2154

load sharing

setup() { start_sandbox --host mixed; }
teardown() { stop_sandbox; }

EVERY_ALL=(-e NVIDIA_VISIBLE_DEVICES=all -e AMD_VISIBLE_DEVICES=all -e HABANA_VISIBLE_DEVICES=all)
COUNT=(sh -c 'echo $(ls /dev/nvidia[0-9] 2>&- | wc -l) $(ls /dev/kfd 2>&- | wc -l) $(ls /dev/accel/accel[0-9] 2>&- | wc -l)')

@test "no variable widens a choice made through CDI or with --gpus" {
  in_sandbox accel-ctk cdi generate
  for start in run_plain run_container; do
    "$start" "${EVERY_ALL[@]}" -e DOCKER_RESOURCE_AMD_GPU=all --jq "$(by_cdi gaudi 0)" -- "${COUNT[@]}"
    assert_output "0 0 1"
    link_gpus_hook
    "$start" "${EVERY_ALL[@]}" -e NVIDIA_VISIBLE_DEVICES=0 "${GPUS_FLAG[@]}" -- "${COUNT[@]}"
    assert_output "1 0 0"
  done
}

@test "under a vendor's runtime name, another vendor's all gets nothing, but its names count" {
  for expected in all:0 0:1; do
    make_bundle -e AMD_VISIBLE_DEVICES=0 -e NVIDIA_VISIBLE_DEVICES="${expected%:*}" -- "${COUNT[@]}"
    assert_prints "${expected#*:} 1 0" in_sandbox accel-amd-container-runtime run --bundle "$BUNDLE" "$ID" </dev/null
  done
}

@test "Swarm's choice outranks an image's all under any resource name" {
  local uuid
  uuid=$(in_sandbox accel-ctk list --json | jq -r '[.devices[] | select(.vendor == "nvidia")][1].id')
  run_container -e NVIDIA_VISIBLE_DEVICES=all -e "DOCKER_RESOURCE_CARDS=$uuid" -- "${COUNT[@]}"
  assert_output "1 0 0"
}

@test "a link in the image cannot make us resize a tmpfs of the host's" {
  in_sandbox sh -c 'mkdir -p /run/volume/shm && mount -t tmpfs -o size=64m tmpfs /run/volume/shm'
  make_bundle -e AMD_VISIBLE_DEVICES=0 "${HOOK_ALONE[@]}" --jq "$(bind_mount /run/volume/shm /data)" -- true
  ln -s /dev/shm "$BUNDLE/rootfs/data"
  in_sandbox runc run --bundle "$BUNDLE" "$ID" </dev/null
  assert_prints 16384 in_sandbox stat -f -c %b /run/volume/shm
}

@test "no node is made in a volume" {
  in_sandbox sh -c 'mkdir /run/volume && cp -a /dev/dri/renderD128 /run/volume'
  make_bundle -e AMD_VISIBLE_DEVICES=all --jq "$(bind_mount /run/volume /dev/dri)" -- true
  assert_refused "the volume at /dev/dri hides"
  assert_prints renderD128 in_sandbox ls /run/volume
}

@test "a default that can never work is refused by config, and stops no container" {
  run in_sandbox accel-ctk config set nvidia.default_request al
  assert_failure
  write_settings <<<'nvidia.default_request = "al"'
  run in_sandbox accel-ctk config check
  assert_failure
  run_container -- echo started
  assert_output started
}
