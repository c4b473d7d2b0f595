# The hook alone on runc and crun. The simulated host's NVIDIA index 1 is nvidia0, and AMD's is renderD128.
# shellcheck disable=SC2016,SC2154

# bats file_tags=cgroups

load hook

setup_file() { start_sandbox --host mixed; }
teardown_file() { stop_sandbox; }
teardown() {
  remove_settings
  stop_sandbox
}

EVERY_VENDOR=(-e HABANA_VISIBLE_DEVICES=1 -e NVIDIA_VISIBLE_DEVICES=1 -e AMD_VISIBLE_DEVICES=1)

@test "at either stage, granted devices open, neighbours are denied, the driver loads and /dev/shm is large" {
  for low in $(low_level_runtimes); do
    for stage in prestart createRuntime; do
      run_on "$low" --jq "$(hook_at $stage)" "${EVERY_VENDOR[@]}" -- sh -c '
        probe open /dev/accel/accel1 /dev/nvidia0 /dev/nvidiactl /dev/kfd /dev/dri/renderD128
        probe mknod 261:0 195:1 226:129
        env -i /bin/probe load libcuda.so.1; nvidia-smi; probe shm 128'
      assert_output /dev/{accel/accel1,nvidia0,nvidiactl,kfd,dri/renderD128}" ENXIO" {261:0,195:1,226:129}" EPERM" \
        "libcuda.so.1 580.95.05 /usr/.accel/lib/libcuda.so.1" "nvidia-smi 580.95.05" "wrote 128 MiB"
    done
  done
}

@test "the engine's own device rules stay, to the letter" {
  local rules='.linux.resources.devices += [{allow: true, type: "c", major: 240, minor: 1, access: "rwm"},
    {allow: true, type: "c", major: 241, access: "rwm"}, {allow: true, type: "c", major: 242, minor: 0, access: "rm"}]'
  for low in $(low_level_runtimes); do
    run_hooked "$low" --jq "$rules" -e HABANA_VISIBLE_DEVICES=1 -- sh -c '
      probe open /dev/null /dev/accel/accel1; probe mknod 240:1 241:7 240:2 242:0
      mknod /dev/block b 261 1; probe open /dev/block'
    assert_output "/dev/null OK" {/dev/accel/accel1,240:1,241:7}" ENXIO" {240:2,242:0,/dev/block}" EPERM"
  done
}

@test "an ordinary user in a read-only root gets devices and the driver" {
  for low in $(low_level_runtimes); do
    run_hooked "$low" "${EVERY_VENDOR[@]}" --user 1000 --jq '.root.readonly = true' -- \
      sh -c 'probe open /dev/accel/accel1 /dev/kfd; nvidia-smi'
    assert_output /dev/{accel/accel1,kfd}" ENXIO" "nvidia-smi 580.95.05"
  done
}

@test "a node that the engine made with the host's mode opens for any user, as behind the wrapper" {
  local listed='.linux.devices += [{path: "/dev/accel/accel1", type: "c", major: 261, minor: 1, fileMode: 432}]'
  for low in $(low_level_runtimes); do
    run_hooked "$low" --jq "$listed" -e HABANA_VISIBLE_DEVICES=1 --user 1000 -- probe open /dev/accel/accel1
    assert_output "/dev/accel/accel1 ENXIO"
  done
}

@test "the driver's files are read-only, and none of its mounts reaches the host" {
  local before
  before=$(in_sandbox cat /proc/self/mountinfo)
  for low in $(low_level_runtimes); do
    run_hooked "$low" -e NVIDIA_VISIBLE_DEVICES=0 -- awk '$2 ~ /^\/usr\/\.accel/ { print substr($4, 1, 3) }' /proc/mounts
    assert_success
    assert_equal "$(sort -u <<<"$output")" "ro,"
  done
  assert_equal "$(in_sandbox cat /proc/self/mountinfo)" "$before"
}

@test "when nothing is asked, the container is as it is without the hook" {
  local look='ls -R /dev /etc; ls -a /; cut -d" " -f2-4 /proc/mounts; probe mknod 261:0' plain
  for low in $(low_level_runtimes); do
    run_on "$low" -- sh -c "$look"
    plain=$output
    run_hooked "$low" -e NVIDIA_VISIBLE_DEVICES=void -- sh -c "$look"
    assert_output "$plain"
    assert_equal "$stderr" ""
  done
}

