# accel-ctk doctor --run. No driver is behind a simulated node, so one that must open gets the numbers of /dev/zero.
# bats file_tags=cgroups
# shellcheck disable=SC2016,SC2154

load vendor-helpers

setup_file() { ((EUID != 0)) || make_image --prepare; }
setup() { start_sandbox --host mixed; }
teardown() { stop_sandbox; }

trial() {
  run --separate-stderr in_sandbox accel-ctk doctor --run --json "$@"
  output=$(jq -r '.findings[] | select(.check == "run") | "\(.status) \(.message)"' <<<"$output")
}

@test "each vendor's steps are reported, with no image, and nothing is left" {
  change_host '{"node": "/dev/kfd", "major": 1, "minor": 5}'
  trial
  assert_failure
  assert_contains "$output" "ok Gaudi: a container started" "ok AMD: opened /dev/kfd" "ok NVIDIA: cuInit succeeded" \
    "fault NVIDIA: cannot open /dev/nvidia[0-1]" "No such device or address" "warning AMD: hsa_init was not called"
  assert_contains "$(grep '^ok NVIDIA: loaded' <<<"$output")" libcuda.so.1 libGLX_nvidia.so.0
  assert_prints_nothing in_sandbox runc list --quiet
  refute_prints /var/tmp in_sandbox cat /proc/mounts
  assert_absent '/run/accel-container-runtime/*.json'
}

@test "only Gaudi's control nodes are opened" {
  trial
  assert_equal "$(grep 'Gaudi: cannot open' <<<"$output")" "fault Gaudi: cannot open /dev/accel/accel_controlD[0-1]: No such device or address"
}

@test "an image as old as RHEL 7 is tried with its own libraries, and stays unchanged" {
  local image=$BATS_TEST_TMPDIR/a:b,c before
  make_image rhel "$image"
  echo 'int hsa_init() { return 4104; }' | cc -xc -shared -nostdlib -o "$image/usr/lib64/libhsa-runtime64.so.1" -
  before=$(find "$image" -printf '%p %T@\n')
  trial --rootfs "$image"
  assert_contains "$output" "ok NVIDIA: cuInit succeeded" "fault AMD: hsa_init failed: returned 4104"
  assert_equal "$(find "$image" -printf '%p %T@\n')" "$before"
}

@test "a library that crashes, an image without glibc and a caller who is not root are each reported" {
  in_sandbox sh -c 'echo "__attribute__((constructor)) void f() { *(volatile int*)0 = 0; }" |
    cc -xc -shared -nostdlib -Wl,-soname,libnvcuvid.so.1 -o /usr/lib/x86_64-linux-gnu/libnvcuvid.so.580.95.05 -'
  trial
  assert_contains "$output" "cannot load libnvcuvid.so.1" "it crashed" "cuInit succeeded"
  make_image musl "$BATS_TEST_TMPDIR/musl"
  trial --rootfs "$BATS_TEST_TMPDIR/musl"
  assert_contains "$output" "fault NVIDIA: no container started"
  run in_sandbox setpriv --reuid 1000 accel-ctk doctor --run
  assert_failure
  assert_contains "$output" "needs root"
}

@test "NVSwitches without the fabric manager are a fault" {
  change_host '{"node": "/dev/nvidia-nvswitch0", "major": 505, "minor": 0}'
  assert_contains "$(in_sandbox accel-ctk doctor | grep daemons)" ok
  change_host '{"remove": "/run/nvidia-fabricmanager"}'
  assert_contains "$(in_sandbox accel-ctk doctor | grep daemons)" fault "error 802"
}
