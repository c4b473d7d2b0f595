# free:N gives devices that nobody holds, and they come back however their holder ends.
# shellcheck disable=SC2016,SC2154

load sharing

teardown() { stop_sandbox; }

@test "it skips held GPUs, keeps to one switch, and names the holders when too few are left" {
  start_sandbox --host h100-8-rdma
  start_container -e NVIDIA_VISIBLE_DEVICES=0
  local first=$ID
  assert_gets 1 NVIDIA_VISIBLE_DEVICES=free:1
  assert_gets 4,5,6,7 'NVIDIA_VISIBLE_DEVICES=Free: 4'
  start_container -e NVIDIA_VISIBLE_DEVICES=free:2
  run exec_as_engine sh -c 'echo $NVIDIA_VISIBLE_DEVICES /dev/nvidia[0-9]'
  assert_output "2,3 /dev/nvidia0 /dev/nvidia1"
  local second=$ID
  make_bundle -e NVIDIA_VISIBLE_DEVICES=free:6 -- true
  assert_refused "only 5" "0: held by $first" "2,3: held by $second"
  for request in free free:0 free:x free:1,2 0,free:1; do
    make_bundle -e NVIDIA_VISIBLE_DEVICES=$request -- true
    assert_refused "write free:N alone"
  done
}

@test "Gaudi cards come in Intel's pairs and fours of modules" {
  start_sandbox --host gaudi2-8
  start_container -e HABANA_VISIBLE_MODULES=1
  for expected in 1:0 2:2,3 4:4,5,6,7; do
    run_container -e HABANA_VISIBLE_DEVICES=free:"${expected%:*}" -- sh -c 'echo $HABANA_VISIBLE_MODULES'
    assert_output "${expected#*:}"
  done
}

@test "partitions come from one GPU, and MIG slices only where there is no whole GPU" {
  start_sandbox --host mi300x-cpx
  start_container -e AMD_VISIBLE_DEVICES=0-5
  assert_gets 6,7 AMD_VISIBLE_DEVICES=free:2
  assert_gets 8,9,10,11,12,13,14,15 AMD_VISIBLE_DEVICES=free:8
  stop_sandbox
  start_sandbox --host h100-mig
  run_container -e NVIDIA_VISIBLE_DEVICES=free:1 -- sh -c 'echo $NVIDIA_VISIBLE_DEVICES'
  [[ $output == [1-7] ]]
}

@test "a device that a host process computes on is not free, for each vendor" {
  start_sandbox --host mixed
  change_host '{"file": "/run/rig/nvml", "append": true, "lines": ["process GPU-6513270e-269e-0d37-f2a7-4de452e6b438 4242"]}' \
    '{"file": "/sys/class/kfd/kfd/proc/77/queues/0/gpuid", "lines": ["20111"]}' '{"node": "/dev/accel/accel0", "major": 1, "minor": 7}'
  start_daemon user sh -c 'exec sleep 3600 </dev/accel/accel0'
  for vendor in NVIDIA AMD HABANA; do
    assert_gets 1 ${vendor}_VISIBLE_DEVICES=free:1
    make_bundle -e ${vendor}_VISIBLE_DEVICES=free:2 -- true
    assert_refused "0: used by process"
  done
}

@test "of 16 that ask for one of 8 at once, exactly 8 start, each with its own" {
  start_sandbox --host mi210-8
  make_bundle -e AMD_VISIBLE_DEVICES=free:1 -- sleep 3600
  run in_sandbox bash -c 'for n in {1..16}; do mkdir "/run/b$n"; jq ".root.path = \"$0/rootfs\"" "$0/config.json" >"/run/b$n/config.json"; done
    for n in {1..16}; do (accel-container-runtime run --detach --bundle "/run/b$n" "c$n" &>/dev/null && echo started) & done; wait' "$BUNDLE" </dev/null 3>&-
  assert_equal "${#lines[@]} $(held)" "8 0 1 2 3 4 5 6 7"
}

@test "devices come back after an exit or a kill with no delete, a failed create, and a killed runtime" {
  start_sandbox --host mi210-8
  local all=(-e AMD_VISIBLE_DEVICES=free:8)
  start_container "${all[@]}"
  holds 0,1,2,3,4,5,6,7
  in_sandbox kill -9 "$(runtime state "$ID" | jq .pid)"
  wait_until 10 holds ""
  run_container "${all[@]}" -- true
  assert_success
  run_container "${all[@]}" -- no-such-program
  assert_contains "$stderr" no-such-program

  make_bundle "${all[@]}" -- true
  for n in {1..25}; do
    in_sandbox timeout --signal KILL "0.0$(printf %02d $((1 + RANDOM % 90)))" accel-container-runtime run --bundle "$BUNDLE" "killed-$n" </dev/null &>/dev/null 3>&- || true
    # An engine would end a container that is created and never started.
    in_sandbox runc kill "killed-$n" KILL &>/dev/null || true
  done
  wait_until 10 holds ""
  assert_gets 0,1,2,3,4,5,6,7 AMD_VISIBLE_DEVICES=free:8
}