@test "listed at both stages, or twice at one, it injects and warns once" {
  local look='cut -d" " -f2 /proc/mounts; ls -R /dev; ldconfig -p; probe mknod 261:0 261:1' once
  for low in $(low_level_runtimes); do
    run_hooked "$low" "${EVERY_VENDOR[@]}" -- sh -c "$look"
    once=$output
    run_hooked "$low" --jq "$(hook_at prestart)" "${EVERY_VENDOR[@]}" -- sh -c "$look"
    assert_output "$once"
    assert_equal "$(count_of "a hook cannot give" "$stderr")" 1
    run_hooked "$low" --jq "$(hook_at createRuntime "$HOOK" -debug)" "${EVERY_VENDOR[@]}" -- sh -c "$look"
    assert_output "$once"
    assert_equal "$(count_of "a hook cannot give" "$stderr")" 1
  done
}

@test "listed behind the wrapper, it adds nothing to the wrapper's work" {
  local look='cut -d" " -f2 /proc/mounts; ls -R /dev; ldconfig -p' alone
  run_container "${EVERY_VENDOR[@]}" -- sh -c "$look"
  alone=$output
  run_container --jq "$(hook_at prestart)" --jq "$(hook_at createRuntime)" "${EVERY_VENDOR[@]}" -- sh -c "$look"
  assert_output "$alone"
  assert_equal "$stderr" ""

  # A runtime below the wrapper may add the hook after the wrapper has finished.
  make_bundle "${EVERY_VENDOR[@]}" -- sh -c "$look"
  write_settings <<<'runtimes = ["/bin/true"]'
  runtime create --bundle "$BUNDLE" "$ID"
  jq "$(hook_at prestart)" "$BUNDLE/config.json" >"$BUNDLE/edited" && mv "$BUNDLE/edited" "$BUNDLE/config.json"
  run --separate-stderr in_sandbox runc run --bundle "$BUNDLE" "$ID" </dev/null
  assert_output "$alone"
}

@test "it names what a hook cannot give, and the better route" {
  for low in $(low_level_runtimes); do
    run_hooked "$low" -e HABANA_VISIBLE_DEVICES=1 -- true
    assert_success
    assert_contains "$stderr" "a hook cannot give" HABANA_VISIBLE_MODULES=4 CAP_SYS_NICE accel-container-runtime
    run_hooked "$low" -e NVIDIA_VISIBLE_DEVICES=1 -- true
    assert_success
    assert_equal "$stderr" ""
  done
}

@test "it answers to the vendors' hook names and options" {
  for name in nvidia-container-{runtime-hook,toolkit} habana-container-{hook,runtime-hook}; do
    in_sandbox ln -sf "$HOOK" "/usr/bin/$name"
    run_on runc --jq "$(hook_at prestart "/usr/bin/$name" -debug -config /nonexistent)" \
      --jq "$(hook_at poststart "/usr/bin/$name")" --jq "$(hook_at poststop "/usr/bin/$name")" \
      "${EVERY_VENDOR[@]}" -- probe open /dev/accel/accel1 /dev/nvidia0
    # NVIDIA's hook stands for `docker run --gpus`, which no other vendor's variable widens.
    assert_output "/dev/accel/accel1 $([[ $name == nvidia* ]] && echo ENOENT || echo ENXIO)" "/dev/nvidia0 ENXIO"
  done
}

@test "a request that cannot be met says why, and leaves no container" {
  for low in $(low_level_runtimes); do
    run_hooked "$low" -e NVIDIA_VISIBLE_DEVICES=0 -e AMD_VISIBLE_DEVICES=7 -- echo started
    assert_failure
    assert_equal "$output" ""
    assert_contains "$stderr" "AMD_VISIBLE_DEVICES=7: this host has no AMD device 7" "accel-ctk list"
    refute_prints "$ID" in_sandbox "$low" list
  done
}

@test "a failure halfway through stops the container too" {
  for low in $(low_level_runtimes); do
    make_bundle --jq "$(hook_at createRuntime)" -e NVIDIA_VISIBLE_DEVICES=0 -- echo started
    ln -s tmp "$BUNDLE/rootfs/usr/.accel"
    run in_sandbox "$low" run --bundle "$BUNDLE" "$ID" </dev/null
    assert_failure
    refute_contains "$output" started
    assert_contains "$output" "the image has a link at /usr/.accel"
    refute_prints "$ID" in_sandbox "$low" list
  done
}

@test "with hook.edit_cgroups off, the node is there and the engine's rules decide" {
  write_settings <<<$'[hook]\nedit_cgroups = false'
  run_hooked runc -e HABANA_VISIBLE_DEVICES=1 -- probe open /dev/accel/accel1
  assert_output "/dev/accel/accel1 EPERM"
}

