#!/usr/bin/env bats
# The machine's real accelerators, in containers whose image holds no driver.
# shellcheck disable=SC2016 # The $ in single quotes is jq's.
# shellcheck disable=SC2154 # The machine's file sets MACHINE_OPTIONS.

# tests/vendors/hardware.bats runs all but the computations on simulated machines.
load "${ACCEL_TEST_MACHINE:-this-machine}"

SUM_OF_SQUARES=5559680 # Of 0 to 255.

setup_file() {
  start_machine
  export IMAGE=$BATS_FILE_TMPDIR/image DEVICES=$BATS_FILE_TMPDIR/devices.json
  make_plain_image "$IMAGE"
  cc -O1 -Wall -Werror -o "$IMAGE/usr/bin/compute" "$BATS_TEST_DIRNAME/compute.c" -ldl
  in_sandbox accel-ctk list --json >"$DEVICES"
}

teardown_file() { stop_sandbox; }

# listed VENDOR FORMAT: one line for each device that is not a MIG slice.
listed() {
  jq -r --arg vendor "$1" ".devices[] | select(.vendor == \$vendor and (.index | tostring | contains(\":\") | not)) | $2" "$DEVICES"
}

needs() { [[ -n $(listed "$1" .index) ]] || skip "this machine has no $1 device"; }

run_fresh() {
  local root
  root=$(mktemp -d "$BATS_TEST_TMPDIR/root-XXXXXX")
  cp -a "$IMAGE/." "$root"
  run_container --rootfs "$root" "${MACHINE_OPTIONS[@]}" "$@"
}

# assert_memory_limit_holds VENDOR FAILURE OPTION...: the options ask for one device.
assert_memory_limit_holds() {
  run_fresh "${@:3}" -- compute "$1" 3072
  assert_output $SUM_OF_SQUARES
  run_fresh "${@:3}" -e ACCEL_DEVICE_MEMORY=2g -- compute "$1" 256
  [[ $stderr != *"cannot limit the memory"* ]] || skip "$stderr"
  assert_output $SUM_OF_SQUARES
  run_fresh "${@:3}" -e ACCEL_DEVICE_MEMORY=2g -- compute "$1" 3072
  assert_equal "$output" "$2"
}

@test "the machine has an accelerator" {
  jq -e '.devices | length > 0' "$DEVICES"
}

@test "NVIDIA: discovery agrees with nvidia-smi" {
  needs nvidia
  local theirs
  theirs=$(in_sandbox nvidia-smi --query-gpu=index,uuid,pci.bus_id,driver_version --format=csv,noheader)
  assert_equal "$(listed nvidia '"\(.index), \(.id), 0000\(.pci_address | ascii_upcase), \(.driver_version)"')" "$theirs"
}

@test "NVIDIA: NVML answers for every GPU" {
  needs nvidia
  ours=$(in_sandbox accel-ctk nvml)
  theirs=$(in_sandbox nvidia-smi --query-gpu=uuid,compute_cap --format=csv,noheader)
  assert_prints "$theirs" jq -r '.gpus[] | "\(.uuid), \(.compute_capability)"' <<<"$ours"
}

@test "NVIDIA: nvidia-smi in a container sees the GPU that was asked for" {
  needs nvidia
  local uuid
  uuid=$(listed nvidia .id | tail -n 1)
  run_fresh -e NVIDIA_VISIBLE_DEVICES="$uuid" -- nvidia-smi --query-gpu=uuid --format=csv,noheader
  assert_output "$uuid"
}

# bats test_tags=computes
@test "NVIDIA: a kernel runs, for root and for a user with a read-only root and no environment" {
  needs nvidia
  run_fresh -e NVIDIA_VISIBLE_DEVICES=0 -- compute nvidia
  assert_output $SUM_OF_SQUARES
  run_fresh -e NVIDIA_VISIBLE_DEVICES=0 --user 1000 --jq '.root.readonly = true' -- env -i /bin/compute nvidia
  assert_output $SUM_OF_SQUARES
}

# bats test_tags=computes
@test "NVIDIA: a kernel runs after ldconfig in the container" {
  needs nvidia
  run_fresh -e NVIDIA_VISIBLE_DEVICES=0 -- sh -c 'ldconfig && compute nvidia'
  assert_output $SUM_OF_SQUARES
}

# bats test_tags=computes
@test "NVIDIA: a kernel runs under plain runc with the hook alone" {
  needs nvidia
  make_bundle -e NVIDIA_VISIBLE_DEVICES=0 --jq '.hooks.prestart =
    [{path: "/usr/local/bin/accel-container-hook", args: ["accel-container-hook", "prestart"]}]' -- compute nvidia
  cp "$IMAGE/usr/bin/compute" "$BUNDLE/rootfs/usr/bin"
  run --separate-stderr in_sandbox runc run --bundle "$BUNDLE" "$ID" </dev/null
  assert_output $SUM_OF_SQUARES
}

# bats test_tags=computes
@test "NVIDIA: an allocation past a memory limit fails" {
  needs nvidia
  assert_memory_limit_holds nvidia "cuMemAlloc_v2 failed with 2" -e NVIDIA_VISIBLE_DEVICES=0
}

@test "NVIDIA: with none, the driver loads but no GPU computes and no node appears" {
  needs nvidia
  run_fresh -e NVIDIA_VISIBLE_DEVICES=none -- sh -c 'nvidia-smi >/dev/null; compute nvidia; ls /dev | grep -c "^nvidia[0-9]"'
  assert_equal "$output" $'cuInit failed with 100\n0'
}

@test "AMD: discovery agrees with rocminfo, which runs in a container" {
  needs amd
  run_fresh -e AMD_VISIBLE_DEVICES=all -e AMD_DRIVER_CAPABILITIES=utility -- rocminfo
  assert_success
  assert_prints "$(listed amd .index | wc -l)" grep -c 'Device Type: *GPU' <<<"$output"
}

# bats test_tags=computes
@test "AMD: a kernel runs" {
  needs amd
  run_fresh -e AMD_VISIBLE_DEVICES=0 -e AMD_DRIVER_CAPABILITIES=compute -- compute amd
  assert_output $SUM_OF_SQUARES
}

# bats test_tags=computes
@test "AMD: an allocation past a memory limit fails" {
  needs amd
  assert_memory_limit_holds amd "hipMalloc failed with 2" -e AMD_VISIBLE_DEVICES=0 -e AMD_DRIVER_CAPABILITIES=compute
}

@test "Gaudi: discovery agrees with hl-smi, which runs in a container" {
  needs gaudi
  run_fresh -e HABANA_VISIBLE_DEVICES=all -e HABANA_DRIVER_CAPABILITIES=utility -- \
    hl-smi --query-aip=index,bus_id,module_id --format=csv,noheader
  assert_success
  theirs=$(sort -n <<<"$output")
  assert_prints "$theirs" listed gaudi '"\(.index), \(.pci_address), \(.module_id)"'
}
