# The wrapper as one of Docker's runtimes, on a simulated host with two devices of each vendor.
# shellcheck disable=SC2016,SC2154

load docker-podman

setup_file() { start_docker_on mixed; }
teardown_file() { stop_sandbox; }

CARD=(--runtime=habana -e HABANA_VISIBLE_DEVICES=1)
NEIGHBOURS='probe open /dev/accel/accel1; probe mknod 261:0'

assert_card_alone() { assert_output "/dev/accel/accel1 ENXIO" "261:0 EPERM" "$@"; }

@test "Intel's documented command line works as it stands, and leaves the host's /dev/shm alone" {
  local hosts
  hosts=$(in_sandbox sh -c "$SHM_KIB")
  run --separate-stderr docker run --runtime=habana -e HABANA_VISIBLE_DEVICES=all --cap-add=sys_nice --net=host --ipc=host debian \
    sh -c "probe open /dev/accel/accel0 /dev/accel/accel1; $HAS_SYS_NICE; $SHM_KIB"
  assert_output /dev/accel/accel{0,1}" ENXIO" sys_nice=1 "$hosts"
  assert_equal "$stderr" ""
}

@test "without its last three flags, the container still has the capability and a large /dev/shm" {
  docker_run --runtime=habana -e HABANA_VISIBLE_DEVICES=all debian \
    sh -c "probe open /dev/accel/accel0; $HAS_SYS_NICE; probe mempolicy; probe shm 128"
  assert_output "/dev/accel/accel0 ENXIO" sys_nice=1 "get_mempolicy OK" "wrote 128 MiB"
}

@test "a container that asks for nothing gets nothing" {
  docker_run --runtime=habana debian sh -c "$LIST_DEVICES; $HAS_SYS_NICE; probe mempolicy; $SHM_KIB"
  assert_output sys_nice=0 "get_mempolicy EPERM" 65536
}

@test "every runtime name in the ready file serves every vendor" {
  for name in accel habana nvidia amd; do
    docker_run --runtime=$name -e HABANA_VISIBLE_DEVICES=0 -e NVIDIA_VISIBLE_DEVICES=0 -e AMD_VISIBLE_DEVICES=0 debian \
      probe open /dev/accel/accel0 /dev/nvidia1 /dev/dri/renderD129
    assert_output /dev/{accel/accel0,nvidia1,dri/renderD129}" ENXIO"
  done
}

@test "exec gets the first process's variables, capabilities and limits" {
  local look='env | grep -E "^(HABANA|ACCEL)_" | sort; grep ^Cap /proc/self/status; cat /proc/self/limits; id -G'
  for user in 0 1000; do
    docker run -d --name "exec$user" --user $user --ulimit nofile=512 "${CARD[@]}" debian \
      sh -c "($look) >/tmp/part && mv /tmp/part /tmp/first && exec sleep 3600"
    wait_until 60 docker exec "exec$user" test -e /tmp/first
    run docker exec "exec$user" sh -c "$look"
    assert_output "$(docker exec "exec$user" cat /tmp/first)"
    assert_contains "$output" HABANA_VISIBLE_MODULES=4
  done
  run docker exec exec0 sh -c "$NEIGHBOURS; $HAS_SYS_NICE"
  assert_card_alone sys_nice=1
  run docker exec --user 1000 -e HABANA_VISIBLE_MODULES=7 exec0 \
    sh -c "probe open /dev/accel/accel1; $HAS_SYS_NICE; echo \$HABANA_VISIBLE_MODULES"
  assert_output "/dev/accel/accel1 ENXIO" sys_nice=0 7
}

@test "the card, the capability and /dev/shm survive update and restart" {
  docker run -d --name lasting "${CARD[@]}" --memory=1g debian sleep 3600
  docker update --memory=2g --memory-swap=-1 lasting
  run docker exec lasting sh -c "$NEIGHBOURS; $HAS_SYS_NICE; $SHM_KIB"
  assert_card_alone sys_nice=1 524288
  docker restart -t 0 lasting
  run docker exec lasting sh -c "$NEIGHBOURS; $HAS_SYS_NICE; $SHM_KIB"
  assert_card_alone sys_nice=1 1048576
}

@test "pause and a terminal pass through" {
  docker run -dt --name paused "${CARD[@]}" debian sleep 3600
  docker pause paused
  docker unpause paused
  run docker exec -t paused probe open /dev/accel/accel1
  assert_output $'/dev/accel/accel1 ENXIO\r'
}

