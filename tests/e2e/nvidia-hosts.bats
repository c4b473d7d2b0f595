# Hosts whose NVIDIA driver is elsewhere, or half ready.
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
  assert_driver_works
  in_sandbox sh -ec 'cd /run/nvidia/driver; mv usr/bin/nvidia-smi smi; ln -s /smi usr/bin/nvidia-smi'
  write_settings <<<$'[nvidia]\ndriver_root = "/run/nvidia/driver/"\ndevice_root = "/run/nvidia/driver"'
  assert_driver_works
  assert_equal "$(in_sandbox accel-ctk nvml | jq '.gpus | length')" 2

  in_sandbox sh -ec 'mkdir -p /home/kubernetes/bin/nvidia/bin; cd /home/kubernetes/bin/nvidia; from=/run/nvidia/driver
    mv $from/smi bin/nvidia-smi; mv $from/usr/lib/x86_64-linux-gnu lib64
    mv $from/lib/firmware $from/usr/share/vulkan .; cp -a $from/dev/. /dev; rm -r $from'
  write_settings <<<'nvidia.driver_root = "/home/kubernetes/bin/nvidia"'
  assert_driver_works
  remove_settings
  assert_driver_works

  # Its owner could make root load a library.
  in_sandbox chown 1000 /home/kubernetes
  make_bundle -e NVIDIA_VISIBLE_DEVICES=1 -- true
  assert_refused "no libcuda.so.$V" nvidia.driver_root
}

@test "nodes that nobody has made yet are declared from /proc/devices, under old and new names" {
  start_sandbox --host h100-missing-nodes
  local numbers=(sh -c 'cd /dev; stat -c "%n %t:%T" nvidia*')
  assert_driver_works
  run_container -e NVIDIA_VISIBLE_DEVICES=1 -- "${numbers[@]}"
  assert_output "nvidia-modeset c3:fe" "nvidia-uvm 1fd:0" "nvidia-uvm-tools 1fd:1" "nvidia1 c3:1" "nvidiactl c3:ff"
  assert_prints_nothing in_sandbox find /dev -name 'nvidia*'

  change_host '{"file": "/proc/devices", "lines": ["Character devices:", "195 nvidia-frontend"]}'
  run_container -e NVIDIA_VISIBLE_DEVICES=1 -e NVIDIA_DRIVER_CAPABILITIES=utility -- "${numbers[@]}"
  assert_output "nvidia1 c3:1" "nvidiactl c3:ff"
  assert_contains "$stderr" "modprobe nvidia-uvm"
}

@test "an excluded GPU takes no index, and NVML speaks for one that cannot be read" {
  start_sandbox --host h100-missing-nodes
  local first=/proc/driver/nvidia/gpus/0000:3a:00.0/information
  in_sandbox sed -i '/Excluded/s/No/Yes/' $first
  assert_nodes '^nvidia[0-9]' nvidia1 -e NVIDIA_VISIBLE_DEVICES=0
  write_in_sandbox $first </dev/null
  assert_nodes '^nvidia[0-9]' nvidia0 -e NVIDIA_VISIBLE_DEVICES=0
  in_sandbox sh -c 'echo fail 9 >>/run/rig/nvml'
  assert_nodes '^nvidia[0-9]' nvidia1 -e NVIDIA_VISIBLE_DEVICES=1
  assert_contains "$stderr" "indices may differ" "Driver Not Loaded"
  make_bundle -e NVIDIA_VISIBLE_DEVICES=0 -- true
  assert_refused "device 0 cannot be used" dmesg
}

@test "libraries that do not match the loaded module are an error with both versions" {
  start_sandbox --host h100-mismatch
  make_bundle -e NVIDIA_VISIBLE_DEVICES=all -- true
  assert_refused "module is version 570.172.08" "libraries are version $V" reboot
}

