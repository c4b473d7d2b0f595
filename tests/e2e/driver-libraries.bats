# NVIDIA's libraries and tools in a Debian-family image.
# shellcheck disable=SC2016

load helpers

setup_file() { start_sandbox --host h100-8; }
teardown_file() { stop_sandbox; }

GPU=(-e NVIDIA_VISIBLE_DEVICES=0)

# Prints the versions of the libraries named, loaded with an empty environment as under ssh and sudo.
VERSIONS='versions() { echo $(env -i /bin/probe load "$@" | cut -d" " -f2); }'

@test "libraries load by SONAME with an empty environment, and so does what they need" {
  run_container "${GPU[@]}" -- sh -c "$VERSIONS; versions libcuda.so.1 libcuda.so libnvidia-ml.so.1 libnvidia-encode.so.1"
  assert_output "580.95.05 580.95.05 580.95.05 580.95.05"
}

@test "tools are on the default PATH, for any user" {
  run_container "${GPU[@]}" --user 1000 -- env -i /bin/sh -c nvidia-smi
  assert_output "nvidia-smi 580.95.05"
}

@test "the linker cache lists the driver, keeps the image's entries and belongs to root" {
  make_image debian "$BATS_TEST_TMPDIR/image" --libraries 30
  run_container "${GPU[@]}" --rootfs "$BATS_TEST_TMPDIR/image" -- sh -c "$VERSIONS"'
    ldconfig -p | grep -c "libcuda.so.1 "; ldconfig -p | grep -c libimage; versions libimage2.so.1 libimage30.so.1
    stat -c "%u %a" /etc/ld.so.cache'
  assert_output 1 30 "image image" "0 644"
}

@test "the driver outranks the image's copy, which stays as it was, before and after ldconfig" {
  make_bundle "${GPU[@]}" -- sh -c "$VERSIONS; versions libcuda.so.1; ldconfig && versions libcuda.so.1 libnvidia-ml.so.1"
  local copy=$BUNDLE/rootfs/usr/local/lib/libcuda.so.1
  mkdir -p "${copy%/*}"
  cc -shared -nostdlib -DVERSION='"stale"' -Wl,-soname,libcuda.so.1 -o "$copy" "$RIG_DIR/src/library.c"
  chroot "$BUNDLE/rootfs" /sbin/ldconfig
  run --separate-stderr runtime run --bundle "$BUNDLE" "$ID"
  assert_output 580.95.05 "580.95.05 580.95.05"
  grep -q stale "$copy"
}

@test "the container cannot change the host's driver files" {
  run_container "${GPU[@]}" -- sh -c 'probe open "$(probe load libcuda.so.1 | cut -d" " -f3)" "$(which nvidia-smi)" | cut -d" " -f2'
  assert_output EROFS EROFS
}

@test "a read-only root gets the driver too" {
  run_container "${GPU[@]}" --jq '.root.readonly = true' -- sh -c "$VERSIONS; versions libcuda.so.1; nvidia-smi"
  assert_output 580.95.05 "nvidia-smi 580.95.05"
}

@test "a root that cannot be written gets LD_LIBRARY_PATH and a warning" {
  make_bundle "${GPU[@]}" -- sh -c 'probe load libcuda.so.1 | cut -d" " -f2; nvidia-smi'
  in_sandbox mount --bind -o ro "$BUNDLE/rootfs" "$BUNDLE/rootfs"
  run --separate-stderr runtime run --bundle "$BUNDLE" "$ID"
  in_sandbox umount "$BUNDLE/rootfs"
  assert_output 580.95.05 "nvidia-smi 580.95.05"
  assert_contains "${stderr-}" warning LD_LIBRARY_PATH
}

@test "a kernel without openat2 gets LD_LIBRARY_PATH and a warning, and the linker cache is left alone" {
  make_bundle "${GPU[@]}" -- sh -c 'probe load libcuda.so.1 | cut -d" " -f2; nvidia-smi'
  cp "$BUNDLE/rootfs/etc/ld.so.cache" "$BUNDLE.cache"
  run --separate-stderr in_sandbox "$RIG_DIR/without-syscall" openat2 accel-container-runtime run --bundle "$BUNDLE" "$ID"
  assert_output 580.95.05 "nvidia-smi 580.95.05"
  assert_contains "${stderr-}" warning LD_LIBRARY_PATH
  cmp "$BUNDLE/rootfs/etc/ld.so.cache" "$BUNDLE.cache"
}

@test "none brings the driver and no GPU" {
  run_container -e NVIDIA_VISIBLE_DEVICES=none -- sh -c 'nvidia-smi; probe open /dev/nvidiactl; probe mknod 195:0'
  assert_output "nvidia-smi 580.95.05" "/dev/nvidiactl ENXIO" "195:0 EPERM"
}

@test "one hook runs, with an environment of its own, and the host gains no mount" {
  local mounts
  mounts=$(in_sandbox findmnt -rno TARGET)
  start_container "${GPU[@]}" -e LD_PRELOAD=/absent.so
  assert_equal "$(spec '[.hooks[][] | .path, (.env | length > 0)]')" '["/usr/local/bin/accel-container-hook",true]'
  refute_prints LD_PRELOAD spec .hooks
  assert_equal "$(in_sandbox findmnt -rno TARGET)" "$mounts"
}

@test "a bundle starts again after its container is gone" {
  run_container "${GPU[@]}" -- sh -c 'nvidia-smi; ldconfig -p | grep -c "libcuda.so.1 "'
  assert_output "nvidia-smi 580.95.05" 1
  run --separate-stderr runtime run --bundle "$BUNDLE" "$ID"
  assert_output "nvidia-smi 580.95.05" 1
}
