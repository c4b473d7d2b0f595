# Programs that never read the linker cache find the driver too, and the image's own files stay as they are.
# shellcheck disable=SC2016 # The containers' shells expand these.
# shellcheck disable=SC2154 # bats sets stderr.

load vendor-helpers

setup_file() { ((EUID != 0)) || make_image --prepare; }

setup() {
  start_sandbox --host mixed
  IMAGE=$BATS_TEST_TMPDIR/image
  make_image debian "$IMAGE"
}

teardown() { stop_sandbox; }

V=580.95.05
T=/usr/lib/x86_64-linux-gnu

gpu() { run_container --rootfs "$IMAGE" -e NVIDIA_VISIBLE_DEVICES=0 "$@"; }
rocm() { run_container --rootfs "$IMAGE" -e AMD_VISIBLE_DEVICES=0 -e AMD_DRIVER_CAPABILITIES=compute "$@"; }

# new_glibc_library PATH SONAME: a library on the host that needs glibc 2.99.
new_glibc_library() {
  in_sandbox bash -ec 'cd /run; echo "GLIBC_2.99 { later; };" >map
    echo "int later() { return 0; }" | cc -xc -shared -nostdlib -o later.so -Wl,-soname,libc.so.6,--version-script=map -
    echo "int later(); int f() { return later(); }" | cc -xc -shared -fPIC -nostdlib -o "$0" -Wl,-soname,"$1" - -xnone later.so' "$@"
}

