# Images built to lead the hook astray change nothing outside their root and hang nothing. Each case runs through
# the wrapper and through the hook alone.
# shellcheck disable=SC2016

load helpers

DRIVER="libcuda.so.1 580.95.05 /usr/.accel/lib/libcuda.so.1"
HOOK='.hooks.prestart = [{path: "/usr/local/bin/accel-container-hook", args: ["accel-container-hook", "prestart"]}]'
ROUTES=(wrapper hook)

setup_file() { start_sandbox --host h100-8; }
teardown_file() { stop_sandbox; }

setup() {
  OUTSIDE=$BATS_TEST_TMPDIR/outside
  mkdir -p "$OUTSIDE/ld.so.conf.d"
  echo precious | tee "$OUTSIDE"/{ld.so.cache,ld.so.conf,nvidia-smi} >/dev/null
  BEFORE=$(outside)
}

outside() { find "$OUTSIDE" -printf '%p %y %m %s %T@\n' | sort; }

# prepare ROUTE [OPTION...]: sets ROOT, and a bundle whose container loads the driver.
prepare() {
  PROGRAM=accel-container-runtime
  local route=()
  if [[ $1 == hook ]]; then PROGRAM=runc route=(--jq "$HOOK"); fi
  make_bundle -e NVIDIA_VISIBLE_DEVICES=0 "${route[@]}" "${@:2}" -- probe load libcuda.so.1
  ROOT=$BUNDLE/rootfs
}

launch() {
  run --separate-stderr in_sandbox timeout -s KILL 60 "$PROGRAM" run --bundle "$BUNDLE" "$ID" </dev/null
  ((status != 137)) || fail "it hung"
  assert_equal "$(outside)" "$BEFORE"
  refute_prints "$BATS_TEST_TMPDIR" in_sandbox cat /proc/self/mountinfo
}

assert_stopped() {
  assert_failure
  assert_contains "${stderr-}" "$@"
  assert_equal "$output" ""
}

@test "links out of the root in place of every file that we write" {
  for route in "${ROUTES[@]}"; do
    for prefix in "" ../../../../../../../.. /proc/1/root /proc/self/root; do
      prepare "$route"
      rm -r "$ROOT"/etc/ld.so.*
      ln -s "$prefix$OUTSIDE"/ld.so.{cache,conf,conf.d} "$ROOT/etc"
      ln -s "$prefix$OUTSIDE/nvidia-smi" "$ROOT/usr/bin"
      for directory in etc/nvidia etc/vulkan usr/share usr/lib/firmware; do ln -s "$prefix$OUTSIDE" "$ROOT/$directory"; done
      launch
      assert_output "$DRIVER"
    done
  done
}

@test "/etc as a link out of the root, and as a loop" {
  for route in "${ROUTES[@]}"; do
    for target in "$OUTSIDE" etc; do
      prepare "$route"
      rm -r "${ROOT:?}/etc"
      ln -s "$target" "$ROOT/etc"
      launch
      assert_stopped "/etc/ld.so.cache"
    done
  done
}

@test "a link where the driver's directory goes" {
  for route in "${ROUTES[@]}"; do
    prepare "$route"
    ln -s "$OUTSIDE" "$ROOT/usr/.accel"
    launch
    assert_stopped "a link at /usr/.accel"
  done
}

@test "links into a user's volume write nothing there" {
  for route in "${ROUTES[@]}"; do
    prepare "$route" --jq ".mounts += [{destination: \"/data\", type: \"bind\", source: \"$OUTSIDE\", options: [\"rbind\"]}]"
    rm -r "$ROOT/etc/ld.so.conf.d" "$ROOT/var/run"
    for directory in etc/nvidia etc/ld.so.conf.d usr/share var/run; do ln -s /data "$ROOT/$directory"; done
    launch
    assert_output "$DRIVER"
  done
}

@test "a hard link to a host file is replaced, not written through" {
  for route in "${ROUTES[@]}"; do
    prepare "$route"
    ln -f "$OUTSIDE"/ld.so.{cache,conf} "$ROOT/etc"
    launch
    assert_output "$DRIVER"
  done
}

@test "a FIFO, a device or a directory where a file is expected" {
  for route in "${ROUTES[@]}"; do
    for file in ld.so.cache ld.so.conf; do
      for make in 'mkfifo "$0"' 'mknod "$0" c 1 5' 'mkdir "$0"'; do
        prepare "$route"
        rm "$ROOT/etc/$file"
        sh -c "$make" "$ROOT/etc/$file"
        launch
        assert_stopped "/etc/$file is not a regular file"
      done
    done
  done
}

@test "a FIFO that poses as a newer driver" {
  for route in "${ROUTES[@]}"; do
    prepare "$route"
    mkdir -p "$ROOT/usr/local/cuda/compat"
    mkfifo "$ROOT"/usr/local/cuda/compat/libcuda.so.{1,999.1}
    launch
    assert_output "$DRIVER"
  done
}

