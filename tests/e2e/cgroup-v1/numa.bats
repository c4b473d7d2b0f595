# ACCEL_NUMA, which needs the cpuset controller. On the simulated host, odd CPUs are near GPUs 4 to 7.
# shellcheck disable=SC2016,SC2154

load ../vendor-helpers

setup_file() { start_sandbox --host h100-8-rdma; }
teardown_file() { stop_sandbox; }
setup() { (($(nproc) > 1)) || skip "needs two processors"; }
teardown() { remove_settings; }

CPUS=(awk '/Cpus_allowed_list/ { print $2 }' /proc/self/status)

assert_odd_cpus() { [[ $output =~ ^[1357](,[1357])*$ ]] || fail_with_output "expected odd CPUs"; }

@test "local gives the devices' CPUs and no memory limit, through an update, until the bundle asks no more" {
  start_container -e NVIDIA_VISIBLE_DEVICES=4 -e ACCEL_NUMA=local
  echo '{"memory": {"limit": 1073741824}, "cpu": {"cpus": ""}}' | runtime update --resources - "$ID"
  run runtime exec "$ID" "${CPUS[@]}" </dev/null
  assert_odd_cpus
  assert_equal "$(spec .linux.resources.cpu.mems)" null
  assert_contains "$(in_sandbox accel-ctk explain --bundle "$BUNDLE")" "ACCEL_NUMA=local: NUMA node 1"
  runtime delete --force "$ID"
  sed -i s/ACCEL_NUMA=local/ACCEL_NUMA=none/ "$BUNDLE/config.json"
  create_as_engine
  assert_equal "$(spec .linux.resources.cpu.cpus)" null
}

@test "the engine's own CPUs are never replaced, and a setting changes the default" {
  run_container -e NVIDIA_VISIBLE_DEVICES=4 -e ACCEL_NUMA=local --jq '.linux.resources.cpu.cpus = "0"' -- "${CPUS[@]}"
  assert_output 0
  assert_contains "$stderr" "has chosen CPUs 0"
  write_settings <<<'numa.default_request = "local"'
  run_container -e NVIDIA_VISIBLE_DEVICES=4 -- "${CPUS[@]}"
  assert_odd_cpus
}

@test "a parent cgroup's CPUs are never widened" {
  in_sandbox sh -c 'cd /sys/fs/cgroup/cpuset; mkdir job; echo 0 >job/cpuset.cpus; cat cpuset.mems >job/cpuset.mems'
  run_container -e NVIDIA_VISIBLE_DEVICES=4 -e ACCEL_NUMA=local --jq '.linux.cgroupsPath = "/job/step"' -- "${CPUS[@]}"
  assert_output 0
  assert_contains "$stderr" "parent cgroup has none"
}

@test "accel-ctk exec passes them on to Apptainer" {
  run in_sandbox env NVIDIA_VISIBLE_DEVICES=4 ACCEL_NUMA=local sh -c 'accel-ctk exec -- "$@" 2>/dev/null' - "${CPUS[@]}"
  assert_odd_cpus
}
