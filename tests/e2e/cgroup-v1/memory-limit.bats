# The size of /dev/shm under a memory limit, which a hybrid machine's cgroup v2 cannot set.

load ../helpers

setup_file() { start_sandbox --host gaudi2-8 --cgroup v1; }
teardown_file() { stop_sandbox; }

LIMITED=(-e HABANA_VISIBLE_DEVICES=0 --jq '.linux.resources.memory.limit = 1073741824')

@test "/dev/shm is half of the memory limit" {
  assert_shm_mib 512 "${LIMITED[@]}"
}

@test "ACCEL_SHM_SIZE stops at the memory limit" {
  assert_shm_mib 1024 "${LIMITED[@]}" -e ACCEL_SHM_SIZE=8g
}

@test "a small memory limit does not shrink /dev/shm" {
  assert_shm_mib 64 -e HABANA_VISIBLE_DEVICES=0 --jq '.linux.resources.memory.limit = 104857600'
}

@test "the lowest limit up the cgroup tree counts" {
  in_sandbox sh -c 'mkdir -p /sys/fs/cgroup/memory/team/jobs && echo 512M >/sys/fs/cgroup/memory/team/memory.limit_in_bytes'
  assert_shm_mib 256 "${LIMITED[@]}" --jq '.linux.cgroupsPath = "/team/jobs/one"'
}