@test "thousands of links that pose as a newer driver are not looked up" {
  prepare hook
  mkdir -p "$ROOT/usr/local/cuda/compat"
  ln -s /nowhere/lib{1..2000}.so "$ROOT/usr/local/cuda/compat"
  in_sandbox strace -f -qq -o "$BUNDLE/trace" -e trace=openat2 runc run --bundle "$BUNDLE" "$ID" </dev/null
  assert_equal "$(grep -c cuda/compat "$BUNDLE/trace")" 1
}

@test "a corrupt cache is replaced, and a huge one is refused" {
  for route in "${ROUTES[@]}"; do
    prepare "$route"
    printf 'glibc-ld.so.cache1.1\xff\xff\xff\xff%040d' 0 >"$ROOT/etc/ld.so.cache"
    launch
    assert_output "$DRIVER"
    prepare "$route"
    truncate -s 1T "$ROOT/etc/ld.so.cache"
    launch
    assert_stopped /etc/ld.so.cache "the limit is 16 MiB"
  done
}

@test "a directory that is swapped with a link out of the root while we look" {
  local swapper
  for route in "${ROUTES[@]}"; do
    prepare "$route"
    ln -s "$OUTSIDE" "$ROOT/other"
    # renameat2 with RENAME_EXCHANGE, which has no command.
    timeout 120 python3 -c 'import ctypes, sys, time
while ctypes.CDLL(None).renameat2(-100, sys.argv[1].encode(), -100, sys.argv[2].encode(), 2) == 0: time.sleep(0.00002)' \
      "$ROOT/etc" "$ROOT/other" 3>&- &
    swapper=$!
    for _ in {1..10}; do launch; done
    kill "$swapper"
  done
}

@test "the hook is confined before it reads any file of the image" {
  for route in "${ROUTES[@]}"; do
    prepare "$route"
    in_sandbox strace -ff -qq -y -o "$BUNDLE/trace" -e trace=chroot,capset,seccomp,read,pread64 \
      "$PROGRAM" run --bundle "$BUNDLE" "$ID" </dev/null
    # The hook is the one process that calls chroot.
    run sed -En 's/^(chroot|capset).*/\1/p; s/^seccomp.*len=.*/seccomp/p; s/^p?read(64)?\([0-9]+<[^>]*\/rootfs\/.*/read/p' \
      "$(grep -l '^chroot' "$BUNDLE"/trace.*)"
    assert_equal "$(uniq <<<"$output" | xargs)" "chroot capset seccomp read"
  done
}

@test "nothing of the image runs, whatever the container's loader variables say" {
  echo '#include <fcntl.h>
    __attribute__((constructor)) static void run(void) { creat(MARK, 0644); }' >"$BATS_TEST_TMPDIR/mark.c"
  for route in "${ROUTES[@]}"; do
    # A requirement on the brand makes us ask NVML, which is the one place where a library is loaded.
    prepare "$route" -e LD_PRELOAD=/proc/self/cwd/rootfs/mark.so:./mark.so -e LD_LIBRARY_PATH=rootfs:. \
      -e LD_AUDIT=rootfs/mark.so -e 'NVIDIA_REQUIRE_BRAND=brand=nothing'
    cc -shared -fPIC -DMARK="\"$OUTSIDE/ran\"" -o "$ROOT/mark.so" "$BATS_TEST_TMPDIR/mark.c"
    cp "$ROOT/mark.so" "$ROOT/libnvidia-ml.so.1"
    printf '#!/bin/sh\ntouch %s\n' "$OUTSIDE/ran" >"$ROOT/usr/sbin/ldconfig"
    launch
    assert_contains "${stderr-}" "brand=nothing" "arch 9.0"
    assert_output "$DRIVER"
  done
}

@test "no variable, annotation or image file passes for injection or for a setting" {
  for route in "${ROUTES[@]}"; do
    prepare "$route" -e ACCEL_WARNINGS=done -e XDG_CONFIG_HOME=rootfs/etc -e NVIDIA_DRIVER_ROOT="$OUTSIDE" \
      --jq '.annotations = {"accel.injected": "true"}'
    mkdir -p "$ROOT/usr/.accel/lib" "$ROOT/etc/accel-container-runtime"
    printf '[nvidia]\nenabled = false\n' >"$ROOT/etc/accel-container-runtime/config.toml"
    launch
    assert_output "$DRIVER"
  done
}

@test "links that lead through thousands of names are refused at once" {
  prepare wrapper
  rm -rf "${ROOT:?}/etc"
  ln -s "$(printf './%.0s' {1..1500})next" "$ROOT/etc"
  ln -s "$(printf './%.0s' {1..1500})tmp" "$ROOT/next"
  launch
  assert_stopped "more than 2048 names"
}
