# free:N passes over devices that cannot compute, and keeps to direct links. Indices stay those of nvidia-smi.
# shellcheck disable=SC2016,SC2154

load sharing

teardown() { stop_sandbox; }

reasons() { in_sandbox accel-ctk list --json | jq -r '.devices[] | select(.not_free) | "\(.index): \(.not_free)"'; }

@test "a GPU that is lost, in MIG mode without slices, or of unknown state is not free, and list says why" {
  start_sandbox --host h100-8
  tell_nvml lost 0
  in_sandbox sed -i '/ 0000:2a:00.0 /s/mig=0/mig=1/' /run/rig/nvml
  tell_nvml process-error 2 999
  tell_nvml process 3 4242
  tell_nvml process-error 4 3 # Not supported: this GPU can never tell.
  assert_prints "0: NVML cannot reach it
1: in MIG mode, without slices
2: NVML cannot tell whether it is busy: Unknown Error
3: used by process 4242" reasons
  assert_contains "$(in_sandbox accel-ctk list)" "NOT FREE" "in MIG mode, without slices"
  assert_gets 4,5,6,7 NVIDIA_VISIBLE_DEVICES=free:4
  make_bundle -e NVIDIA_VISIBLE_DEVICES=free:5 -- true
  assert_refused "only 4" "0: NVML cannot reach it"

  in_sandbox sh -c 'echo fail 18 >>/run/rig/nvml'
  make_bundle -e NVIDIA_VISIBLE_DEVICES=free:1 -- true
  assert_refused "none of" "version mismatch"
  assert_gets 5 NVIDIA_VISIBLE_DEVICES=5
}

@test "a Gaudi that the driver has given up is not free, and one that resets after a job is" {
  start_sandbox --host gaudi2-8
  write_in_sandbox /sys/class/accel/accel0/device/status <<<Disabled
  write_in_sandbox /sys/class/accel/accel1/device/status <<<"Needs reset"
  write_in_sandbox /sys/class/accel/accel2/device/status <<<"In reset after device release"
  assert_prints $'0: its status is "Disabled"\n1: its status is "Needs reset"' reasons
  assert_gets 2,3,4,5,6,7 HABANA_VISIBLE_DEVICES=free:6
}

@test "a display adapter or an integrated GPU is free only on a host with nothing else" {
  start_sandbox --host mixed
  in_sandbox sh -c 'set -- /proc/driver/nvidia/gpus/*; sed -i "s/NVIDIA H100.*/NVIDIA DGX Display/" "$1/information"
    sed -i "s/^gfx_target_version.*/gfx_target_version 100306/" /sys/devices/virtual/kfd/kfd/topology/nodes/3/properties'
  assert_contains "$(reasons)" "0: a display adapter" "0: an integrated GPU"
  for vendor in NVIDIA AMD; do
    assert_gets 1 ${vendor}_VISIBLE_DEVICES=free:1
    assert_gets 0 ${vendor}_VISIBLE_DEVICES=0
  done
  run_container -e NVIDIA_VISIBLE_DEVICES=all -e AMD_VISIBLE_DEVICES=all -- sh -c 'ls /dev/nvidia[0-9] | wc -l; ls /dev/dri/render* | wc -l'
  assert_output 1 3 # One NVIDIA GPU, whose render node counts too, and both of AMD's.
  in_sandbox sh -c 'sed -i "s/^gfx_target_version.*/gfx_target_version 110501/" /sys/devices/virtual/kfd/kfd/topology/nodes/*/properties'
  assert_gets 0,1 AMD_VISIBLE_DEVICES=free:2
}

@test "free:N keeps to an NVLink bridge, and leaves the other bridges whole" {
  start_sandbox --host h100-8
  local addresses
  mapfile -t addresses < <(in_sandbox ls /proc/driver/nvidia/gpus)
  for gpu in 0 1 4 5; do tell_nvml nvlink $gpu "${addresses[gpu + 2]}"; done
  assert_gets 0,2 NVIDIA_VISIBLE_DEVICES=free:2
  start_container -e NVIDIA_VISIBLE_DEVICES=5
  assert_gets 7 NVIDIA_VISIBLE_DEVICES=free:1
}

