# Crowds, kills, vanishing devices and input past the limits.
# shellcheck disable=SC2016,SC2030,SC2031

load helpers

setup_file() { start_sandbox --host mixed; }
teardown_file() { stop_sandbox; }
teardown() { stop_sandbox; }

@test "200 containers started at once each get their own devices, and leave nothing behind" {
  local crowd=$BATS_TEST_TMPDIR/crowd
  mkdir "$crowd"
  make_bundle -- sh -c 'probe load libcuda.so.1 >/dev/null && echo $(probe mknod 261:0 261:1 195:1 195:0 226:129 226:128 | cut -d" " -f2)'
  # Container n asks for the devices that the bits of n name, half of them through the hook alone.
  jq -c --arg root "$BUNDLE/rootfs" '. as $spec | range(200) as $n | $spec | .root.path = $root
    | .process.env += ["HABANA_VISIBLE_DEVICES=\($n % 2)", "NVIDIA_VISIBLE_DEVICES=\($n / 2 % 2)", "AMD_VISIBLE_DEVICES=\($n / 4 % 2)"]
    | .hooks.prestart = [{path: "/usr/local/bin/accel-container-hook", args: ["accel-container-hook", "prestart"]}]' \
    "$BUNDLE/config.json" >"$crowd/specs"
  local state='cat /proc/self/mountinfo; ip -o link; accel-ctk ps
    find /run /dev /etc /var/lib -xdev ! -path "/run/runc*" ! -path "/run/accel-container-runtime*" | sort'
  local before n=0 spec bit expected
  before=$(in_sandbox sh -c "$state")
  while read -r spec; do
    mkdir "$crowd/$n"
    echo "$spec" >"$crowd/$n/config.json"
    n=$((n + 1))
  done <"$crowd/specs"

  in_sandbox bash -c 'for n in {0..199}; do
    program=accel-container-runtime; ((n & 8)) && program=runc
    $program run --bundle "$0/$n" "crowd-$n" </dev/null >"$0/$n.out" 2>"$0/$n.err" &
  done; wait' "$crowd"

  for n in {0..199}; do
    expected=
    for bit in 1 2 4; do ((n & bit)) && expected+=" EPERM ENXIO" || expected+=" ENXIO EPERM"; done
    assert_equal "$n: $(<"$crowd/$n.out")" "$n:$expected" || fail "$(<"$crowd/$n.err")"
  done
  assert_equal "$(in_sandbox sh -c "$state")" "$before"
  assert_prints_nothing in_sandbox runc list --quiet
  assert_prints_nothing find "$crowd" "$BUNDLE" -name '.accel-*'
  # No `delete` follows a `run`, so the records of these stay until the next one.
  start_container
  runtime delete --force "$ID"
  assert_prints_nothing in_sandbox find /run/accel-container-runtime -type f ! -name lock
}

# kill_at_every_call PREPARE: kills the wrapper at each call that changes a file, in turn. PREPARE resets the bundle.
kill_at_every_call() {
  local call nth kills=0
  for call in write fchmod renameat execve; do
    for ((nth = 1; ; ++nth)); do
      "$1"
      run in_sandbox strace -qq -o /dev/null -e "inject=$call:signal=KILL:when=$nth" \
        env PATH="$BUNDLE/idle:$PATH" accel-container-runtime create --bundle "$BUNDLE" "$ID"
      ((status != 0)) || break
      ((++kills))
      jq -e .ociVersion "$BUNDLE/config.json"
      run --separate-stderr runtime run --bundle "$BUNDLE" "$ID" </dev/null
      assert_output "accel/accel1 accel/accel_controlD1 infiniband/uverbs3"
    done
  done
  ((kills >= 7))
}

@test "a kill at any moment leaves a whole spec, and a retry gets exactly its devices" {
  make_bundle -e HABANA_VISIBLE_DEVICES=all -- "${LIST_NODES[@]}"
  mkdir "$BUNDLE/idle"
  ln -s /bin/true "$BUNDLE/idle/runc"
  cp "$BUNDLE/config.json" "$BUNDLE.original"
  narrow() { sed 's/HABANA_VISIBLE_DEVICES=all/HABANA_VISIBLE_DEVICES=1/' "$1" >"$BUNDLE/config.json"; }

  first_start() { rm -f "$BUNDLE/accel-plan.json" && narrow "$BUNDLE.original"; }
  kill_at_every_call first_start

  cp "$BUNDLE.original" "$BUNDLE/config.json"
  runtime run --bundle "$BUNDLE" "$ID" </dev/null
  cp "$BUNDLE/config.json" "$BUNDLE.edited"
  cp "$BUNDLE/accel-plan.json" "$BUNDLE.plan"
  after_a_wider_start() { cp "$BUNDLE.plan" "$BUNDLE/accel-plan.json" && narrow "$BUNDLE.edited"; }
  kill_at_every_call after_a_wider_start
}

