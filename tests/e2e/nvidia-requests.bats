# What NVIDIA's variables select. GPUs 0 to 7 have minors 2, 3, 0, 1, 6, 7, 4 and 5; GPUs 0 and 1 are cut into MIG slices.
# shellcheck disable=SC2154 # bats sets stderr.

# bats file_tags=cgroups

load vendor-helpers

setup_file() { start_sandbox --host h100-mig; }
teardown_file() { stop_sandbox; }

setup() { nvml_loads >/dev/null; }

teardown() {
  remove_settings
  in_sandbox sed -i '/^fail/d' /run/rig/nvml
}

GPU0=GPU-6513270e-269e-0d37-f2a7-4de452e6b438
GPU2=GPU-9531985d-5d9d-c9f8-1818-e811892f902b
GPU4=GPU-6b0d549b-6f03-675a-1600-a35a099950d8
ADMINISTRATOR=(--jq '.process.capabilities.bounding += ["CAP_SYS_ADMIN"]')

assert_gpus() { assert_nodes '^nvidia[0-9]|cap[0-9]' "$@"; }
request_mount() { bind_mount /dev/null "/var/run/nvidia-container-devices/$1"; }

@test "UUIDs, PCI addresses and CDI names select GPUs without NVML" {
  assert_gpus "nvidia0 nvidia6" -e NVIDIA_VISIBLE_DEVICES="${GPU2,,},${GPU4^^}"
  assert_gpus "nvidia0 nvidia6" -e NVIDIA_VISIBLE_DEVICES=00000000:3A:00.0,0000:9a:00.0
  assert_gpus "nvidia0 nvidia6" -e NVIDIA_VISIBLE_DEVICES="nvidia.com/gpu=2,runtime.nvidia.com/gpu=$GPU4,2"
  assert_prints_nothing nvml_loads
  assert_gpus nvidia0 -e NVIDIA_VISIBLE_DEVICES="${GPU2:0:12}"
  make_bundle -e NVIDIA_VISIBLE_DEVICES="${GPU2:0:11}" -- true
  assert_refused "no NVIDIA device ${GPU2:0:11}"
}

@test "the first of none and all stands for the list, and void anywhere for nothing" {
  assert_nodes . "nvidiactl nvidia-modeset nvidia-uvm nvidia-uvm-tools" -e NVIDIA_VISIBLE_DEVICES=2,none,all
  assert_nodes . "" -e NVIDIA_VISIBLE_DEVICES=all,void -e NVIDIA_MOFED=enabled
}

@test "a UUID that procfs hides comes from NVML, which only accel-ctk loads" {
  in_sandbox sed -i 's/GPU-6b0d549b.*/GPU-????????-????-????-????-????????????/' \
    /proc/driver/nvidia/gpus/0000:9a:00.0/information
  assert_gpus nvidia6 -e NVIDIA_VISIBLE_DEVICES=4
  assert_equal "$(nvml_loads)" /usr/local/bin/accel-ctk
  assert_gpus nvidia6 -e NVIDIA_VISIBLE_DEVICES=$GPU4
  assert_equal "$(nvml_loads)" /usr/local/bin/accel-ctk
  in_sandbox sed -i "s/GPU-?.*/$GPU4/" /proc/driver/nvidia/gpus/0000:9a:00.0/information
}

@test "a MIG slice, by each of its three names, is its GPU and two nodes of its own" {
  for name in 0:1 MIG-0cb1e29c-658c-da14-95e6-0af593bd04cf "MIG-$GPU0/3/0"; do
    assert_gpus "nvidia2 nvidia-caps/nvidia-cap300 nvidia-caps/nvidia-cap301" -e NVIDIA_VISIBLE_DEVICES="$name"
  done
  run_container -e NVIDIA_VISIBLE_DEVICES=0:1 -- probe mknod 511:{300,301,291,292,1}
  assert_output 511:{300,301}" ENXIO" 511:{291,292,1}" EPERM"
}

@test "a GPU's index gives none of its slices, and all gives every slice, without NVML" {
  assert_gpus nvidia2 -e NVIDIA_VISIBLE_DEVICES=0
  assert_gpus "$(echo nvidia{0..7} nvidia-caps/nvidia-cap{291,292,300,301,354,355,408,409})" -e NVIDIA_VISIBLE_DEVICES=all
  assert_prints_nothing nvml_loads
}

