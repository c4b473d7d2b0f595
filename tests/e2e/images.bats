# The driver loads in every family of image, and leaves the image usable without us.
# shellcheck disable=SC2016

load helpers

DRIVER="libcuda.so.1 580.95.05 /usr/.accel/lib/libcuda.so.1"
GPU=(-e NVIDIA_VISIBLE_DEVICES=0)

setup_file() {
  ((EUID == 0)) && make_image --prepare
  start_sandbox --host h100-8
}
teardown_file() { stop_sandbox; }

run_bundle() { run --separate-stderr runtime run --bundle "$BUNDLE" "$ID" </dev/null; }

# add_library PATH VERSION: a library of the image's own.
add_library() {
  mkdir -p "$(dirname "$BUNDLE/rootfs$1")"
  cc -shared -nostdlib -DVERSION="\"$2\"" -Wl,-soname,"${1##*/}" -o "$BUNDLE/rootfs$1" "$RIG_DIR/src/library.c"
}

@test "every family loads the driver, as root and as a user with a read-only root" {
  for image in debian rhel musl distroless; do
    run_container --image $image "${GPU[@]}" -- probe load libcuda.so.1
    assert_output "$DRIVER"
    run_container --image $image "${GPU[@]}" --user 1000 --jq '.root.readonly = true' -- probe load libcuda.so.1
    assert_output "$DRIVER"
  done
}

@test "RHEL: directories that root cannot write, the old cache format, and its own ldconfig" {
  make_bundle --image rhel "${GPU[@]}" -- sh -c 'readlink /usr/bin/nvidia-smi; ldconfig -p | grep -c libdl.so.2
    ldconfig && probe load libcuda.so.1'
  chmod 555 "$BUNDLE"/rootfs{,/usr/bin,/usr/lib64}
  assert_equal "$(head -c 11 "$BUNDLE/rootfs/etc/ld.so.cache")" ld.so-1.7.0
  run_bundle
  assert_output /usr/.accel/bin/nvidia-smi 1 "$DRIVER"
}

@test "before Linux 5.12 the runtime binds the files, and they are still read-only" {
  make_bundle "${GPU[@]}" -- sh -c 'probe load libcuda.so.1; touch /usr/.accel/lib/libcuda.so.1 2>&1 | grep -o Read-only'
  run --separate-stderr in_sandbox "$RIG_DIR/without-syscall" mount_setattr accel-container-runtime run --bundle "$BUNDLE" "$ID"
  assert_output "$DRIVER" Read-only
}

@test "musl still finds the image's own libraries" {
  make_bundle --image musl "${GPU[@]}" -- probe load libown.so.1
  add_library /usr/local/lib/libown.so.1 image
  run_bundle
  assert_output "libown.so.1 image /usr/local/lib/libown.so.1"
}

@test "an ld.so.conf that lists the image's copy first does not win after ldconfig" {
  make_bundle "${GPU[@]}" -- sh -c 'ldconfig && probe load libcuda.so.1'
  add_library /opt/stubs/libcuda.so.1 stub
  echo /opt/stubs >"$BUNDLE/rootfs/etc/ld.so.conf"
  run_bundle
  assert_output "libcuda.so.1 580.95.05 /opt/stubs/libcuda.so.1"
}

@test "an image committed with an older driver's empty mount points" {
  make_bundle "${GPU[@]}" -- sh -c 'probe load libcuda.so.1 && nvidia-smi && ldconfig 2>/dev/null; probe load libcuda.so.1'
  local libdir
  libdir=/usr/lib/$(cc -print-multiarch)
  add_library "$libdir/libcuda.so.1" old
  chroot "$BUNDLE/rootfs" ldconfig
  : >"$BUNDLE/rootfs$libdir/libcuda.so.535.104.05"
  ln -sf libcuda.so.535.104.05 "$BUNDLE/rootfs$libdir/libcuda.so.1"
  install -m 755 /dev/null "$BUNDLE/rootfs/usr/bin/nvidia-smi"
  run_bundle
  assert_output "$DRIVER" "nvidia-smi 580.95.05" "$DRIVER"
}

@test "the layer gains no empty file, and runs under plain runc and under us again" {
  make_bundle "${GPU[@]}" -- sh -c 'probe load libown.so.1 libcuda.so.1; ldconfig -p | grep -c "libcuda.so.1 "'
  add_library /usr/local/lib/libown.so.1 image
  chroot "$BUNDLE/rootfs" ldconfig
  cp "$BUNDLE/config.json" "$BUNDLE.original"
  local own="libown.so.1 image /usr/local/lib/libown.so.1"
  for _ in 1 2; do
    run_bundle
    assert_output "$own" "$DRIVER" 1
  done
  assert_prints_nothing find "$BUNDLE/rootfs" -type f -empty

  jq '.process.args = ["sh", "-c", "probe load libown.so.1 && ldconfig && probe load libown.so.1"]' "$BUNDLE.original" >"$BUNDLE/config.json"
  run --separate-stderr in_sandbox runc run --bundle "$BUNDLE" "$ID" </dev/null
  assert_output "$own" "$own"
}

@test "the loader reads our cache as it reads ldconfig's, for names that sort awkwardly" {
  local names=() n parts=(a Z 0 9 10 007 . - _ +)
  RANDOM=1
  for ((n = 0; n < 150; ++n)); do
    names+=("lib${parts[RANDOM % 10]}${parts[RANDOM % 10]}${parts[RANDOM % 10]}q$n.so.$((RANDOM % 12))")
  done
  for image in debian rhel; do
    make_bundle --image $image "${GPU[@]}" -- sh -c 'probe load "$@" >/tmp/ours && ldconfig -p | sed 1d | grep -v Cache >>/tmp/ours &&
      ldconfig && probe load "$@" >/tmp/theirs && ldconfig -p | sed 1d | grep -v Cache >>/tmp/theirs' - "${names[@]}" libhw.so.1
    mkdir -p "$BUNDLE/rootfs/opt/lib"
    cc -shared -nostdlib -DVERSION='"plain"' -o "$BUNDLE/library" "$RIG_DIR/src/library.c"
    for n in "${names[@]}" libhw.so.1; do cp "$BUNDLE/library" "$BUNDLE/rootfs/opt/lib/$n"; done
    add_library /opt/lib/glibc-hwcaps/x86-64-v2/libhw.so.1 tuned
    echo /opt/lib >"$BUNDLE/rootfs/etc/ld.so.conf.d/opt.conf"
    chroot "$BUNDLE/rootfs" ldconfig
    run_bundle
    assert_success
    assert_equal "$(grep -c ' plain /opt/lib/lib.*q' "$BUNDLE/rootfs/tmp/ours")" 150
    # We also list the names that ldconfig leaves out because they are not SONAMEs.
    expected=$(grep -Ev 'cuda|nv|GLX' "$BUNDLE/rootfs/tmp/theirs")
    assert_prints "$expected" grep -Ev 'cuda|nv|GLX' "$BUNDLE/rootfs/tmp/ours"
  done
}