@test "the hook alone holds devices too, and gives the same ones when it runs twice" {
  start_sandbox --host mi210-8
  make_bundle -e AMD_VISIBLE_DEVICES=free:2 "${HOOK_ALONE[@]}" --jq '.hooks.createRuntime = .hooks.prestart' -- sleep 3600
  in_sandbox runc run --detach --bundle "$BUNDLE" "$ID" </dev/null &>/dev/null 3>&-
  assert_equal "$(held) $(in_sandbox runc exec "$ID" sh -c 'ls /dev/dri | grep -c render')" "0,1 2"
  local holder=$ID
  assert_gets 2,3 AMD_VISIBLE_DEVICES=free:2
  in_sandbox runc delete --force "$holder"
  holds ""
}

@test "a second create with the id of a running container leaves that one's record alone" {
  start_sandbox --host mi210-8
  start_container -e AMD_VISIBLE_DEVICES=5
  local id=$ID
  make_bundle -e AMD_VISIBLE_DEVICES=free:1 -- true
  run runtime create --bundle "$BUNDLE" "$id" </dev/null
  assert_failure
  holds 5
}

@test "a pod never goes beyond its allocation" {
  start_sandbox --host mi210-8
  for policy in allocations warn; do
    write_settings <<<"kubernetes.policy = \"$policy\""
    assert_gets void AMD_VISIBLE_DEVICES=free:1 --jq '.annotations = {"io.kubernetes.cri.container-type": "container"}'
    assert_contains "$stderr" "narrowed to the container's allocation"
  done
}

@test "a corrupt record, a full /run and a held lock block only what depends on the records" {
  start_sandbox --host mi210-8
  in_sandbox sh -c "mkdir $RECORDS; mount -t tmpfs -o size=64k,mode=755 tmpfs $RECORDS"
  start_container -e AMD_VISIBLE_DEVICES=0
  local running=$ID
  in_sandbox sh -c "for record in $RECORDS/*.json; do echo '{\"devices\": [[' >\$record; done; cat /dev/zero >$RECORDS/filler || true"
  start_daemon locker flock "$RECORDS/lock" sleep 3600
  assert_gets 1 AMD_VISIBLE_DEVICES=1
  in_sandbox accel-ctk ps
  runtime state "$running"
  runtime kill "$running" KILL
  runtime delete --force "$running"
  in_sandbox sh -c "rm -f $RECORDS/lock; cat /dev/zero >>$RECORDS/filler || true"
  make_bundle -e AMD_VISIBLE_DEVICES=free:1 -- true
  assert_refused "No space left"
}

@test "a user can read the records, but neither write one nor take the lock" {
  start_sandbox --host mi210-8
  start_container -e AMD_VISIBLE_DEVICES=3
  run in_sandbox setpriv --reuid 1000 --regid 1000 --clear-groups sh -c "accel-ctk ps | grep -c 'AMD 3'
    for file in $RECORDS/*.json $RECORDS/new.json $RECORDS/holders/new; do (: >>\$file) 2>/dev/null && echo wrote; done
    (exec <$RECORDS/lock) 2>/dev/null && echo opened; true"
  assert_output 1
}

@test "a container that was never started holds nothing once its engine has deleted the bundle" {
  local low
  holders() { in_sandbox accel-ctk ps --json | jq --arg id "$ID" '[.containers[] | select(.id == $id)] | length'; }
  start_sandbox --host mixed
  for low in runc $(in_sandbox sh -c '[ ! -d /sys/fs/cgroup/devices ] || echo crun'); do
    write_settings <<<"runtimes = [\"$low\"]"
    make_bundle -e AMD_VISIBLE_DEVICES=free:2 -- true
    runtime create --bundle "$BUNDLE" "$ID" </dev/null &>/dev/null 3>&-
    assert_equal "$low $(holders)" "$low 1"
    mv "$BUNDLE" "$BUNDLE.gone"
    assert_equal "$low $(holders)" "$low 0"
  done
}
