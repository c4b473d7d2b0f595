#!/usr/bin/env bats
# What accel-ctk prints: columns, folding, the JSON fields, colour and help.
# shellcheck disable=SC2154 # bats sets stderr.

load ../rig/helpers

setup_file() { start_sandbox --host mixed; }
teardown_file() { stop_sandbox; }
teardown() { stop_sandbox; }

ctk() { run --separate-stderr in_sandbox accel-ctk "$@"; }

# on_terminal COLUMNS COMMAND_LINE
on_terminal() {
  run in_sandbox env -u NO_COLOR TERM=xterm script -qec "stty cols $1; $2" /dev/null </dev/null
}

squeezed() { tr -s ' ' <<<"$output"; }

EVERYTHING=(-e NVIDIA_VISIBLE_DEVICES=all -e NVIDIA_DRIVER_CAPABILITIES=all)

@test "list has each vendor's columns, aligned" {
  ctk list
  assert_success
  assert_contains "$(squeezed)" "Gaudi, driver 1.21.0-ca59b5a" "NVIDIA, driver 580.95.05" "AMD, driver 6.12.12" \
    " 1 GAUDI2 0000:1a:00.0 0 4 96 GiB accel/accel1 accel/accel_controlD1 infiniband/uverbs3" \
    " 0 NVIDIA H100 80GB HBM3 GPU-6513270e-269e-0d37-f2a7-4de452e6b438 0000:18:00.0 0 80 GiB nvidia1 dri/card4" \
    " 0x922766581E27A1C0 0000:43:00.0 0 63.98 GiB dri/renderD129" "Shared nodes: /dev/kfd"
  assert_equal "$(awk '/PCI ADDRESS/ { at = index($0, "PCI") } / 0000:/ { print index($0, "0000:") - at }' \
    <<<"$output" | sort -u)" 0
}

@test "list --json gives every device every field" {
  ctk list --json
  assert_equal "$(jq -c '.devices | map(keys | join(" ")) | unique' <<<"$output")" \
    '["driver_version excluded fault holders id index memory_bytes model module_id nodes not_free numa_node partition pci_address pci_id reserved_memory_bytes vendor"]'
  assert_equal "$(jq -c '.devices[1] | [.index, .module_id, .numa_node, .id, .pci_id]' <<<"$output")" \
    '["1","4",0,null,"1da3:1020"]'
  assert_equal "$(jq -c '[.vendors[2].shared_nodes, .unserved_devices]' <<<"$output")" '[["/dev/kfd"],[]]'
}

@test "list shows partitions, and a broken device in its place" {
  start_sandbox --host mi300x-cpx
  in_sandbox rm /dev/dri/renderD129
  ctk list
  assert_contains "$output" PARTITION FAULT "/dev/dri/renderD129 is missing"
  ctk list --json
  assert_equal "$(jq -r '.devices[] | select(.fault).partition' <<<"$output")" 1
}

@test "list names a device without a driver from the hardware database, or by its PCI id" {
  start_sandbox --host no-drivers
  ctk list
  assert_success
  assert_contains "$(squeezed)" "H100 SXM5 80GB 0000:3b:00.0 0 no driver" "Instinct MI210"
  in_sandbox rm -f /usr/lib/udev/hwdb.bin /etc/udev/hwdb.bin
  ctk list --json
  assert_equal "$(jq -c '[.devices, .unserved_devices[].model]' <<<"$output")" \
    '[[],"1da3:1020","10de:2330","1002:740f"]'
}

@test "explain folds the largest NVIDIA plan onto one screen, and --full leaves nothing out" {
  start_sandbox --host h100-8
  ctk explain "${EVERYTHING[@]}"
  assert_success
  assert_contains "$output" "/dev/nvidia[0-7]" "NVIDIA [0-7]: NVIDIA_VISIBLE_DEVICES=all" libcuda nvidia-smi Links
  ((${#lines[@]} <= 32))
  (($(wc -L <<<"$output") <= 120))
  local entries
  ctk explain --json "${EVERYTHING[@]}"
  mapfile -t entries < <(jq -r '.drivers[].files[].host_path, (.nodes, .mounts, .files, .links)[].path' <<<"$output")
  ((${#entries[@]} > 100))
  ctk explain --full "${EVERYTHING[@]}"
  assert_contains "$output" "${entries[@]}"
}

@test "explain says so when nothing is asked for, and names a bad -e" {
  ctk explain
  assert_output "The container gets nothing, and would start unchanged."
  ctk explain -e HABANA_VISIBLE_DEVICES
  assert_failure
  assert_contains "$stderr" VAR=VALUE
}

@test "colour appears only on a terminal that wants it, and never in JSON" {
  for command in list doctor "explain -e AMD_VISIBLE_DEVICES=0"; do
    on_terminal 200 "accel-ctk $command"
    assert_contains "$output" $'\e['
    on_terminal 200 "accel-ctk $command | cat; accel-ctk $command --json; NO_COLOR=1 accel-ctk $command
      TERM=dumb accel-ctk $command"
    assert_contains "$output" AMD
    refute_contains "$output" $'\e['
  done
}

@test "doctor and explain wrap to the terminal" {
  on_terminal 90 "export NO_COLOR=1; accel-ctk doctor; accel-ctk explain -e AMD_VISIBLE_DEVICES=all"
  assert_contains "$output" remedy: /dev/kfd
  (($(wc -L <<<"$output") <= 90))
}

@test "every command's help has examples, and a usage error exits with 2" {
  for command in "" list explain doctor configure cdi "cdi generate" exec snapshot; do
    # shellcheck disable=SC2086
    ctk $command --help
    assert_success
    assert_contains "$output" $'Examples:\n  accel-ctk '"$command"
  done
  for mistake in lsit "list --jsn" "doctor now" "snapshot -o"; do
    # shellcheck disable=SC2086
    ctk $mistake
    assert_equal "$status $output" "2 "
    assert_contains "$stderr" --help
  done
}

@test "--version is the project's" {
  ctk --version
  assert_output "accel-ctk $(sed -n 's/^project(.* VERSION \([0-9.]*\).*/\1/p' "$REPO_DIR/CMakeLists.txt")"
}
