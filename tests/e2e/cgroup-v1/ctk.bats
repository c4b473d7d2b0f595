#!/usr/bin/env bats
# accel-ctk inside a job whose device cgroup denies a card.
# shellcheck disable=SC2016 # Quoted scripts are for the sandbox's shell.

load ../../rig/helpers

setup_file() {
  start_sandbox --host gaudi2-8 --cgroup v1
  in_sandbox sh -ec 'cd /sys/fs/cgroup/devices; mkdir job; echo "c 261:3 rwm" >job/devices.deny'
}
teardown_file() { stop_sandbox; }

in_job() { in_sandbox sh -c 'echo $$ >/sys/fs/cgroup/devices/job/cgroup.procs; exec "$@"' - "$@"; }

@test "doctor names the denied node" {
  assert_contains "$(in_job accel-ctk doctor)" "cgroup denies /dev/accel/accel3"
  refute_prints "cgroup denies" in_sandbox accel-ctk doctor
}

@test "a snapshot marks the denied node" {
  assert_equal "$(in_job accel-ctk snapshot | jq -r '.entries[] | select(.note).node')" /dev/accel/accel3
}