@test "the host's /dev and /dev/shm, where the container shares them, are left alone" {
  local shared='.mounts |= map(select(.destination | startswith("/dev") | not))
    + [{destination: "/dev", source: "/dev", type: "bind", options: ["rbind"]}]' before
  before=$(in_sandbox sh -c 'ls -lR /dev/accel /dev/dri; df -k /dev/shm | awk "{print \$2}"')
  run_hooked runc --jq "$shared" -e HABANA_VISIBLE_DEVICES=1 -e NVIDIA_VISIBLE_DEVICES=1 -- \
    probe open /dev/accel/accel{1,0}
  assert_output "/dev/accel/accel1 ENXIO" "/dev/accel/accel0 EPERM"
  assert_equal "$(in_sandbox sh -c 'ls -lR /dev/accel /dev/dri; df -k /dev/shm | awk "{print \$2}"')" "$before"
}

@test "a /dev/shm that cannot be looked up or resized is a warning, and the container starts" {
  make_bundle --jq "$(hook_at createRuntime)" -e HABANA_VISIBLE_DEVICES=1 -- probe open /dev/accel/accel1
  for fault in "-P /dev/shm -e inject=openat2:error=EIO" "-e inject=fspick:error=EIO"; do
    # shellcheck disable=SC2086 # Several words.
    run --separate-stderr in_sandbox strace -f -qq -o /dev/null $fault runc run --bundle "$BUNDLE" "$ID" </dev/null
    assert_output "/dev/accel/accel1 ENXIO"
    assert_contains "$stderr" warning /dev/shm "Input/output error" SIGBUS
  done
}

@test "in a user namespace, the host's nodes are bound and the driver belongs to the container's root" {
  local mapped='.linux.namespaces += [{type: "user"}] | .linux.gidMappings = .linux.uidMappings'
  for low in $(low_level_runtimes); do
    make_bundle --jq '.linux.uidMappings = [{containerID: 0, hostID: 100000, size: 65536}]' --jq "$mapped" \
      --jq "$(hook_at createRuntime)" -e NVIDIA_VISIBLE_DEVICES=1 -- sh -c '
        probe open /dev/nvidia0 /dev/nvidia1; nvidia-smi; stat -c %u /etc/ld.so.cache /usr/.accel; probe shm 128'
    chown -hR 100000:100000 "$BUNDLE/rootfs"
    run --separate-stderr in_sandbox "$low" run --bundle "$BUNDLE" "$ID" </dev/null
    assert_output "/dev/nvidia0 ENXIO" "/dev/nvidia1 ENOENT" "nvidia-smi 580.95.05" 0 0 "wrote 128 MiB"
  done
}

@test "called after the root has changed, as Singularity calls it, it works the same" {
  for low in $(low_level_runtimes); do
    make_bundle "${EVERY_VENDOR[@]}" -- sleep 3600
    in_sandbox "$low" create --bundle "$BUNDLE" "$ID" </dev/null >/dev/null 2>&1 3>&-
    in_sandbox "$low" state "$ID" | in_sandbox env -i "$HOOK" createRuntime
    in_sandbox "$low" start "$ID"
    run in_sandbox "$low" exec "$ID" sh -c 'probe open /dev/accel/accel1; probe mknod 261:0; nvidia-smi'
    assert_output "/dev/accel/accel1 ENXIO" "261:0 EPERM" "nvidia-smi 580.95.05"
  done
}

@test "a state that is not one is refused by name" {
  run in_sandbox "$HOOK" prestart <<<'{"pid": 1}'
  assert_failure
  assert_contains "$output" "names no bundle"
  run in_sandbox "$HOOK" prestart <<<'{"bundle": "/nonexistent"}'
  assert_failure
  assert_contains "$output" "has no pid"
  run in_sandbox "$HOOK" prestart </dev/null
  assert_failure
  assert_contains "$output" "the container's state"
}

@test "where the driver could be found only through a variable, the container is refused" {
  run_hooked runc -e NVIDIA_VISIBLE_DEVICES=0 \
    --jq '.mounts += [{destination: "/etc", type: "tmpfs", source: "tmpfs"}]' -- echo started
  assert_failure
  assert_contains "$stderr" "/etc cannot be written" "use accel-container-runtime"
}

@test "a card's ports and network file arrive as behind the wrapper, once" {
  start_sandbox --host gaudi2-8-ports
  local look='ls /sys/class/net; cat /etc/habanalabs/gaudinet.json' expected
  run_container -e HABANA_VISIBLE_DEVICES=0 -- sh -c "$look"
  expected=$output
  assert_equal "$(grep -c '^hl0p' <<<"$expected")" 3
  wait_for_free_ports
  run_hooked runc --jq "$(hook_at prestart)" -e HABANA_VISIBLE_DEVICES=0 -- sh -c "$look"
  assert_output "$expected"
  refute_contains "$stderr" port
}

