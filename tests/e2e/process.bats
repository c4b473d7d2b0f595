# Capabilities, system calls and limits, for the first process and for exec.
# shellcheck disable=SC2016

# bats file_tags=cgroups

load helpers

setup_file() { start_sandbox --host mixed; }
teardown_file() { stop_sandbox; }
teardown() { remove_settings; }

# Prints the capability sets that hold CAP_SYS_NICE, which is bit 23.
NICE_SETS='echo $(grep ^Cap /proc/self/status | while read -r set mask; do [ $((0x$mask >> 23 & 1)) = 0 ] || echo "${set%:}"; done)'
ALL_THREE="$NICE_SETS; probe mempolicy; ulimit -l"

# Lowers the soft limit that the container would inherit, so that raising it shows.
runtime() { in_sandbox prlimit --memlock=4096: accel-container-runtime "$@"; }

# The most that the runtime can give: no limit where it may raise the hard one, and otherwise that.
memlock_ceiling() { in_sandbox bash -c 'ulimit -Hl unlimited 2>/dev/null; ulimit -Hl'; }

@test "Gaudi gets CAP_SYS_NICE as --cap-add gives it, the NUMA calls and a raised memlock" {
  run_container -e HABANA_VISIBLE_DEVICES=0 -- sh -c "$ALL_THREE"
  assert_output "CapPrm CapEff CapBnd" "get_mempolicy OK" "$(memlock_ceiling)"
}

@test "NVIDIA and AMD get the NUMA calls and the memlock, and no capability" {
  for variable in {NVIDIA,AMD}_VISIBLE_DEVICES; do
    run_container -e "$variable=0" -- sh -c "$ALL_THREE"
    assert_output "" "get_mempolicy OK" "$(memlock_ceiling)"
  done
}

@test "an ordinary user gets the capability in the bounding set only" {
  run_container -e HABANA_VISIBLE_DEVICES=0 --user 1000 -- sh -c "$NICE_SETS"
  assert_output CapBnd
}

@test "without a device a container gets none of the three" {
  for variable in UNRELATED=1 {HABANA,NVIDIA}_VISIBLE_DEVICES=none; do
    run_container -e "$variable" -- sh -c "$ALL_THREE"
    assert_output "" "get_mempolicy EPERM" 4
  done
}

@test "a container that was hardened on purpose gets its device and none of the three" {
  for capabilities in '{}' '{bounding: ["CAP_NET_BIND_SERVICE"]}'; do
    run_container -e HABANA_VISIBLE_DEVICES=0 --jq ".process.capabilities = $capabilities" -- \
      sh -c "$ALL_THREE; probe open /dev/accel/accel0"
    assert_output "" "get_mempolicy EPERM" 4 "/dev/accel/accel0 ENXIO"
  done
}

@test "each of the three has an off switch" {
  write_settings <<<$'[process]\nnuma_syscalls = false\nraise_memlock = false\n[gaudi]\ncapabilities = []'
  run_container -e HABANA_VISIBLE_DEVICES=0 -- sh -c "$ALL_THREE"
  assert_output "" "get_mempolicy EPERM" 4
}

@test "a seccomp rule that names a NUMA call, and a memlock that was set, are respected" {
  run_container -e AMD_VISIBLE_DEVICES=0 \
    --jq '.linux.seccomp.syscalls += [{names: ["get_mempolicy"], action: "SCMP_ACT_ERRNO", errnoRet: 38}]' \
    --jq '.process.rlimits = [{type: "RLIMIT_MEMLOCK", soft: 8192, hard: 8192}]' -- sh -c 'probe mempolicy; ulimit -l'
  assert_output "get_mempolicy ENOSYS" 8
}

@test "a container with no seccomp filter is not given one" {
  run_container -e AMD_VISIBLE_DEVICES=0 --jq 'del(.linux.seccomp)' -- probe mempolicy
  assert_output "get_mempolicy OK"
  assert_equal "$(spec .linux.seccomp)" null
}

@test "exec gets the variables, capabilities, limits, devices and driver of the first process" {
  start_container -e HABANA_VISIBLE_DEVICES=1 -e NVIDIA_VISIBLE_DEVICES=0
  run --separate-stderr exec_as_engine sh -c "$ALL_THREE"'; echo "$HABANA_VISIBLE_MODULES"; probe open /dev/accel/accel1; nvidia-smi'
  assert_output "CapPrm CapEff CapBnd" "get_mempolicy OK" "$(memlock_ceiling)" 4 "/dev/accel/accel1 ENXIO" "nvidia-smi 580.95.05"
}

@test "exec as another user opens the devices" {
  start_container -e AMD_VISIBLE_DEVICES=0
  run runtime exec --user 1234:1234 "$ID" probe open /dev/kfd /dev/dri/renderD129
  assert_output /dev/{kfd,dri/renderD129}" ENXIO"
}

@test "exec replays the plan that was saved, whatever its own variables and today's settings say" {
  start_container -e HABANA_VISIBLE_DEVICES=1
  sed -i s/HABANA_VISIBLE_DEVICES=1/HABANA_VISIBLE_DEVICES=all/ "$BUNDLE.original"
  write_settings <<<$'[gaudi]\ncapabilities = []'
  run --separate-stderr exec_as_engine sh -c "$NICE_SETS; probe mknod 261:0"
  assert_output "CapPrm CapEff CapBnd" "261:0 EPERM"
}

@test "exec into a container that asked for nothing gains nothing by asking" {
  start_container
  jq '.process.env += ["HABANA_VISIBLE_DEVICES=all"]' "$BUNDLE/config.json" >"$BUNDLE.original"
  run --separate-stderr exec_as_engine sh -c "$NICE_SETS; probe mknod 261:0"
  assert_output "" "261:0 EPERM"
}