@test "free:N keeps to XGMI links of one hop" {
  start_sandbox --host mi210-8
  local nodes=/sys/devices/virtual/kfd/kfd/topology/nodes kfd
  # KFD's numbers, in the order of the indices.
  mapfile -t kfd < <(in_sandbox sh -c "grep -H '^location_id [1-9]' $nodes/*/properties" | sort -nk2 | cut -d/ -f9)
  link() { write_in_sandbox "$nodes/${kfd[$1]}/io_links/$2/properties" <<<"type 11"$'\n'"node_to ${kfd[$2]}"$'\n'"weight $3"; }
  link 0 1 30
  link 0 3 15
  assert_gets 0,3 AMD_VISIBLE_DEVICES=free:2
}

@test "NVML is asked only for an index that a GPU which has not started could shift" {
  start_sandbox --host h100-8
  in_sandbox sed -i 's/96\.00\.74\.00\.01/??.??.??.??.??/' /proc/driver/nvidia/gpus/0000:2a:00.0/information
  in_sandbox sed -i '/ 0000:2a:00.0 /d' /run/rig/nvml
  assert_nodes 'nvidia[0-9]' nvidia2 -e NVIDIA_VISIBLE_DEVICES=0
  assert_gets all NVIDIA_VISIBLE_DEVICES=all
  assert_prints_nothing nvml_loads
  assert_nodes 'nvidia[0-9]' nvidia0 -e NVIDIA_VISIBLE_DEVICES=1
  in_sandbox accel-ctk cdi generate
  run_plain --jq "$(by_cdi nvidia 1)" -- sh -c 'echo /dev/nvidia[0-9]'
  assert_output /dev/nvidia0

  # After a boot, no GPU has started.
  in_sandbox sh -c 'sed -i "s/96\.00\.74\.00\.01/??.??.??.??.??/" /proc/driver/nvidia/gpus/*/information; : >/run/rig/nvml-loads'
  assert_gets 7 NVIDIA_VISIBLE_DEVICES=7
  assert_prints_nothing nvml_loads
}

@test "under the GPU Operator, the nodes that NVML makes on the host hide none of the Operator's" {
  start_sandbox --host h100-driver-root
  change_host '{"node": "/run/nvidia/driver/dev/nvidia-nvswitch0", "major": 505, "minor": 0}'
  assert_absent /dev/nvidiactl
  in_sandbox accel-ctk nvml >/dev/null
  in_sandbox test -c /dev/nvidiactl
  assert_nodes nvswitch nvidia-nvswitch0 -e NVIDIA_VISIBLE_DEVICES=0 -e NVIDIA_NVSWITCH=enabled
}

findings() { (in_sandbox accel-ctk doctor --json || true) | jq -r --arg text "$1" '.findings[] | select(.message | contains($text)) | .status'; }

@test "doctor finds a fabric that nothing has set up, and persistence mode that is off" {
  start_sandbox --host mixed
  tell_nvml fabric 0 3
  assert_prints_nothing findings "error 802"
  assert_prints_nothing findings "persistence mode"
  tell_nvml fabric 1 2
  tell_nvml no-persistence 0
  assert_prints fault findings "error 802"
  assert_prints warning findings "persistence mode"
}

@test "a GPU under another driver is a fault for doctor only on a host where nothing else works" {
  local console='{"include": "parts/pci-bound.json", "let": {"pci": "0000:05:00.0", "P": "/sys/devices/pci0000:00/${pci}",
    "vendor": "10de", "device": "128b", "class_code": "030000", "numa": 0, "driver": "nouveau"}}'
  for host in gaudi2-8:warning none:fault; do
    start_sandbox --host "${host%:*}"
    change_host "$console"
    assert_prints "${host#*:}" findings nouveau
    stop_sandbox
  done
}
