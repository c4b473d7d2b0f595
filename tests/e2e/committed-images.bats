# What we leave in a container's own layer, which `commit`, `build` and `export` keep.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154

load sharing

setup() {
  start_sandbox --host mixed
  IMAGE=$BATS_TEST_TMPDIR/image
  make_image debian "$IMAGE"
}

teardown() { stop_sandbox; }

LIBRARIES=/usr/lib/$(cc -print-multiarch)
PROFILE=/etc/nvidia/nvidia-application-profiles-rc.d/10-container.conf
ROUTES=/etc/habanalabs/gaudinet.json

with_gpu() { run_container --rootfs "$IMAGE" -e NVIDIA_VISIBLE_DEVICES=0 "$@"; }
fingerprint() { (cd "$IMAGE" && find . ! -type d -printf '%p %y %s %l %i %C@\n' | sort); }

@test "nothing of the image's changes but the linker cache, and no empty file is left" {
  mkdir -p "$IMAGE${ROUTES%/*}" "$IMAGE${PROFILE%/*}"
  echo image | tee "$IMAGE$ROUTES" "$IMAGE$PROFILE"
  : >"$IMAGE$LIBRARIES/libcuda.so.1"
  ln -s nowhere "$IMAGE/usr/bin/nvidia-smi"
  echo /opt/first >"$IMAGE/etc/ld.so.conf"
  write_in_sandbox "$ROUTES" <<<host
  fingerprint >"$IMAGE.before"
  with_gpu -e HABANA_VISIBLE_DEVICES=0 -- sh -c "cat $ROUTES; grep -c EGL $PROFILE; /usr/bin/nvidia-smi; test -s $LIBRARIES/libcuda.so.1"
  assert_output host 1 "nvidia-smi 580.95.05"
  fingerprint >"$IMAGE.after"
  assert_prints ./etc/ld.so.cache cut -d' ' -f1 < <(comm -23 "$IMAGE".{before,after})
  assert_prints "$IMAGE$LIBRARIES/libcuda.so.1" find "$IMAGE" -type f -empty
}

@test "musl's list of directories is covered, and not replaced" {
  IMAGE=$BATS_TEST_TMPDIR/musl
  make_image musl "$IMAGE"
  local list
  list=/etc/ld-musl-$(uname -m).path
  echo /lib >"$IMAGE$list"
  with_gpu -- cat "$list"
  assert_output /usr/.accel/lib /lib
  assert_prints /lib cat "$IMAGE$list"
}

@test "a restart writes nothing, so it works on a full disk" {
  in_sandbox sh -c 'mkdir /run/small && mount -t tmpfs -o size=16m,mode=755 small /run/small && cp -a "$0/." /run/small' "$IMAGE"
  for _ in 1 2; do
    run_container --jq '.root.path = "/run/small"' -e NVIDIA_VISIBLE_DEVICES=0 -- nvidia-smi
    assert_output "nvidia-smi 580.95.05"
    assert_no_warning
    run in_sandbox sh -c 'cat /dev/zero >>/run/small/tmp/checkpoint'
  done
  with_gpu -- true
  fingerprint >"$IMAGE.before"
  with_gpu -- true
  fingerprint | diff "$IMAGE.before" -
}

@test "a container that ran ldconfig restarts on a full disk too" {
  in_sandbox sh -c 'mkdir /run/tight && mount -t tmpfs -o size=16m,mode=755 tight /run/tight && cp -a "$0/." /run/tight' "$IMAGE"
  run_container --jq '.root.path = "/run/tight"' -e NVIDIA_VISIBLE_DEVICES=0 -- sh -c 'ldconfig; cat /dev/zero >/tmp/checkpoint'
  assert_contains "$stderr" "No space left"
  run_container --jq '.root.path = "/run/tight"' -e NVIDIA_VISIBLE_DEVICES=0 -- probe load libcuda.so.1
  assert_versions "libcuda.so.1 580.95.05"
}

@test "the image's own library loads again after a commit, even after ldconfig" {
  image_library "$IMAGE" /opt/stubs/libcuda.so.1 stub -Wl,-soname,libcuda.so.1
  echo /opt/stubs >"$IMAGE/etc/ld.so.conf.d/stubs.conf"
  chroot "$IMAGE" ldconfig
  with_gpu -- sh -c 'probe load libcuda.so.1; ldconfig 2>/dev/null; probe load libcuda.so.1'
  assert_versions "libcuda.so.1 580.95.05"{,}
  run_plain --rootfs "$IMAGE" -- probe load libcuda.so.1
  assert_versions "libcuda.so.1 stub"
}

@test "a stub on LD_LIBRARY_PATH is covered, and named" {
  image_library "$IMAGE" /opt/stubs/libcuda.so.1 stub
  with_gpu -e LD_LIBRARY_PATH=/opt/stubs -- probe load libcuda.so.1
  assert_versions "libcuda.so.1 580.95.05"
  assert_contains "$stderr" "covers the image's own /opt/stubs/libcuda.so.1"
}

@test "the vendors' runtimes can write their own files into a committed image" {
  write_in_sandbox "$ROUTES" <<<host
  with_gpu -e HABANA_VISIBLE_DEVICES=0 -- true
  for file in "$PROFILE" "$ROUTES"; do
    echo theirs >"$IMAGE$file"
    assert_contains "$(readlink -f "$IMAGE$file")" "$IMAGE/"
  done
  with_gpu -e HABANA_VISIBLE_DEVICES=0 -- cat "$ROUTES"
  assert_output host
}

@test "links to an earlier driver go" {
  mkdir -p "$IMAGE/usr/lib/firmware/nvidia/535.1"
  ln -s /.accel/lib/libcuda.so.535.1 "$IMAGE$LIBRARIES"
  ln -s /.accel/share/gsp_ga10x.bin "$IMAGE/usr/lib/firmware/nvidia/535.1"
  ln -s /opt/libcuda.so.470.1 "$IMAGE$LIBRARIES"
  with_gpu -- find /usr/lib -name '*470*' -o -path '*535*' -type l
  assert_output "$LIBRARIES/libcuda.so.470.1"
}

@test "the driver's real files are in /usr, unless that is a volume" {
  with_gpu -- readlink -f /usr/bin/nvidia-smi
  assert_output /usr/.accel/host/nvidia/nvidia-smi
  make_image debian "$IMAGE.volume"
  fingerprint >"$IMAGE.before"
  for volume in /usr /usr/bin; do
    with_gpu --jq "$(bind_mount "$IMAGE.volume$volume" "$volume")" -- sh -c 'nvidia-smi && probe load libcuda.so.1 >/dev/null'
    assert_output "nvidia-smi 580.95.05"
  done
}

@test "a privileged container has no covered file in /proc" {
  install_show_driver
  for expected in '[]:1' '[{allow: true, access: "rwm"}]:0'; do
    run_container -e NVIDIA_VISIBLE_DEVICES=0 --jq "$SHOW_PROC_DRIVER | .linux.resources.devices += ${expected%:*}" -- sh -c 'grep -c nvidia/params /proc/mounts; true'
    assert_output "${expected##*:}"
  done
}