@test "a GPU that failed to start takes no index, as in nvidia-smi, and doctor names it" {
  start_sandbox --host mixed
  in_sandbox sed -i /0000:18:00.0/d /run/rig/nvml
  assert_contains "$(in_sandbox accel-ctk doctor)" "procfs lists the GPU at 0000:18:00.0, but NVML does not"
  in_sandbox sed -i /UUID/d /proc/driver/nvidia/gpus/0000:18:00.0/information
  assert_nodes '^nvidia[0-9]' nvidia0 -e NVIDIA_VISIBLE_DEVICES=0
  assert_nodes '^nvidia[0-9]' nvidia0 -e NVIDIA_VISIBLE_DEVICES=all
}

@test "without the gpus folder NVML lists the GPUs" {
  start_sandbox --host mixed
  change_host '{"remove": "/proc/driver/nvidia/gpus"}'
  assert_nodes '^nvidia[0-9]' nvidia0 -e NVIDIA_VISIBLE_DEVICES=1
  assert_equal "$(nvml_loads | wc -l)" 1
}

@test "inside a container only the GPUs that it was given count, without NVML" {
  start_sandbox --host mixed
  change_host '{"remove": "/dev/nvidia1"}'
  assert_nodes '^nvidia[0-9]' nvidia1 -e NVIDIA_VISIBLE_DEVICES=0
  nvml_loads
  change_host '{"remove": "/dev/nvidia1"}' '{"file": "/run/systemd/container", "lines": ["lxc"]}' # NVML has made the node.
  assert_nodes '^nvidia[0-9]' nvidia0 -e NVIDIA_VISIBLE_DEVICES=0
  assert_nodes '^nvidia[0-9]' nvidia0 -e NVIDIA_VISIBLE_DEVICES=all
  assert_prints_nothing nvml_loads
}

@test "/proc/devices outranks nodes that an earlier load of the module left" {
  start_sandbox --host h100-8
  change_host '{"node": "/dev/nvidia-uvm", "major": 1, "minor": 1}' '{"node": "/dev/gdrdrv", "major": 1, "minor": 0}'
  run_container -e NVIDIA_VISIBLE_DEVICES=0 -e NVIDIA_GDRCOPY=enabled -- sh -c 'stat -c %t:%T /dev/nvidia-uvm /dev/gdrdrv; probe mknod 1:1'
  assert_output 1fd:0 1f7:0 "1:1 EPERM"
}

@test "nvidia-uvm is loaded once, by a start alone, with nothing of the container's, unless a setting forbids it" {
  start_sandbox --host mixed
  in_sandbox sh -ec 'cat /proc/devices >/run/devices; grep -v uvm /run/devices >/proc/devices; rm -f /sbin/modprobe'
  write_in_sandbox /sbin/modprobe <<'END'
#!/bin/sh
echo "$* $(tr '\0' ' ' </proc/$$/environ)." >>/run/modprobe.log
cat /run/devices >/proc/devices
END
  in_sandbox chmod +x /sbin/modprobe
  assert_contains "$(in_sandbox accel-ctk explain -e NVIDIA_VISIBLE_DEVICES=0)" "until root starts a container"
  in_sandbox sh -c 'accel-ctk doctor; accel-ctk list; accel-ctk cdi generate' >/dev/null
  run_container -e AMD_VISIBLE_DEVICES=0 -- true
  write_settings <<<'nvidia.load_uvm = false'
  make_bundle -e NVIDIA_VISIBLE_DEVICES=0 -- true
  assert_refused "CUDA will not work"
  in_sandbox test ! -e /run/modprobe.log

  remove_settings
  for _ in 1 2; do
    assert_nodes uvm "nvidia-uvm nvidia-uvm-tools" -e NVIDIA_VISIBLE_DEVICES=0 -e MODPROBE_OPTIONS=--force
    assert_no_warning
  done
  assert_equal "$(in_sandbox cat /run/modprobe.log)" "nvidia-uvm ."
}

@test "a broken driver does not stop a container that asked for another vendor" {
  start_sandbox --host mixed
  in_sandbox bash -c 'rm /usr/lib/*/lib{cuda,nvidia-ml,GLX_nvidia}.so*'
  write_settings <<<'nvidia.default_request = "all"'
  run_container -e AMD_VISIBLE_DEVICES=0 -- probe open /dev/kfd
  assert_output "/dev/kfd ENXIO"
  assert_contains "$stderr" "no libcuda.so.$V"
}