@test "a hook that is killed leaves no container, and a retry works" {
  make_bundle -e NVIDIA_VISIBLE_DEVICES=0 -- sh -c 'ldconfig -p | grep -c libm.so.6; probe load libcuda.so.1'
  # Only the hook makes these calls: binding, confining itself, and replacing the linker cache.
  for call in move_mount:when=9 chroot renameat; do
    only=()
    if [[ $call == renameat ]]; then only=(--trace-path ld.so.cache) && chroot "$BUNDLE/rootfs" ldconfig; fi
    run in_sandbox strace -f -qq -o /dev/null "${only[@]}" -e "trace=${call%:*}" -e "inject=$call:signal=KILL" \
      accel-container-runtime run --bundle "$BUNDLE" "$ID" </dev/null
    assert_failure
    assert_contains "$output" hook killed
    assert_prints_nothing in_sandbox runc list --quiet
    run --separate-stderr runtime run --bundle "$BUNDLE" "$ID" </dev/null
    assert_output 1 "libcuda.so.1 580.95.05 /usr/.accel/lib/libcuda.so.1"
  done
}

@test "a driver or device that vanishes after planning stops the start, and a retry works" {
  start_sandbox --host mixed
  local library
  library=/usr/lib/$(cc -print-multiarch)/libcuda.so.580.95.05
  make_bundle -e NVIDIA_VISIBLE_DEVICES=0 -e HABANA_VISIBLE_DEVICES=1 -- probe open /dev/accel/accel1
  write_in_sandbox /run/vanish/runc <<EOF
#!/bin/sh
mv $library $library.away; mv /dev/accel/accel1 /dev/accel/away; exec $(command -v runc) "\$@"
EOF
  in_sandbox chmod +x /run/vanish/runc
  run in_sandbox env PATH="/run/vanish:$PATH" accel-container-runtime run --bundle "$BUNDLE" "$ID" </dev/null
  assert_failure
  assert_contains "$output" "$library"
  in_sandbox mv "$library.away" "$library"
  assert_refused "/dev/accel/accel1 is missing"
  in_sandbox mv /dev/accel/away /dev/accel/accel1
  run --separate-stderr runtime run --bundle "$BUNDLE" "$ID" </dev/null
  assert_output "/dev/accel/accel1 ENXIO"
}

# Under a cap of 64 MiB of address space and one second of processor time.
assert_refused_under_caps() {
  run in_sandbox prlimit --as=$((64 << 20)) --cpu=1 accel-container-runtime create --bundle "$BUNDLE" "$ID"
  assert_equal "$status" 1
  assert_contains "$output" "$1"
}

@test "input past a limit is refused quickly, in little memory" {
  make_bundle --rootfs /nonexistent -e AMD_VISIBLE_DEVICES=0-4294967295 -- true
  assert_refused_under_caps "no AMD device 2"
  { printf '{"a":' && head -c 10000000 /dev/zero | tr '\0' '['; } >"$BUNDLE/config.json"
  assert_refused_under_caps "the limit is 128 levels"
  truncate -s 1T "$BUNDLE/config.json"
  assert_refused_under_caps "the limit is 16 MiB"
}

@test "a huge linker cache is refused under the same caps" {
  make_bundle -e NVIDIA_VISIBLE_DEVICES=0 --jq '.hooks.prestart = [{path: "/usr/bin/prlimit",
    args: ["prlimit", "--as=67108864", "--cpu=1", "/usr/local/bin/accel-container-hook", "prestart"]}]' -- true
  truncate -s 1T "$BUNDLE/rootfs/etc/ld.so.cache"
  run in_sandbox runc run --bundle "$BUNDLE" "$ID" </dev/null
  assert_failure
  assert_contains "$output" "the limit is 16 MiB"
}

@test "a spec just under the limit starts with its device" {
  make_bundle -e HABANA_VISIBLE_DEVICES=0 --jq '.["org.example.padding"] = ("x" * 16000000)' -- probe open /dev/accel/accel0
  run --separate-stderr runtime run --bundle "$BUNDLE" "$ID" </dev/null
  assert_output "/dev/accel/accel0 ENXIO"
}

@test "NVML's process ends when the runtime that started it is killed" {
  make_bundle -e NVIDIA_VISIBLE_DEVICES=0 -e NVIDIA_REQUIRE_BRAND=brand=nothing -- true
  # NVML's process is stopped at its first call after it has tied itself to its parent, as if NVML hung.
  start_daemon hanging strace -f -qq -o /run/calls -e trace=chdir -e inject=chdir:signal=STOP \
    accel-container-runtime create --bundle "$BUNDLE" "$ID"
  wait_until 60 in_sandbox grep -q "stopped by SIGSTOP" /run/calls
  local child
  child=$(in_sandbox awk '/chdir/ { print $1; exit }' /run/calls)
  in_sandbox sh -c 'kill -9 "$(awk "/^PPid/ { print \$2 }" /proc/$0/status)"' "$child"
  wait_until 20 in_sandbox grep -q "^$child .*killed by SIGKILL" /run/calls
}

@test "a hook that is killed while it replaces a file leaves nothing in the image after a retry" {
  make_bundle -e NVIDIA_VISIBLE_DEVICES=0 -- true
  run in_sandbox strace -f -qq -o /dev/null -e trace=renameat -P "$BUNDLE/rootfs/etc" -e inject=renameat:signal=KILL \
    accel-container-runtime run --bundle "$BUNDLE" "$ID" </dev/null
  assert_equal "$(find "$BUNDLE/rootfs" -name '.accel-*' | wc -l)" 1
  runtime run --bundle "$BUNDLE" "$ID" </dev/null
  assert_prints_nothing find "$BUNDLE/rootfs" -name '.accel-*'
}
