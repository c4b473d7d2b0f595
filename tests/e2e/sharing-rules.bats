# The administrator's rules for a server without a scheduler.
# shellcheck disable=SC2016,SC2154

load sharing

setup() { start_sandbox --host mixed; }
teardown() { stop_sandbox; }

@test "a held device is shared by default, and a warning or a refusal by the setting" {
  start_container -e AMD_VISIBLE_DEVICES=0
  local holder=$ID
  assert_gets 0 AMD_VISIBLE_DEVICES=0
  assert_no_warning
  write_settings <<<'sharing.policy = "warn"'
  assert_gets 0 AMD_VISIBLE_DEVICES=0
  assert_contains "$stderr" "AMD device 0 is held by $holder"
  write_settings <<<'sharing.policy = "exclusive"'
  assert_gets 1 AMD_VISIBLE_DEVICES=1
  for request in 0 all; do
    make_bundle -e AMD_VISIBLE_DEVICES=$request -- true
    assert_refused "held by $holder" sharing.policy
  done
  make_bundle -e AMD_VISIBLE_DEVICES=0 "${HOOK_ALONE[@]}" -- true
  run in_sandbox runc run --bundle "$BUNDLE" "$ID" </dev/null
  assert_failure
  assert_contains "$output" "held by $holder"
}

@test "a Gaudi card that two containers name warns even when shared, but all does not" {
  start_container -e HABANA_VISIBLE_DEVICES=all
  assert_gets 0 HABANA_VISIBLE_DEVICES=0
  assert_no_warning
  start_container -e HABANA_VISIBLE_DEVICES=0
  assert_gets all HABANA_VISIBLE_DEVICES=all
  assert_no_warning
  assert_gets 0 HABANA_VISIBLE_DEVICES=0
  assert_contains "$stderr" "one process at a time"
}

@test "a monitor holds nothing, and needs CAP_SYS_ADMIN to get past a rule" {
  start_container -e AMD_VISIBLE_DEVICES=all -e ACCEL_MONITOR=yes
  holds ""
  write_settings <<<$'sharing.policy = "exclusive"\namd.max_devices = 1'
  start_container -e AMD_VISIBLE_DEVICES=free:1
  make_bundle -e AMD_VISIBLE_DEVICES=0 -e ACCEL_MONITOR=yes -- true
  assert_refused "is held by"
  assert_gets all AMD_VISIBLE_DEVICES=all -e ACCEL_MONITOR=yes "${ADMINISTRATOR[@]}"
  make_bundle -e AMD_VISIBLE_DEVICES=1 -e ACCEL_MONITOR=perhaps -- true
  assert_refused "is not yes or no"
}

@test "max_devices refuses an image's own all, but not a CDI file, a pod or a Slurm job" {
  write_settings <<<$'amd.max_devices = 1\nkubernetes.policy = "warn"'
  make_bundle -e AMD_VISIBLE_DEVICES=all -- true
  assert_refused "asks for 2 AMD devices" amd.max_devices
  in_sandbox accel-ctk cdi generate
  assert_gets all AMD_VISIBLE_DEVICES=all --jq '.annotations = {"io.kubernetes.cri.container-type": "container"}'
  in_sandbox env SLURM_JOB_ID=1 accel-ctk exec -- true
}

@test "an excluded device keeps its index, is skipped by all and free, and is named by list and a refusal" {
  write_settings <<<$'nvidia.exclude = ["gpu-6513270E-269e-0d37-f2a7-4de452e6b438"]\ngaudi.exclude = ["19:00.0", "0000:ff:00.0"]'
  assert_nodes '^nvidia[0-9]' nvidia0 -e NVIDIA_VISIBLE_DEVICES=all
  assert_gets 1 HABANA_VISIBLE_DEVICES=free:1
  make_bundle -e NVIDIA_VISIBLE_DEVICES=0 -- true
  assert_refused nvidia.exclude
  assert_equal "$(in_sandbox accel-ctk list | grep -c '^  0 .*(excluded)')" 2
  assert_contains "$(in_sandbox accel-ctk doctor)" "gaudi.exclude names 0000:ff:00.0"
  write_settings <<<'nvidia.exclude = ["0"]'
  assert_refused "not its index"
}

@test "/dev/shm can follow the container's share of the devices" {
  write_settings <<<$'[shm]\nsize = "1g"\nscale_by_devices = true'
  assert_shm_mib 512 -e AMD_VISIBLE_DEVICES=0
  assert_shm_mib 1024 -e AMD_VISIBLE_DEVICES=all
  assert_shm_mib 700 -e AMD_VISIBLE_DEVICES=0 -e ACCEL_SHM_SIZE=700m
}

@test "a library's own variable with a host's index gets a warning" {
  for pair in NVIDIA:CUDA AMD:HIP AMD:ROCR; do
    run_container -e "${pair%:*}_VISIBLE_DEVICES=1" -e "${pair#*:}_VISIBLE_DEVICES=1" -- true
    assert_contains "$stderr" "${pair#*:}_VISIBLE_DEVICES=1 names a device that the container does not have"
  done
  run_container -e NVIDIA_VISIBLE_DEVICES=1 -e CUDA_VISIBLE_DEVICES=0,-1 -- true
  assert_no_warning
}

@test "each grant and refusal is one line in the system log, and a stuck log delays nothing" {
  start_daemon log python3 -uc 'import socket, time
log = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM); log.bind("/dev/log")
for _ in 1, 2, 3: print(log.recv(9999).decode())
filler = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM); filler.setblocking(False)
try:
    while True: filler.sendto(b"x", "/dev/log")
except BlockingIOError: print("stuck"); time.sleep(3600)'
  wait_until 10 in_sandbox test -S /dev/log
  run_container -- true
  run_container -e AMD_VISIBLE_DEVICES=0,1 -e HABANA_VISIBLE_DEVICES=1 -- true
  local granted=$ID
  run_container -e AMD_VISIBLE_DEVICES=$'9\nforged' -- true
  wait_until 10 grep -q stuck "$SANDBOX/log.log"
  mapfile -t lines <"$SANDBOX/log.log"
  assert_contains "${lines[0]}" "<30>accel-container-runtime" "granted container $granted: amd 0,1; gaudi 1"
  assert_contains "${lines[1]}" "released container $granted"
  assert_contains "${lines[2]}" "refused container $ID" 'AMD_VISIBLE_DEVICES=9\x0aforged'
  assert_gets 0 AMD_VISIBLE_DEVICES=0
}
