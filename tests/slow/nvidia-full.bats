# All of Debian's NVIDIA packages, and the real Vulkan, EGL and OpenCL loaders. The hardware is simulated.
# shellcheck disable=SC2016,SC2154

load ../vendors/nvml

teardown() { stop_sandbox; }

@test "every library loads, and each loader finds the driver and opens its node" {
  start_nvidia_host full
  in_image image-graphics -e NVIDIA_VISIBLE_DEVICES=0 -- bash -c 'for program in vulkaninfo eglinfo.x86_64-linux-gnu clinfo; do
      strace -f -e trace=openat "$program" 2>&1 | grep -q "nvidiactl.*ENXIO" && echo reached
    done
    ls -L /usr/lib/xorg/modules/extensions/libglxserver_nvidia.so /usr/lib/*/vdpau/libvdpau_nvidia.so.1 /usr/share/nvidia/*-rc'
  assert_output reached reached reached /usr/lib/x86_64-linux-gnu/vdpau/libvdpau_nvidia.so.1 \
    /usr/lib/xorg/modules/extensions/libglxserver_nvidia.so "/usr/share/nvidia/nvidia-application-profiles-$V-rc"
  assert_no_warning
  run in_sandbox accel-ctk doctor --run --rootfs "$CACHE_DIR/image-graphics"
  assert_contains "$output" "NVIDIA: loaded"
  refute_contains "$output" "cannot load"
}

@test "every file of the packages is in the container, or is one that only the host needs" {
  start_nvidia_host full
  local hosts_own='/share/(doc|man|lintian|bug|initramfs-tools|nvidia/rim)/|key-documentation|/systemd/|/init\.d/|update-glx|\.(gz|ids)$'
  hosts_own+='|bug-report|/usr/lib/nvidia/(alternate-install|check-for|pre-install)'
  local deb names
  names=$(for deb in "$CACHE_DIR"/nvidia-debs/full/*.deb; do dpkg-deb --contents "$deb"; done |
    awk '/^-/ { print $6 }' | grep -Ev "$hosts_own" | sed 's|.*/||' | sort -u)
  assert_contains "$names" nvngx.dll nvoptix.bin "libcuda.so.$V"
  in_image image-graphics -e NVIDIA_VISIBLE_DEVICES=0 -- ls -R /usr/.accel
  assert_success
  assert_prints_nothing comm -23 - <(sort -u <<<"$output") <<<"$names"
}

@test "NVML 470, which knows no H100, agrees with us" {
  start_nvidia_host tesla-470
  in_sandbox sed -i 's/arch=9.0/arch=8.0/' /run/rig/nvml
  answer_nvidia_ioctls
  assert_nvml_judges_gpus
}

@test "NVML 535 agrees with us" {
  start_nvidia_host full
  answer_nvidia_ioctls
  assert_nvml_judges_gpus
}

@test "NVML 550 agrees with us" {
  start_nvidia_host trixie
  answer_nvidia_ioctls
  assert_nvml_judges_gpus
}
