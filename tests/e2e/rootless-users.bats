# Users without root hold devices too. Their records are untrusted input.
# shellcheck disable=SC2016,SC2154

load sharing

USERS_RECORDS=/dev/shm/accel-container-runtime

setup() { start_sandbox --host mixed; }
teardown() { stop_sandbox; }

@test "two users and root each get a GPU of their own, and everyone sees who has which" {
  start_rootless 1000 -e NVIDIA_VISIBLE_DEVICES=free:1
  assert_success
  local first=$ID
  start_rootless 1001 -e NVIDIA_VISIBLE_DEVICES=0
  assert_failure
  assert_contains "$output" "held by $first"
  assert_gets 1 NVIDIA_VISIBLE_DEVICES=free:1
  start_rootless 1001 -e NVIDIA_VISIBLE_DEVICES=free:1
  assert_success
  holds "0 1"
  assert_prints 2 jq '[.containers[].user] | unique | length' < <(as_user 1002 accel-ctk ps --json)
  as_user 1000 accel-container-runtime delete --force "$first"
  holds 1
}

@test "a user's record refuses root's named request only under the exclusive policy, and only while it runs" {
  start_rootless 1000 -e NVIDIA_VISIBLE_DEVICES=free:1
  local holder=$ID
  assert_gets 0 NVIDIA_VISIBLE_DEVICES=0
  write_settings <<<'sharing.policy = "exclusive"'
  make_bundle -e NVIDIA_VISIBLE_DEVICES=0 -- true
  assert_refused "held by $holder"
  as_user 1000 runc kill "$holder" KILL
  wait_until 60 holds ""
  assert_gets 0 NVIDIA_VISIBLE_DEVICES=0
}

@test "a record counts only for a device that its user can open, and only with a process of that user" {
  start_rootless 1000 -e NVIDIA_VISIBLE_DEVICES=free:1
  holds 0
  in_sandbox chmod 600 /dev/nvidia1
  holds ""
  assert_gets 0 NVIDIA_VISIBLE_DEVICES=free:1
  in_sandbox sh -c "chmod 666 /dev/nvidia1; chown 1001 $USERS_RECORDS/*"
  holds ""
}

@test "nothing that a user puts among the records stalls or stops root's start" {
  as_user 1000 bash -ec 'mkdir "$0"; cd "$0"; mkfifo 1000-fifo.json; ln -s /dev/zero 1000-link.json; mkdir 1000-directory.json
    truncate -s 1T 1000-huge.json; printf "%9000s" | tr " " "[" >1000-deep.json; echo "{\"version\": 1, \"devices\": 3}" >1000-odd.json
    touch 1000-{1..5000}.json; flock . sleep 3600 </dev/null &>/dev/null &' $USERS_RECORDS 3>&-
  write_settings <<<'sharing.policy = "exclusive"'
  assert_gets 0,1 NVIDIA_VISIBLE_DEVICES=free:2
  holds ""
  as_user 1000 sh -ec 'rm -r "$0"; ln -s /etc "$0"' $USERS_RECORDS
  assert_gets 0,1 NVIDIA_VISIBLE_DEVICES=free:2
}

@test "max_devices_per_user counts all of a user's containers, and nobody else's" {
  write_settings <<<'nvidia.max_devices_per_user = 1'
  start_rootless 1000 -e NVIDIA_VISIBLE_DEVICES=0
  assert_success
  start_rootless 1000 -e NVIDIA_VISIBLE_DEVICES=1
  assert_failure
  assert_contains "$output" "2 NVIDIA devices in all" max_devices_per_user
  start_rootless 1001 -e NVIDIA_VISIBLE_DEVICES=1
  assert_success
  assert_gets 0,1 NVIDIA_VISIBLE_DEVICES=0,1
}

@test "a rootless container starts without its card's scale-out ports, and is told so" {
  stop_sandbox
  start_sandbox --host gaudi2-8-ports
  in_sandbox sh -c 'chmod 666 /dev/accel/* /dev/infiniband/*'
  start_rootless 1000 -e HABANA_VISIBLE_DEVICES=3
  assert_success
  assert_contains "$(in_sandbox accel-ctk inspect "$ID")" "a rootless container cannot be given scale-out ports"
}
