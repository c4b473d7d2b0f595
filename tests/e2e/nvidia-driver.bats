# The parts of NVIDIA's driver that a container gets, and the settings that withhold them.
# shellcheck disable=SC2016 # The containers' shells expand these.
# shellcheck disable=SC2154 # bats sets stderr.

load sharing

setup_file() { start_sandbox --host h100-8; }
teardown_file() { stop_sandbox; }
teardown() { remove_settings; }

V=580.95.05

gpu() { run_container -e NVIDIA_VISIBLE_DEVICES=0 "$@"; }

@test "compute, video and graphics libraries all come, whatever an image's variable lists" {
  local names=(libcuda.so{,.1} libnvidia-{ml,opencl,ptxjitcompiler,encode,ngx,sandboxutils}.so.1 libnvcuvid.so.1
    libvdpau_nvidia.so.1 libnvidia-opticalflow.so lib{EGL_nvidia,GLX_nvidia,GLX_indirect}.so.0 libnvoptix.so.1
    "libnvidia-gpucomp.so.$V")
  gpu -e NVIDIA_DRIVER_CAPABILITIES=compute,utility -- probe load "${names[@]}" libnvidia-egl-gbm.so.1 libnvidia-nvvm70.so.4
  assert_versions "${names[@]/%/ $V}" "libnvidia-egl-gbm.so.1 1.1.2" "libnvidia-nvvm70.so.4 4"
  assert_no_warning
}

@test "ICD files, X modules, firmware and sockets are where programs look for them" {
  gpu --user 1000 -- sh -ec "
    cat /etc/OpenCL/vendors/nvidia.icd /lib/firmware/nvidia/$V/gsp_ga10x.bin /usr/share/nvidia/nvoptix.bin
    grep -ho 'lib[A-Za-z_-]*\.so' /etc/vulkan/icd.d/* /usr/share/glvnd/egl_vendor.d/* /usr/share/egl/*/15_*
    test -s /etc/vulkan/implicit_layer.d/nvidia_layers.json -a -s /usr/share/X11/xorg.conf.d/10-nvidia.conf
    test -S /var/run/nvidia-persistenced/socket -a -S /var/run/nvidia-fabricmanager/socket
    cd /usr/lib/x86_64-linux-gnu
    probe load gbm/nvidia-drm_gbm.so nvidia/xorg/nvidia_drv.so nvidia/xorg/libglxserver_nvidia.so | cut -d' ' -f2"
  assert_output libnvidia-opencl.so.1 "firmware $V" weights lib{GLX_nvidia,EGL_nvidia,nvidia-egl-gbm}.so $V $V $V
}

@test "DRM nodes have their by-path links, and the application profile has a bit for each minor" {
  run_container -e NVIDIA_VISIBLE_DEVICES=0,4 -- sh -c 'realpath /dev/dri/by-path/pci-0000:18:00.0-card
    realpath /dev/dri/by-path/pci-0000:9a:00.0-render; ls /dev/dri/by-path | wc -l
    grep -o "EGLVisibleDGPUDevices[^]]*" /etc/nvidia/nvidia-application-profiles-rc.d/10-container.conf'
  assert_output /dev/dri/card3 /dev/dri/renderD134 4 'EGLVisibleDGPUDevices",0x44'
}

@test "params says not to make nodes, in the container only" {
  install_show_driver
  local host
  host=$(in_sandbox cat /proc/driver/nvidia/params)
  assert_contains "$host" "ModifyDeviceFiles: 1"
  gpu --jq "$SHOW_PROC_DRIVER" \
    -- sh -c 'cat /proc/driver/nvidia/params; { echo >/proc/driver/nvidia/params; } 2>&1 | grep -o Read-only'
  assert_output "${host/ModifyDeviceFiles: 1/ModifyDeviceFiles: 0}" Read-only
  assert_equal "$(in_sandbox cat /proc/driver/nvidia/params)" "$host"
}

@test "compat32 and all add the 32-bit libraries, beside the 64-bit ones" {
  local classes=(sh -c 'for f in $(ldconfig -p | grep "libcuda.so.1 " | sed "s/.*=> //"); do od -An -j4 -N1 -tu1 $f; done |
    sort | xargs; probe load libcuda.so.1')
  gpu -- "${classes[@]}"
  assert_versions 2 "libcuda.so.1 $V"
  for capabilities in compat32 all; do
    gpu -e NVIDIA_DRIVER_CAPABILITIES=$capabilities -- "${classes[@]}"
    assert_versions "1 2" "libcuda.so.1 $V"
  done
}

@test "the capabilities of --gpus count under Docker 29, which passes them in no variable" {
  in_sandbox accel-ctk cdi generate
  make_dockers_bundle '{"Driver": "", "Count": -1, "Capabilities": [["compat32", "gpu"]]}' --jq "$(by_cdi nvidia all)" \
    --jq '.process.args = ["sh", "-c", "ldconfig -p | grep -c libcuda.so.1"]'
  run --separate-stderr runtime run --bundle "$BUNDLE" "$ID" </dev/null
  assert_output 2
}

@test "narrower defaults in the settings are widened by the variable, up to what is allowed" {
  local load=(sh -c 'probe load libnvidia-ml.so.1 libcuda.so.1 libnvcuvid.so.1 libEGL_nvidia.so.0; ls /etc/vulkan /dev/dri; true')
  write_settings <<<$'[nvidia]\ndriver_capabilities = ["utility"]\nallowed_driver_capabilities = ["utility", "video"]'
  gpu -- "${load[@]}"
  assert_versions "libnvidia-ml.so.1 $V" {libcuda.so.1,libnvcuvid.so.1,libEGL_nvidia.so.0}" FAILED"
  gpu -e NVIDIA_DRIVER_CAPABILITIES=video,graphics,sound -- "${load[@]}"
  assert_versions {libnvidia-ml,libcuda,libnvcuvid}".so.1 $V" "libEGL_nvidia.so.0 FAILED"
  assert_contains "$stderr" "graphics is withheld" "unknown capability sound"
}

@test "a setting withholds the display nodes" {
  write_settings <<<'nvidia.display_nodes = false'
  assert_nodes . "nvidia2 nvidiactl nvidia-uvm nvidia-uvm-tools" -e NVIDIA_VISIBLE_DEVICES=0
  gpu -- probe mknod 195:254 226:130
  assert_output {195:254,226:130}" EPERM"
}

@test "the MPS directory comes only by a setting, writable, and only if root owns it" {
  in_sandbox mkdir /run/mps
  gpu -e CUDA_MPS_PIPE_DIRECTORY=/run/mps -- test ! -e /tmp/nvidia-mps -a ! -e /run/mps
  assert_success
  write_settings <<<'nvidia.mps_directory = "/run/mps"'
  gpu -- touch /tmp/nvidia-mps/client
  assert_equal "$(in_sandbox ls /run/mps)" client
  in_sandbox chown 1000 /run/mps
  gpu -- test ! -e /tmp/nvidia-mps
  assert_success
  assert_contains "$stderr" "/run/mps is left out"
}
