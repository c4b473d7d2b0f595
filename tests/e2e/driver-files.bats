# A driver's files other than its libraries are where the image's programs look, in the loaded driver's version.
# shellcheck disable=SC2016,SC2154

load vendor-helpers

setup() { start_sandbox --host mixed; }
teardown() { stop_sandbox; }

T=/usr/lib/x86_64-linux-gnu

gpu() { run_container -e NVIDIA_VISIBLE_DEVICES=0 "$@"; }

@test "an ICD file has its usual name whatever the host calls it, and another only where a variable names that" {
  in_sandbox mv /usr/share/vulkan/icd.d/nvidia_icd{,.x86_64}.json
  local list=(sh -c 'grep -ls GLX_nvidia /etc/vulkan/icd.d/* /usr/share/vulkan/icd.d/* /opt/*; true')
  gpu -- "${list[@]}"
  assert_output /etc/vulkan/icd.d/nvidia_icd.json
  gpu -e VK_ICD_FILENAMES=/opt/nvidia_icd.json:/usr/share/vulkan/icd.d/nvidia_icd.json -- "${list[@]}"
  assert_output {/etc,/usr/share}/vulkan/icd.d/nvidia_icd.json
  gpu -e VK_DRIVER_FILES=/etc/vulkan/icd.d/nvidia_icd.x86_64.json -e __EGL_VENDOR_LIBRARY_FILENAMES=/etc/glvnd/egl_vendor.d/10_nvidia.json \
    -- sh -c 'grep -ho "lib[A-Z]*_nvidia" $VK_DRIVER_FILES $__EGL_VENDOR_LIBRARY_FILENAMES'
  assert_output libGLX_nvidia libEGL_nvidia
}

@test "X modules are where either family's X server looks, and DLSS is beside the real libGLX_nvidia" {
  write_in_sandbox $T/nvidia/wine/nvngx.dll <<<MZ
  gpu -- sh -c 'probe load /usr/lib*/xorg/modules/*/*nvidia*.so | grep -c 580.95.05
    set -- $(probe load libGLX_nvidia.so.0); cat "$(dirname "$(readlink -f "$3")")/nvidia/wine/nvngx.dll" /usr/lib64/nvidia/wine/*'
  assert_output 4 MZ MZ
  assert_no_warning
}

@test "an image's stale weights and X module are covered and named, and a volume's are neither" {
  local image=$BATS_TEST_TMPDIR/image files=(/usr/share/nvidia/nvoptix.bin /usr/lib/xorg/modules/drivers/nvidia_drv.so)
  make_image debian "$image"
  for file in "${files[@]}"; do install -D /dev/stdin "$image$file" <<<stale; done
  start_container --rootfs "$image" -e NVIDIA_VISIBLE_DEVICES=0
  assert_prints weights runtime exec "$ID" cat "${files[0]}"
  assert_prints "${files[1]} 580.95.05 ${files[1]}" runtime exec "$ID" probe load "${files[1]}"
  assert_contains "$(in_sandbox accel-ctk inspect "$ID")" "${files[@]}"
  assert_prints $'stale\nstale' cat "${files[@]/#/$image}"

  write_in_sandbox /run/mine <<<mine
  gpu --jq "$(bind_mount /run/mine "${files[0]}")" -- cat "${files[0]}"
  assert_output mine
  assert_no_warning
}

@test "the weights beside the loaded driver's libraries beat those of another installed driver" {
  write_in_sandbox $T/nvoptix.bin <<<matching
  gpu -- cat /usr/share/nvidia/nvoptix.bin
  assert_output matching
}

@test "AMD's libdrm comes with its file of model names" {
  write_in_sandbox /opt/amdgpu/share/libdrm/amdgpu.ids <<<names
  run_container -e AMD_VISIBLE_DEVICES=0 -e AMD_DRIVER_CAPABILITIES=utility -- cat /opt/amdgpu/share/libdrm/amdgpu.ids
  assert_output names
}

@test "Gaudi's compute brings every library of the vendor's directory, and the network file from its older path" {
  change_host '{"for": "name", "in": ["libTPCFuser.so", "libOfLaterRelease.so"], "library": "/usr/lib/habanalabs/${name}", "version": "1"}' \
    '{"file": "/etc/gaudinet.json", "lines": ["routes"]}'
  run_container -e HABANA_VISIBLE_DEVICES=0 -e HABANA_DRIVER_CAPABILITIES=compute -- \
    sh -c 'probe load libTPCFuser.so libOfLaterRelease.so; cat /etc/gaudinet.json'
  assert_versions {libTPCFuser,libOfLaterRelease}".so 1" routes
  write_in_sandbox /etc/habanalabs/gaudinet.json <<<newer
  run_container -e HABANA_VISIBLE_DEVICES=0 -- sh -c 'cat /etc/habanalabs/gaudinet.json; test ! -e /etc/gaudinet.json'
  assert_output newer
}
