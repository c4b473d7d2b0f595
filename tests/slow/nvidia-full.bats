# All of Debian's NVIDIA packages, and the real Vulkan, EGL and OpenCL loaders. The hardware is simulated.
# shellcheck disable=SC2016,SC2154

load ../vendors/helpers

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
