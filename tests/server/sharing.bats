# A shared server under current Docker and Podman. The devices are simulated.
# shellcheck disable=SC2016,SC2154

load helpers

setup_file() {
  start_server
  in_sandbox sh -ec 'accel-ctk configure docker --restart; accel-ctk configure podman; accel-ctk configure podman --hook; accel-ctk cdi generate'
  docker import "$SANDBOX/image.tar" debian
  podman import --quiet "$SANDBOX/image.tar" localhost/debian
}

teardown_file() { stop_sandbox; }

teardown() {
  docker ps --all --quiet | while read -r id; do docker rm --force "$id" </dev/null; done
  podman rm --all --force
}

JOB=(--detach --network none --stop-signal KILL)

held() { in_sandbox accel-ctk ps --json | jq -r '[.containers[] | "\(.name)=\([.devices[].index] | join(","))"] | sort | join(" ")'; }
holds() { assert_prints "$1" held; }

@test "both engines share the devices, under their own names, through a restart, and the journal has the history" {
  docker run "${JOB[@]}" --name one --runtime accel -e AMD_VISIBLE_DEVICES=free:2 debian sleep 3600
  docker restart one
  docker rename one first
  assert_equal "$(held)" first=0,1
  run podman --runtime accel run "${JOB[@]}" --hooks-dir /nowhere -e AMD_VISIBLE_DEVICES=free:1 debian sleep 3600
  assert_failure
  assert_contains "$output" "held by"
  docker stop first
  podman --runtime accel run "${JOB[@]}" --hooks-dir /nowhere --name second -e AMD_VISIBLE_DEVICES=free:1 debian sleep 3600
  assert_equal "$(held)" second=0
  in_sandbox accel-ctk inspect second
  in_sandbox journalctl --sync
  assert_contains "$(in_sandbox journalctl -t accel-container-runtime)" "(one): amd 0,1" "refused container" "(second): amd 0"
}

@test "containers from CDI and from the precreate hook count like any other" {
  docker run "${JOB[@]}" --name cdi --device nvidia.com/gpu=1 debian sleep 3600
  podman run "${JOB[@]}" --name precreate -e AMD_VISIBLE_DEVICES=0 debian sleep 3600
  assert_equal "$(held)" "cdi=1 precreate=0"
  in_sandbox sh -ec 'accel-ctk inspect cdi; accel-ctk inspect precreate'
  run docker run --rm --network none --runtime accel -e AMD_VISIBLE_DEVICES=free:1 -e NVIDIA_VISIBLE_DEVICES=free:1 debian \
    sh -c 'echo $AMD_VISIBLE_DEVICES $NVIDIA_VISIBLE_DEVICES'
  assert_output "1 0"
}

@test "kills at random moments, of the job, the runtime or the engine, leave no device taken" {
  for _ in {1..8}; do
    in_sandbox bash -c 'docker run --network none --runtime accel -e AMD_VISIBLE_DEVICES=free:1 debian sleep 1 &
      podman --runtime accel run --network none --hooks-dir /nowhere -e AMD_VISIBLE_DEVICES=free:1 debian sleep 1 &
      sleep "0.$((RANDOM % 8))$((RANDOM % 10))"; pkill -KILL -f "^[^ ]*$0"; timeout 20 tail --pid $! -f /dev/null; true' \
      "$(shuf -n1 -e "sleep 1$" "runc " "crun " "podman " "conmon ")" </dev/null &>/dev/null 3>&-
  done
  docker run "${JOB[@]}" --runtime accel -e NVIDIA_VISIBLE_DEVICES=free:2 debian sleep 3600
  systemctl kill --signal KILL docker
  restart_docker
  teardown
  wait_until 30 holds "" || fail "$(held)"
  docker run --rm --network none --runtime accel -e AMD_VISIBLE_DEVICES=free:2 -e NVIDIA_VISIBLE_DEVICES=free:2 debian true
}
