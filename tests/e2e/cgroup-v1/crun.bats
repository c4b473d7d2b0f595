# crun as the low-level runtime. Debian's cannot load its cgroup v2 device filter without CAP_SYS_RESOURCE.
# shellcheck disable=SC2016

load ../helpers

setup_file() {
  start_sandbox --host mixed --cgroup v1
  in_sandbox sh -c 'while runc=$(command -v runc); do rm "$runc" || exit; hash -r; done'
}
teardown_file() { stop_sandbox; }

@test "crun is used where there is no runc, even with no PATH" {
  assert_contains "$(in_sandbox env -i /usr/local/bin/accel-container-runtime --version)" "crun version"
}

@test "on crun, granted devices open, neighbours are denied, the driver loads and /dev/shm is large" {
  run_container -e HABANA_VISIBLE_DEVICES=1 -e NVIDIA_VISIBLE_DEVICES=1 -e AMD_VISIBLE_DEVICES=1 -- sh -c '
    probe open /dev/accel/accel1 /dev/nvidia0 /dev/kfd; probe mknod 261:0 195:1 226:129
    env -i /bin/probe load libcuda.so.1 | cut -d" " -f2; nvidia-smi; probe shm 256; probe mempolicy'
  assert_output /dev/{accel/accel1,nvidia0,kfd}" ENXIO" {261:0,195:1,226:129}" EPERM" \
    580.95.05 "nvidia-smi 580.95.05" "wrote 256 MiB" "get_mempolicy OK"
}

@test "on crun, the driver loads with a read-only root and for an ordinary user" {
  run_container -e NVIDIA_VISIBLE_DEVICES=0 --user 1000 --jq '.root.readonly = true' -- nvidia-smi
  assert_output "nvidia-smi 580.95.05"
}

@test "on crun, exec gets our edits, and the card survives an update that denies every device" {
  start_container -e HABANA_VISIBLE_DEVICES=1
  runtime --log "$BUNDLE/log.json" update --resources - "$ID" <<<'{"devices": [{"allow": false, "access": "rwm"}]}'
  run exec_as_engine sh -c 'probe open /dev/accel/accel1; probe mknod 261:0; echo "$HABANA_VISIBLE_MODULES"'
  assert_output "/dev/accel/accel1 ENXIO" "261:0 EPERM" 4
}