@test "an absent slice is an error, which names NVML if that failed" {
  make_bundle -e NVIDIA_VISIBLE_DEVICES=0:3 -- true
  assert_refused "no NVIDIA device 0:3" 0:2
  in_sandbox sh -c 'echo fail 9 >>/run/rig/nvml'
  make_bundle -e NVIDIA_VISIBLE_DEVICES=0:1 -- true
  assert_refused "no NVIDIA device 0:1" "NVML does not start (error 9)"
}

@test "MIG management gives its right and every number that the GPU's slices could have" {
  assert_nodes 'cap[0-9]' "$(echo nvidia-caps/nvidia-cap{1,{273..407}})" \
    -e NVIDIA_VISIBLE_DEVICES=0 -e NVIDIA_MIG_CONFIG_DEVICES=all "${ADMINISTRATOR[@]}"
  run_container -e NVIDIA_VISIBLE_DEVICES=0 -e NVIDIA_MIG_MONITOR_DEVICES=all "${ADMINISTRATOR[@]}" \
    -- probe mknod 511:{2,273,1,408}
  assert_output 511:{2,273}" ENXIO" 511:{1,408}" EPERM"
}

@test "MIG management needs privilege, whole GPUs and the value all" {
  make_bundle -e NVIDIA_VISIBLE_DEVICES=0 -e NVIDIA_MIG_CONFIG_DEVICES=all -- true
  assert_refused NVIDIA_MIG_CONFIG_DEVICES=all CAP_SYS_ADMIN
  make_bundle -e NVIDIA_VISIBLE_DEVICES=0:1 -e NVIDIA_MIG_MONITOR_DEVICES=all "${ADMINISTRATOR[@]}" -- true
  assert_refused "needs whole GPUs"
  make_bundle -e NVIDIA_VISIBLE_DEVICES=0 -e NVIDIA_MIG_MONITOR_DEVICES=0 "${ADMINISTRATOR[@]}" -- true
  assert_refused "the only value is"
}

@test "mounts are requests only by a setting, and then outrank the variable" {
  local mounts=(--jq "$(request_mount "$GPU2")" --jq "$(request_mount cdi/nvidia.com/gpu/4)" --jq "$(request_mount imex/1)")
  assert_gpus nvidia1 -e NVIDIA_VISIBLE_DEVICES=3 "${mounts[@]}"
  write_settings <<<$'[nvidia]\nvolume_mount_requests = true\nunprivileged_variables = false'
  for value in all /var/run/nvidia-container-devices; do
    assert_nodes '^nvidia[0-9]|channel' "nvidia0 nvidia6 nvidia-caps-imex-channels/channel1" \
      -e NVIDIA_VISIBLE_DEVICES=$value -e NVIDIA_IMEX_CHANNELS=0 "${mounts[@]}"
  done
  assert_gpus "" -e NVIDIA_VISIBLE_DEVICES=all --jq "$(bind_mount /etc/passwd /var/run/nvidia-container-devices/2)"
  assert_contains "$stderr" "NVIDIA_VISIBLE_DEVICES is ignored"
}

@test "the Swarm resources that the settings name are joined, and replace the variable even when empty" {
  assert_gpus "" -e DOCKER_RESOURCE_GPU=$GPU2
  write_settings <<<'nvidia.swarm_resources = ["DOCKER_RESOURCE_GPU", "DOCKER_RESOURCE_H100"]'
  assert_gpus "nvidia0 nvidia6" -e NVIDIA_VISIBLE_DEVICES=all -e DOCKER_RESOURCE_GPU=$GPU2 -e DOCKER_RESOURCE_H100=$GPU4
  assert_gpus nvidia0 -e DOCKER_RESOURCE_GPU=$GPU2 -e DOCKER_RESOURCE_H100=all
  assert_gpus "" -e NVIDIA_VISIBLE_DEVICES=all -e DOCKER_RESOURCE_GPU=
}