@test "the libraries are beside the image's C library, with their development names, at every start" {
  local names=(libcuda.so{,.1,".$V"} libnvidia-{ml,encode}.so libnvcuvid.so libvdpau_nvidia.so vdpau/libvdpau_nvidia.so.1)
  gpu -- probe load "${names[@]/#/$T/}"
  assert_equal "$(grep -c " $V " <<<"$output")" ${#names[@]}
  for _ in first second; do
    [[ -d $IMAGE-rhel ]] || make_image rhel "$IMAGE-rhel"
    run_container --rootfs "$IMAGE-rhel" -e NVIDIA_VISIBLE_DEVICES=0 -- probe load "${names[@]/#//usr/lib64/}"
    assert_equal "$(grep -c " $V " <<<"$output")" ${#names[@]}
  done
}

@test "the image's own library and link stay, and the image then runs without a GPU" {
  image_library "$IMAGE" $T/libnvcuvid.so image
  ln -s libcuda.so.1 "$IMAGE$T/libcuda.so"
  gpu -- sh -c "cd $T; probe load ./libnvcuvid.so ./libcuda.so; readlink libcuda.so"
  assert_versions "./libnvcuvid.so image" "./libcuda.so $V" libcuda.so.1
  run_container --rootfs "$IMAGE" -- sh -c 'ldconfig; probe load libcuda.so.1 libm.so.6; true'
  assert_versions "libcuda.so.1 FAILED" "libm.so.6 real"
}

@test "an image that Nix built gets /run/opengl-driver/lib" {
  mkdir -p "$IMAGE/nix/store"
  gpu -- probe load /run/opengl-driver/lib/libcuda.so.1
  assert_contains "$output" " $V "
}

@test "an ICD file with a full path leads to the library" {
  write_in_sandbox /usr/share/vulkan/icd.d/nvidia_icd.json <<<'{"ICD": {"library_path": "/usr/lib64/libGLX_nvidia.so.0"}}'
  gpu -- sh -c 'probe load $(grep -o "/usr[^\"]*" /etc/vulkan/icd.d/nvidia_icd.json)'
  assert_versions "/usr/lib64/libGLX_nvidia.so.0 $V"
}

@test "the sockets arrive on a tmpfs at /run, and never in a volume there" {
  local look=(sh -c 'find /run -name socket | sort | xargs')
  gpu --jq '.mounts += [{destination: "/run", type: "tmpfs", source: "tmpfs"}]' -- sh -c 'test -S /var/run/nvidia-persistenced/socket'
  assert_success
  in_sandbox sh -c 'mkdir /run/volume; mount -t tmpfs tmpfs /run/volume'
  gpu --jq '.mounts += [{destination: "/run", type: "bind", source: "/run/volume", options: ["rbind"]}]' -- "${look[@]}"
  assert_output ""
  assert_no_warning
}

@test "an MPS daemon that the container cannot use gets a warning" {
  change_host '{"socket": "/run/mps/control"}'
  write_settings <<<'nvidia.mps_directory = "/run/mps"'
  gpu -- true
  assert_contains "$stderr" "MPS daemon" --ipc=host
  gpu --jq "$(shm_mount '{type: "bind", source: "/dev/shm", options: ["rbind"]}')" -- test -S /tmp/nvidia-mps/control
  assert_success
  assert_no_warning
  remove_settings
  run in_sandbox unshare --mount sh -c 'mount -t tmpfs tmpfs /tmp; mv /run/mps /tmp/nvidia-mps; accel-ctk explain -e NVIDIA_VISIBLE_DEVICES=0'
  assert_contains "$output" "an MPS daemon listens in /tmp/nvidia-mps"
}

@test "a library for a newer glibc is left out with its ICD file, and a warning" {
  new_glibc_library $T/libnvidia-egl-wayland.so.1.1.19 libnvidia-egl-wayland.so.1
  gpu -- sh -c 'probe load libnvidia-egl-wayland.so.1 libcuda.so.1; ls /usr/share/egl/*/ | grep -c wayland; true'
  assert_versions "libnvidia-egl-wayland.so.1 FAILED" "libcuda.so.1 $V" 0
  assert_contains "$stderr" "up to 2.99" libnvidia-egl-wayland.so.1
}

@test "what needs such a library is left out too, unless the image has its own" {
  new_glibc_library "$(in_sandbox sh -c 'realpath /opt/amdgpu/lib/*/libdrm.so.2')" libdrm.so.2
  rocm -- sh -c 'probe load libamdhip64.so.6; true'
  assert_versions "libamdhip64.so.6 FAILED"
  assert_contains "$stderr" libdrm.so.2 libhsa-runtime64.so.1 libamdhip64.so.6
  image_library "$IMAGE" $T/libdrm.so.2 image
  rocm -- probe load libamdhip64.so.6
  assert_success
  assert_no_warning
}

@test "a dependency gives way to one that is installed in the container later" {
  image_library "$IMAGE" /later/libdrm.so.2 later -Wl,-soname,libdrm.so.2
  rocm -- sh -c "ldconfig; probe load libdrm_amdgpu.so.1; cp /later/* $T; ldconfig; probe load libdrm.so.2"
  assert_versions "libdrm_amdgpu.so.1 1.124.0" "libdrm.so.2 later"
}

@test "AMD's OpenCL library gets its ICD file, and its dependencies are found by run path" {
  change_host '{"library": "/opt/rocm/lib/llvm/lib/libLLVM.so.19"}' \
    '{"library": "/opt/rocm/lib/libamdocl64.so.2", "needed": ["libLLVM.so.19"], "runpath": "$ORIGIN/llvm/lib"}'
  rocm -- sh -c 'probe load $(cat /etc/OpenCL/vendors/amdocl64.icd)'
  assert_versions "libamdocl64.so.2 2"
  assert_no_warning
  rm "$IMAGE/etc/OpenCL/vendors/amdocl64.icd"
  echo own >"$IMAGE/etc/OpenCL/vendors/amdocl64.icd"
  rocm -- cat /etc/OpenCL/vendors/amdocl64.icd
  assert_output own
}

@test "Gaudi's libhbl comes with its directory" {
  local directory=/opt/habanalabs/rdma-core/src/build/lib
  change_host "{\"library\": \"$directory/libhbl.so\", \"version\": \"1.21\"}"
  run_container -e HABANA_VISIBLE_DEVICES=0 -e HABANA_DRIVER_CAPABILITIES=compute -- probe load libhbl.so $directory/libhbl.so
  assert_versions {,$directory/}"libhbl.so 1.21"
}

@test "a host whose modules are not 0 to N-1 names them, even for all of its cards" {
  run_container -e HABANA_VISIBLE_DEVICES=all -- sh -c 'echo $HABANA_VISIBLE_MODULES'
  assert_output 4,5
}
