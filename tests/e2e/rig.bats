# The rig itself: the other tests prove nothing unless it isolates and simulates as it claims.
# shellcheck disable=SC2016

# bats file_tags=cgroups

load ../rig/helpers

setup_file() { start_sandbox --host h100-mig; }
teardown_file() { stop_sandbox; }
teardown() { stop_sandbox; }

@test "under plain runc a container has no device, no NUMA calls and a 64 MiB /dev/shm" {
  make_bundle -- sh -c 'probe open /dev/nvidia0; probe mknod 195:0; probe mempolicy; probe shm 256; kill -l $?'
  run --separate-stderr in_sandbox runc run --bundle "$BUNDLE" "$ID"
  assert_output "/dev/nvidia0 ENOENT" "195:0 EPERM" "get_mempolicy EPERM" BUS
}

@test "the sandbox has the cgroup version that was asked for" {
  local expected=tmpfs
  if [[ ${RIG_CGROUP-} == v2 || -e /sys/fs/cgroup/cgroup.controllers ]]; then expected=cgroup2fs; fi
  assert_equal "$(in_sandbox stat -f -c %T /sys/fs/cgroup)" "$expected"
}

@test "a sandbox passes on stdin and the exit status, and leaves no file or cgroup behind" {
  run "$RIG_DIR/sandbox" --host none -- sh -c 'cat; touch /etc/accel-rig-test; sleep 600 & exit 7' <<<hello
  assert_equal "$status $output" "7 hello"
  [[ ! -e /etc/accel-rig-test ]]

  start_sandbox --host none
  start_daemon sleeper sleep 600
  stop_sandbox
  mapfile -t cgroups <"$SANDBOX/cgroups"
  ((${#cgroups[@]} > 0))
  for cgroup in "${cgroups[@]}"; do [[ ! -e $cgroup ]]; done
}

@test "a host file cannot write to the machine" {
  local file=$BATS_TEST_TMPDIR/host.json
  jq -n --arg dir "$BATS_TEST_TMPDIR" \
    '{format: 1, entries: [{link: "/opt/out", target: $dir}, {file: "/opt/out/written"}]}' >"$file"
  run in_sandbox "$RIG_DIR/simulate-host" --add "$file"
  assert_failure
  assert_contains "$output" "not in the sandbox's private filesystems"
  [[ ! -e $BATS_TEST_TMPDIR/written ]]
}

@test "a user namespace can mount /proc and /sys although parts of both are simulated" {
  in_sandbox setpriv --reuid 1000 --regid 1000 --clear-groups unshare --map-root-user --mount --pid --net --fork \
    sh -c 'mount -t proc proc /proc && mount -t sysfs sysfs /sys'
}

@test "the stand-in NVML answers from the host's data and records who loaded it" {
  run in_sandbox /usr/bin/python3 - <<'PYTHON'
from ctypes import CDLL, byref, c_uint, c_void_p

nvml, gpu, mig, minor, instance = CDLL("libnvidia-ml.so.1"), c_void_p(), c_void_p(), c_uint(), c_uint()
print(nvml.nvmlInit_v2(), nvml.nvmlDeviceGetHandleByIndex_v2(0, byref(gpu)))
print(nvml.nvmlDeviceGetMinorNumber(gpu, byref(minor)), minor.value)
print(nvml.nvmlDeviceGetMigDeviceHandleByIndex(gpu, 2, byref(mig)))
print(nvml.nvmlDeviceGetGpuInstanceId(mig, byref(instance)), instance.value)
print(nvml.nvmlDeviceGetMigDeviceHandleByIndex(gpu, 3, byref(mig)))
PYTHON
  assert_output "0 0" "0 2" 0 "0 9" 6
  assert_contains "$(in_sandbox cat /run/rig/nvml-loads)" python3
}