@test "--user and --read-only keep the devices and the driver" {
  docker_run "${CARD[@]}" -e NVIDIA_VISIBLE_DEVICES=0 -e AMD_VISIBLE_DEVICES=0 --user 1000 --read-only debian \
    sh -c 'probe open /dev/accel/accel1 /dev/kfd; env -i /bin/nvidia-smi; touch /tmp/file 2>&1 || true'
  assert_output /dev/{accel/accel1,kfd}" ENXIO" "nvidia-smi 580.95.05" "touch: /tmp/file: Read-only file system"
}

@test "/dev/shm follows --shm-size, then ACCEL_SHM_SIZE, then half of --memory" {
  docker_run "${CARD[@]}" --shm-size=100m debian sh -c "$SHM_KIB"
  assert_output 102400
  docker_run "${CARD[@]}" -e ACCEL_SHM_SIZE=300m debian sh -c "$SHM_KIB"
  assert_output 307200
  docker_run "${CARD[@]}" --memory=1g debian sh -c "$SHM_KIB"
  assert_output 524288
}

@test "a shareable /dev/shm grows and stays shared" {
  docker run -d --name owner --ipc=shareable "${CARD[@]}" -e ACCEL_SHM_SIZE=300m debian sleep 3600
  docker exec owner sh -c 'echo shared >/dev/shm/note'
  docker_run --ipc=container:owner debian sh -c "$SHM_KIB; cat /dev/shm/note"
  assert_output 307200 shared
}

@test "a refusal reaches the user with its cause and remedy, and nothing runs" {
  docker_run --runtime=habana -e HABANA_VISIBLE_DEVICES=9 debian echo started
  assert_failure
  assert_equal "$output" ""
  assert_contains "$stderr" "HABANA_VISIBLE_DEVICES=9: this host has no Gaudi device 9 (it has 0,1)" "accel-ctk list"
}

@test "a warning reaches the user, and the container runs" {
  docker_run "${CARD[@]}" --ipc=host -e ACCEL_SHM_SIZE=300m debian sh -c 'echo "$ACCEL_WARNINGS"'
  assert_success
  assert_contains "$output" "ACCEL_SHM_SIZE=300m is ignored"
  assert_contains "$stderr" "warning: ACCEL_SHM_SIZE=300m is ignored"
}

@test "a committed NVIDIA container holds no driver file, and runs with and without a GPU" {
  for route in --runtime=nvidia --gpus=1; do
    docker run --name committed $route -e NVIDIA_VISIBLE_DEVICES=0 debian nvidia-smi
    docker commit committed committed
    docker rm committed
    docker_run committed sh -c 'find / -xdev -type f \( -size 0 -o -name "*nvidia*" -o -name "libcuda*" \) |
      grep -vE "^/(run/|\.dockerenv)"; probe load libm.so.6 libcuda.so.1 | cut -d" " -f1,2; ldconfig'
    assert_output "libm.so.6 real" "libcuda.so.1 FAILED"
    docker_run $route committed nvidia-smi
    assert_output "nvidia-smi 580.95.05"
  done
}

@test "the ready Compose file's runtime: and device reservations both work" {
  source "$REPO_DIR/scripts/lib/packages.sh"
  local prefix compose
  prefix=$(conda_install compose docker-compose=2)
  compose=(in_docker_environment IMAGE=debian "$(find "$prefix" -name docker-compose -type f -print -quit)"
    --file "$READY/docker/compose.yaml" --file "$BATS_TEST_TMPDIR/offline.json")
  jq -n '{network_mode: "none"} as $none | {services: {"by-runtime": $none, "by-count": $none, "by-id": $none}}' \
    >"$BATS_TEST_TMPDIR/offline.json"
  run --separate-stderr "${compose[@]}" run --rm -T by-runtime sh -c "probe open /dev/accel/accel0; $HAS_SYS_NICE" </dev/null
  assert_output "/dev/accel/accel0 ENXIO" sys_nice=1
  run --separate-stderr "${compose[@]}" run --rm -T by-count sh -c 'probe open /dev/nvidia[01]; nvidia-smi' </dev/null
  assert_output /dev/nvidia{0,1}" ENXIO" "nvidia-smi 580.95.05"
  run --separate-stderr "${compose[@]}" run --rm -T by-id sh -c 'probe open /dev/nvidia[01]' </dev/null
  assert_output "/dev/nvidia0 ENXIO"
}