@test "broken settings are reported even if the container then gets nothing" {
  write_settings <<<$'[gaudi]\ndefault_request = "all"\n[shm]\nsize = 8g'
  run_hooked runc --jq "$(hook_at prestart)" -- echo started
  assert_output started
  assert_equal "$(count_of config.toml:4 "$stderr")" 1
}

@test "the limit on locked memory is raised as far as the hook may, unless the spec has one" {
  make_bundle --jq "$(hook_at createRuntime)" -e HABANA_VISIBLE_DEVICES=1 -- sh -c 'ulimit -l; ulimit -H -l'
  run --separate-stderr in_sandbox prlimit --memlock=65536: runc run --bundle "$BUNDLE" "$ID" </dev/null
  assert_output "${lines[1]}" "${lines[1]}"
  [[ ${lines[0]} != 64 ]]
  run_hooked runc --jq '.process.rlimits += [{type: "RLIMIT_MEMLOCK", soft: 65536, hard: 65536}]' \
    -e HABANA_VISIBLE_DEVICES=1 -- sh -c 'ulimit -l'
  assert_output 64
}

@test "it is raised also when the hook's own limit is higher than the container's" {
  make_bundle --jq '.hooks.createRuntime = [{path: "/bin/bash", args: ["bash", "-c", "ulimit -Sl hard; exec '"$HOOK"' createRuntime"]}]' \
    -e HABANA_VISIBLE_DEVICES=1 -- sh -c 'ulimit -l; ulimit -H -l'
  run --separate-stderr in_sandbox prlimit --memlock=65536: runc run --bundle "$BUNDLE" "$ID" </dev/null
  assert_output "${lines[1]}" "${lines[1]}"
  [[ ${lines[0]} != 64 ]]
}

@test "the hook's tmpfs gets the container's SELinux label, which a kernel without SELinux ignores" {
  local label=system_u:object_r:container_file_t:s0:c1,c2
  make_bundle -e NVIDIA_VISIBLE_DEVICES=1 -- sleep 3600
  in_sandbox runc create --bundle "$BUNDLE" "$ID" </dev/null >/dev/null 2>&1 3>&-
  jq --arg name $label '.linux.mountLabel = $name' "$BUNDLE.original" >"$BUNDLE/config.json"
  in_sandbox runc state "$ID" | in_sandbox strace -f -qq -s 99 -o "$BUNDLE/calls" -e trace=fsconfig "$HOOK" createRuntime
  assert_contains "$(<"$BUNDLE/calls")" "\"context\", \"$label\""
  in_sandbox runc exec "$ID" nvidia-smi
}

@test "a group that the container would need is named, because a hook cannot add it" {
  make_bundle --jq '.linux.namespaces += [{type: "user"}] | .linux.uidMappings = [{containerID: 0, hostID: 100000, size: 9}]
    | .linux.gidMappings = .linux.uidMappings + [{containerID: 50, hostID: 109, size: 1}]' \
    --jq "$(hook_at createRuntime)" -e AMD_VISIBLE_DEVICES=0 -- true
  chown -hR 100000:100000 "$BUNDLE/rootfs"
  run in_sandbox runc run --bundle "$BUNDLE" "$ID" </dev/null
  assert_contains "$output" "cannot give the container the group 50, which owns /dev/"
}

@test "/dev/shm grows last, so a refused container leaves it as it was" {
  make_bundle -e NVIDIA_VISIBLE_DEVICES=1 -- sleep 3600
  mkfifo "$BUNDLE/fifo" && mv "$BUNDLE/fifo" "$BUNDLE/rootfs/etc/ld.so.cache"
  in_sandbox runc create --bundle "$BUNDLE" "$ID" </dev/null >/dev/null 2>&1 3>&-
  run in_sandbox sh -c 'runc state "$0" | "$1" createRuntime' "$ID" "$HOOK"
  assert_failure
  assert_contains "$(in_sandbox runc exec "$ID" df -k /dev/shm)" " 65536 "
}

@test "precreate passes on a network file of any size and any bytes" {
  { head -c 300000 /dev/zero | tr '\0' x && printf '\xe9\n'; } | write_in_sandbox /etc/habanalabs/gaudinet.json
  make_bundle -e HABANA_VISIBLE_DEVICES=0 -- md5sum /etc/habanalabs/gaudinet.json
  in_sandbox "$HOOK" precreate <"$BUNDLE.original" >"$BUNDLE/config.json"
  run --separate-stderr in_sandbox runc run --bundle "$BUNDLE" "$ID" </dev/null
  assert_output "$(in_sandbox md5sum /etc/habanalabs/gaudinet.json)"
  in_sandbox rm /etc/habanalabs/gaudinet.json
}
