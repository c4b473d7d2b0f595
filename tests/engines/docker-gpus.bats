# `docker run --gpus`, and a container's whole life on each cgroup version. Each test has a simulated host of its own.
# shellcheck disable=SC2016,SC2154

load docker-podman

teardown() { stop_sandbox; }

# The same answers at the start, after an update and after a restart.
check_whole_life() {
  local route id step
  for route in "--runtime=nvidia -e NVIDIA_VISIBLE_DEVICES=1" --gpus=device=1 "--runtime=nvidia --gpus=device=1"; do
    # shellcheck disable=SC2086
    id=$(docker run -d $route --device /dev/accel/accel0 debian sleep 3600)
    for step in inspect "update --restart=on-failure --cpuset-cpus=0" "restart -t 0"; do
      echo "$route, after $step"
      # shellcheck disable=SC2086
      docker $step "$id" >/dev/null
      run docker exec "$id" sh -c 'probe open /dev/nvidia0 /dev/accel/accel0; probe mknod 195:1; nvidia-smi; probe shm 128'
      assert_output /dev/{nvidia0,accel/accel0}" ENXIO" "195:1 EPERM" "nvidia-smi 580.95.05" "wrote 128 MiB"
    done
  done
}

@test "on this machine's cgroup version, devices and isolation survive update and restart" {
  start_docker_on mixed
  check_whole_life
}

@test "on cgroup v2, devices and isolation survive update and restart" {
  start_docker_on mixed --cgroup v2
  assert_equal "$(docker info --format '{{.CgroupVersion}}')" 2
  check_whole_life
}

@test "on NVIDIA, --gpus takes all, a count, indices or a UUID, and outranks the image's variable" {
  start_docker_on h100-8
  docker_import debian cuda --change "ENV NVIDIA_VISIBLE_DEVICES=all"
  local look='probe open /dev/nvidia[0-9]' uuid
  uuid=$(in_sandbox accel-ctk list | grep -o 'GPU-[0-9a-f-]*' | tail -n 1)
  for runtime in runc nvidia; do
    docker_run --runtime=$runtime --gpus all cuda sh -c "$look"
    assert_output /dev/nvidia{0..7}" ENXIO"
    assert_equal "$stderr" ""
    docker_run --runtime=$runtime --gpus 2 cuda sh -c "$look"
    assert_output /dev/nvidia{2,3}" ENXIO"
    docker_run --runtime=$runtime --gpus '"device=2,4"' cuda sh -c "$look"
    assert_output /dev/nvidia{0,6}" ENXIO"
    docker_run --runtime=$runtime --gpus "device=$uuid" --user 1000 --read-only cuda sh -c "$look; nvidia-smi"
    assert_output "/dev/nvidia5 ENXIO" "nvidia-smi 580.95.05"
    docker_run --runtime=$runtime --gpus 9 cuda echo started
    assert_failure
    assert_contains "$stderr" "ask for at most 8"
  done
}

@test "on a host with only Gaudi, --gpus selects cards, and the wrapper adds what the hook cannot" {
  start_docker_on gaudi2-12-npu
  docker_import debian synapse --change "ENV HABANA_VISIBLE_DEVICES=all"
  local look='probe open /dev/accel/accel[0-9]*'
  for runtime in runc habana; do
    # This host's accel0 is not a Gaudi, so a count cannot be taken for indices.
    docker_run --runtime=$runtime --gpus 2 synapse sh -c "$look; probe mknod 261:0 261:3"
    assert_output /dev/accel/accel{1,2}" ENXIO" 261:{0,3}" EPERM"
    docker_run --runtime=$runtime --gpus device=5 synapse sh -c "$look"
    assert_output "/dev/accel/accel5 ENXIO"
    docker_run --runtime=$runtime --gpus all debian sh -c "$look | grep -c ENXIO"
    assert_output 12
    docker_run --runtime=$runtime --gpus 13 debian echo started
    assert_failure
    assert_contains "$stderr" "ask for at most 12"
  done
  docker_run --gpus 1 debian sh -c "$HAS_SYS_NICE"
  assert_output sys_nice=0
  assert_contains "$stderr" "a hook cannot give" CAP_SYS_NICE
  docker_run --runtime=habana --gpus 2 synapse sh -c "$HAS_SYS_NICE; echo \$HABANA_VISIBLE_DEVICES"
  assert_output sys_nice=1 1,2
  assert_equal "$stderr" ""
}

@test "on a host with only AMD, --gpus selects those GPUs" {
  start_docker_on mi210-8
  for runtime in runc amd; do
    docker_run --runtime=$runtime --gpus 2 --user 1000 debian sh -c 'probe open /dev/kfd /dev/dri/renderD*'
    assert_output /dev/{kfd,dri/renderD130,dri/renderD131}" ENXIO"
    assert_equal "$stderr" ""
    docker_run --runtime=$runtime --gpus device=3 debian sh -c 'probe open /dev/dri/renderD*; probe mknod 226:129'
    assert_output "/dev/dri/renderD128 ENXIO" "226:129 EPERM"
    docker_run --runtime=$runtime --gpus all debian sh -c 'probe open /dev/dri/renderD* | grep -c ENXIO'
    assert_output 8
  done
}

@test "on a host with every vendor, --gpus means NVIDIA" {
  start_docker_on mixed
  docker_run --gpus all debian sh -c 'probe open /dev/nvidia[0-9] /dev/kfd /dev/accel/accel0'
  assert_output /dev/nvidia{0,1}" ENXIO" /dev/{kfd,accel/accel0}" ENOENT"
}
