# ACCEL_VISIBLE_DEVICES, which asks without naming a vendor.
# shellcheck disable=SC2016,SC2154

load sharing

teardown() { stop_sandbox; }

# assert_grants NODES VENDORS VALUE OPTION...: the compute nodes, and ACCEL_VENDORS.
assert_grants() {
  run_container -e "ACCEL_VISIBLE_DEVICES=$3" "${@:4}" -- sh -c \
    'echo $(find /dev -type c | grep -oE "(accel|nvidia|renderD)[0-9]+$" | sort) "/ $ACCEL_VENDORS"'
  assert_output "${1:+$1 }/ $2"
}

add_integrated_gpu() { in_sandbox "$RIG_DIR/simulate-host" --add "$REPO_DIR/tests/hosts/parts/intel-integrated.json"; }

NO_DISPLAY='nvidia.display_nodes = false'

@test "free:N takes one vendor's cards, whichever can serve it, and never the integrated GPU beside them" {
  start_sandbox --host mixed
  add_integrated_gpu
  write_settings <<<"$NO_DISPLAY"
  assert_grants "accel0 accel1" gaudi free:2
  start_container -e HABANA_VISIBLE_DEVICES=0
  assert_grants "nvidia0 nvidia1" nvidia free:2
  start_container -e NVIDIA_VISIBLE_DEVICES=0
  start_container -e ACCEL_VISIBLE_DEVICES=free:2
  make_bundle -e ACCEL_VISIBLE_DEVICES=free:2 -- true
  assert_refused "only 1 of this host's Gaudi" "only 1 of this host's NVIDIA" "none of this host's AMD"
  start_container -e ACCEL_VISIBLE_DEVICES=free:1
  start_container -e ACCEL_VISIBLE_DEVICES=free:1
  make_bundle -e ACCEL_VISIBLE_DEVICES=free:1 -- true
  assert_refused "is free"
}

@test "on a host with no accelerator, all starts and free:N does not" {
  start_sandbox --host none
  assert_grants "" "" all
  assert_no_warning
  make_bundle -e ACCEL_VISIBLE_DEVICES=free:1 -- true
  assert_refused "this host has no accelerator"
  add_integrated_gpu
  assert_grants renderD140 intel free:1
}

@test "CDI names choose across vendors, in the usual grammar, and bare indices need a host with one vendor" {
  start_sandbox --host mixed
  write_settings <<<"$NO_DISPLAY"
  assert_grants "accel1 nvidia1" gaudi,nvidia nvidia.com/gpu=0,intel.com/gaudi=1
  assert_grants "nvidia0 renderD128 renderD129" nvidia,amd " amd.com/gpu=0,1 , NVIDIA.com/gpu=GPU-d23f0824-128b-2f33-0c5c-7fd0a6a3a450"
  assert_grants "accel0 accel1 renderD129" gaudi,amd intel.com/gaudi=all,amd.com/gpu=free:1
  make_bundle -e ACCEL_VISIBLE_DEVICES=0 -- true
  assert_refused intel.com/gaudi=0 nvidia.com/gpu=1 amd.com/gpu=0
  make_bundle -e ACCEL_VISIBLE_DEVICES=nvida.com/gpu=0 -- true
  assert_refused nvida.com/gpu nvidia.com/gpu intel.com/gpu
  stop_sandbox
  start_sandbox --host mi210-8
  add_integrated_gpu
  assert_grants "renderD130 renderD131" amd 0-1
}

@test "its names, count and void outrank the vendors' variables, which are corrected, and its all yields" {
  start_sandbox --host mixed
  write_settings <<<"$NO_DISPLAY"
  local image=(-e NVIDIA_VISIBLE_DEVICES=all -e HABANA_VISIBLE_DEVICES=1)
  assert_grants "" "" void "${image[@]}"
  assert_grants renderD128 amd amd.com/gpu=1 "${image[@]}"
  run_container -e ACCEL_VISIBLE_DEVICES=amd.com/gpu=1 "${image[@]}" -- sh -c 'echo $NVIDIA_VISIBLE_DEVICES $HABANA_VISIBLE_DEVICES $AMD_VISIBLE_DEVICES'
  assert_output "void void 1"
  assert_grants "accel0 accel1 nvidia0 nvidia1 renderD128 renderD129" gaudi,nvidia,amd all
  assert_grants renderD128 amd all -e AMD_VISIBLE_DEVICES=1
  assert_grants renderD128 amd amd.com/gpu=all -e AMD_VISIBLE_DEVICES=1
  assert_grants "accel0 accel1 renderD128 renderD129" gaudi,amd all -e NVIDIA_VISIBLE_DEVICES=void
}

@test "settings, a choice by CDI and the hook alone treat it as a vendor's variable" {
  start_sandbox --host mixed
  in_sandbox accel-ctk cdi generate
  assert_nodes 'accel[0-9]|renderD' dri/renderD129 -e ACCEL_VISIBLE_DEVICES=all --jq "$(by_cdi amd 0)"
  run_plain -e ACCEL_VISIBLE_DEVICES=amd.com/gpu=free:1 "${HOOK_ALONE[@]}" -- probe open /dev/dri/renderD129 /dev/dri/renderD128
  assert_output "/dev/dri/renderD129 ENXIO" "/dev/dri/renderD128 ENOENT"
  write_settings <<<$'amd.unprivileged_variables = false\ngaudi.max_devices = 1\nnvidia.enabled = false'
  assert_nodes renderD "" -e ACCEL_VISIBLE_DEVICES=amd.com/gpu=0
  assert_contains "$stderr" unprivileged_variables
  make_bundle -e ACCEL_VISIBLE_DEVICES=all -- true
  assert_refused gaudi.max_devices
  make_bundle -e ACCEL_VISIBLE_DEVICES=nvidia.com/gpu=0 -- true
  assert_refused nvidia.enabled
}

@test "a card without its driver is refused, and not replaced by the integrated GPU" {
  start_sandbox --host h100-8
  add_integrated_gpu
  change_host '{"remove": "/proc/driver/nvidia"}'
  for request in free:1 all; do
    make_bundle -e ACCEL_VISIBLE_DEVICES=$request -- true
    assert_refused NVIDIA driver
  done
}

@test "all starts beside a broken card if another vendor's work" {
  start_sandbox --host mixed
  change_host '{"remove": "/proc/driver/nvidia"}'
  run_container -e ACCEL_VISIBLE_DEVICES=all -- sh -c 'echo $ACCEL_VENDORS'
  assert_output gaudi,amd
}

@test "all leaves out an integrated GPU that a rootless user cannot open" {
  start_sandbox --host mi210-8
  add_integrated_gpu
  in_sandbox sh -c 'chmod 666 /dev/kfd /dev/dri/*[0-9]; chmod 600 /dev/dri/renderD140'
  start_rootless 1000 -e ACCEL_VISIBLE_DEVICES=all
  assert_success
  holds 0,1,2,3,4,5,6,7
}