@test "IMEX channels are given by number, made only if a setting allows it, and all gives none" {
  make_bundle -e NVIDIA_VISIBLE_DEVICES=2 -e NVIDIA_IMEX_CHANNELS=7 -- true
  assert_refused "the host has no /dev/nvidia-caps-imex-channels/channel7" imex-creation
  write_settings <<<'nvidia.extras = ["imex", "imex-creation"]'
  run_container -e NVIDIA_VISIBLE_DEVICES=2 -e NVIDIA_IMEX_CHANNELS=1,channel7 \
    -- sh -c 'cd /dev/nvidia-caps-imex-channels && probe open * && probe mknod 507:0 507:7'
  assert_output {channel1,channel7}" ENXIO" "507:0 EPERM" "507:7 ENXIO"
  assert_nodes channel "" -e NVIDIA_VISIBLE_DEVICES=2 -e NVIDIA_IMEX_CHANNELS=all
}

@test "an IMEX channel that the driver does not have is an error" {
  make_bundle -e NVIDIA_VISIBLE_DEVICES=2 -e NVIDIA_IMEX_CHANNELS=one -- true
  assert_refused "one is not a channel number"
  in_sandbox sh -c 'echo "ImexChannelCount: 16" >>/proc/driver/nvidia/params'
  make_bundle -e NVIDIA_VISIBLE_DEVICES=2 -e NVIDIA_IMEX_CHANNELS=16 -- true
  assert_refused NVIDIA_IMEX_CHANNELS=16 "16 channels"
}

@test "a setting limits IMEX channels to those whose nodes the host has" {
  write_settings <<<'nvidia.extras = ["imex"]'
  assert_nodes channel nvidia-caps-imex-channels/channel1 -e NVIDIA_VISIBLE_DEVICES=2 -e NVIDIA_IMEX_CHANNELS=1
  make_bundle -e NVIDIA_VISIBLE_DEVICES=2 -e NVIDIA_IMEX_CHANNELS=1,7 -- true
  assert_refused channel7 imex-creation
}

@test "each switch adds its own nodes" {
  local extras='fs|infiniband|switch|gdr'
  assert_nodes $extras "" -e NVIDIA_VISIBLE_DEVICES=2 -e NVIDIA_GDS=disabled
  assert_nodes $extras "nvidia-fs0 nvidia-fs1" -e NVIDIA_VISIBLE_DEVICES=2 -e NVIDIA_GDS=enabled
  assert_nodes $extras "$(echo infiniband/{rdma_cm,uverbs0,uverbs1})" -e NVIDIA_VISIBLE_DEVICES=2 -e NVIDIA_MOFED=enabled
  assert_nodes $extras "$(echo nvidia-nvswitch{0,1,2,3,ctl})" -e NVIDIA_VISIBLE_DEVICES=2 -e NVIDIA_NVSWITCH=enabled
  run_container -e NVIDIA_VISIBLE_DEVICES=2 -e NVIDIA_GDRCOPY=enabled -e NVIDIA_GDS=enabled \
    -- sh -c 'probe open /dev/gdrdrv; cat /etc/cufile.json; ls /run/udev; touch /run/udev/x 2>&1 | grep -o Read-only'
  assert_output "/dev/gdrdrv ENXIO" "{}" data Read-only
}

@test "a switch that is mistyped, withheld or without its driver only warns" {
  write_settings <<<'nvidia.extras = ["gds", "gdrcopy"]'
  in_sandbox rm /dev/gdrdrv
  assert_nodes 'fs|infiniband|gdr|channel' "" -e NVIDIA_VISIBLE_DEVICES=2 -e NVIDIA_GDS=yes -e NVIDIA_MOFED=enabled \
    -e NVIDIA_GDRCOPY=enabled -e NVIDIA_IMEX_CHANNELS=0
  assert_contains "$stderr" "NVIDIA_GDS=yes is ignored" 'lacks "mofed"' 'lacks "imex"' "no /dev/gdrdrv"
}

@test "NVML runs once, even if both a slice's name and the image's requirement need it" {
  make_bundle -e NVIDIA_VISIBLE_DEVICES=0:1 -e NVIDIA_REQUIRE_BRAND=brand=nothing -- true
  run in_sandbox strace -f -qq -o /run/calls -e trace=execve accel-container-runtime run --bundle "$BUNDLE" "$ID" </dev/null
  assert_contains "$output" brand=nothing
  assert_equal "$(in_sandbox grep -c '"nvml"' /run/calls)" 1
}
