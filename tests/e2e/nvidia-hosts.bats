# Hosts whose NVIDIA driver is elsewhere, half ready or of a kind that is not supported.
# shellcheck disable=SC2016 # The sandbox's shell expands these.
# shellcheck disable=SC2154 # bats sets stderr.

load vendor-helpers

teardown() { stop_sandbox; }

V=580.95.05

assert_driver_works() {
  run_container -e NVIDIA_VISIBLE_DEVICES=1 -- sh -c "nvidia-smi; probe load libcuda.so.1; probe open /dev/nvidia1
    cat /lib/firmware/nvidia/$V/gsp_tu10x.bin; ls /etc/vulkan/icd.d; probe mknod 195:0"
  assert_versions "nvidia-smi $V" "libcuda.so.1 $V" "/dev/nvidia1 ENXIO" "firmware $V" nvidia_icd.json "195:0 EPERM"
  assert_no_warning
}

@test "the GPU Operator's root, whose absolute links stay inside it, and GKE's directory" {
  start_sandbox --host h100-driver-root
  make_bundle -e NVIDIA_VISIBLE_DEVICES=1 -- true
  assert_refused "no libcuda.so.$V" nvidia.driver_root

  in_sandbox sh -ec 'cd /run/nvidia/driver; mv usr/bin/nvidia-smi smi; ln -s /smi usr/bin/nvidia-smi'
  write_settings <<<$'[nvidia]\ndriver_root = "/run/nvidia/driver/"\ndevice_root = "/run/nvidia/driver"'
  assert_driver_works
  assert_equal "$(in_sandbox accel-ctk nvml | jq '.gpus | length')" 2

  in_sandbox sh -ec 'mkdir -p /home/kubernetes/bin/nvidia/bin; cd /home/kubernetes/bin/nvidia; from=/run/nvidia/driver
    mv $from/smi bin/nvidia-smi; mv $from/usr/lib/x86_64-linux-gnu lib64
    mv $from/lib/firmware $from/usr/share/vulkan .; cp -a $from/dev/. /dev; rm -r $from'
  write_settings <<<'nvidia.driver_root = "/home/kubernetes/bin/nvidia"'
  assert_driver_works
}

@test "nodes that nobody has made yet are declared from /proc/devices, under old and new names" {
  start_sandbox --host h100-missing-nodes
  local numbers=(sh -c 'cd /dev; stat -c "%n %t:%T" nvidia*')
  assert_driver_works
  run_container -e NVIDIA_VISIBLE_DEVICES=1 -- "${numbers[@]}"
  assert_output "nvidia-modeset c3:fe" "nvidia-uvm 1fd:0" "nvidia-uvm-tools 1fd:1" "nvidia1 c3:1" "nvidiactl c3:ff"
  assert_equal "$(in_sandbox find /dev -name 'nvidia*')" ""

  change_host '{"file": "/proc/devices", "lines": ["Character devices:", "195 nvidia-frontend"]}'
  run_container -e NVIDIA_VISIBLE_DEVICES=1 -- "${numbers[@]}"
  assert_output "nvidia1 c3:1" "nvidiactl c3:ff"
  assert_contains "$stderr" "modprobe nvidia-uvm"
}

@test "an excluded GPU takes no index, and one that cannot be read keeps its own" {
  start_sandbox --host h100-missing-nodes
  local first=/proc/driver/nvidia/gpus/0000:3a:00.0/information
  in_sandbox sed -i '/Excluded/s/No/Yes/' $first
  assert_nodes '^nvidia[0-9]' nvidia1 -e NVIDIA_VISIBLE_DEVICES=0
  write_in_sandbox $first </dev/null
  assert_nodes '^nvidia[0-9]' nvidia1 -e NVIDIA_VISIBLE_DEVICES=1
  make_bundle -e NVIDIA_VISIBLE_DEVICES=0 -- true
  assert_refused "device 0 cannot be used" dmesg
}

@test "libraries that do not match the loaded module are an error with both versions" {
  start_sandbox --host h100-mismatch
  make_bundle -e NVIDIA_VISIBLE_DEVICES=all -- true
  assert_refused "module is version 570.172.08" "libraries are version $V" reboot
}

@test "Jetson and WSL2 are not supported yet, and other containers start there" {
  start_sandbox --host none
  change_host '{"file": "/sys/devices/soc0/family", "lines": ["Tegra"]}'
  make_bundle -e NVIDIA_VISIBLE_DEVICES=all -- true
  assert_refused "Jetson hosts are not supported yet"
  change_host '{"remove": "/sys/devices/soc0"}' '{"node": "/dev/dxg", "major": 10, "minor": 127}'
  for variable in {NVIDIA,AMD}_VISIBLE_DEVICES=all; do
    make_bundle -e "$variable" -- true
    assert_refused "WSL2 hosts are not supported yet"
  done
  run_container -- echo started
  assert_output started
}
