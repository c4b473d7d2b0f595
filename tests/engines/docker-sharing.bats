# Counts, services and one Compose file for every host, under a real Docker. The devices are simulated.
# shellcheck disable=SC2016,SC2154

load docker-podman

teardown() { stop_sandbox; }

# job NAME RUN_OPTION...
job() { docker run --detach --network none --stop-signal KILL --name "$@" debian sleep 3600 >/dev/null; }

held() { in_sandbox accel-ctk ps --json | jq -r '[.containers[] | "\(.name)=\([.devices[].index] | join(","))"] | sort | join(" ")'; }

compose() {
  source "$REPO_DIR/scripts/lib/packages.sh"
  local prefix
  prefix=$(conda_install compose docker-compose=2)
  in_docker_environment IMAGE=debian "$(find "$prefix" -name docker-compose -type f -print -quit)" "$@" </dev/null
}

@test "a count takes devices that nobody holds, then those with the fewest holders, and never a reserved one" {
  start_docker_on h100-8
  job aa --gpus 2
  job bb --gpus 2 --runtime nvidia
  job cc --gpus '"device=0,1"'
  job dd --gpus device=free:2
  job ee --gpus 0
  job ff --gpus 4
  assert_prints "aa=0,1 bb=2,3 cc=0,1 dd=4,5 ff=2,3,6,7" held
  assert_prints_nothing docker exec ee sh -c "$LIST_DEVICES"
  assert_prints debian jq -r '.containers[0].image' < <(in_sandbox accel-ctk ps --json)
  docker_run --gpus 7 debian true
  assert_failure
  assert_contains "$stderr" "4,5: held by dd"
  docker_run --gpus device=4 debian true
  assert_failure
  assert_contains "$stderr" "held by dd" "--gpus device=free:1"
}

@test "Compose's replicas get a device each" {
  start_docker_on mi210-8
  jq -n '{name: "lab", services: {job: {image: "debian", command: "sleep 3600", network_mode: "none", deploy: {replicas: 3,
    resources: {reservations: {devices: [{driver: "nvidia", count: 1, capabilities: ["gpu"]}]}}}}}}' >"$BATS_TEST_TMPDIR/compose.json"
  compose --file "$BATS_TEST_TMPDIR/compose.json" up --detach
  assert_prints 3 jq '[.containers[].devices[].index] | unique | length' < <(in_sandbox accel-ctk ps --json)
}

@test "a service keeps its GPU through the gap of a restart, and frees it when it is stopped" {
  start_docker_on mixed
  job blocker --runtime nvidia -e NVIDIA_VISIBLE_DEVICES=0
  docker run --detach --network none --name service --restart always --runtime nvidia -e NVIDIA_VISIBLE_DEVICES=free:1 debian \
    sh -c 'echo $NVIDIA_VISIBLE_DEVICES; exit 1'
  # Docker doubles the gap after each quick exit.
  has_restarted() { (($(docker inspect --format '{{.RestartCount}}' service) >= $1)); }
  until has_restarted 5; do
    docker_run --runtime nvidia -e NVIDIA_VISIBLE_DEVICES=free:1 debian true
    assert_failure
  done
  docker rm --force blocker
  wait_until 120 has_restarted 7
  assert_prints 1 sort -u < <(docker logs service)
  docker stop service
  docker run --rm --network none --runtime nvidia -e NVIDIA_VISIBLE_DEVICES=free:2 debian true
}

@test "20 queued docker commands for 8 GPUs all run, and none shares" {
  start_docker_on mi210-8
  in_sandbox touch /run/jobs.log
  run in_docker_environment bash -c 'for n in {1..20}; do
      accel-ctk wait free:1 -- /usr/bin/docker run --rm --network none -v /run/jobs.log:/log --gpus device=free:1 debian \
        sh -c "gpu=\$(echo /dev/dri/render*); echo start \$gpu >>/log; sleep 1; echo end \$gpu >>/log" || echo "job $n failed" &
    done; wait' </dev/null 3>&-
  assert_output ""
  assert_prints 20 in_sandbox awk '$1 == "start" && busy[$2]++ { print "shared:", $2 } $1 == "end" { busy[$2]--; ended++ } END { print ended }' /run/jobs.log
}

@test "promtool accepts the metrics, whatever a container is called" {
  local metrics
  start_docker_on mixed
  job train --gpus device=free:1
  start_container -e AMD_VISIBLE_DEVICES=1 --jq '.annotations["nerdctl/name"] = "a\"b\\c\nforged 1\u0007"'
  metrics=$(in_sandbox accel-ctk metrics)
  promtool check metrics <<<"$metrics"
  assert_contains "$metrics" 'accel_device_state{index="0",state="reserved",vendor="nvidia"} 1' \
    'accel_device_state{index="1",state="held",vendor="amd"} 1' 'accel_device_state{index="0",state="free",vendor="gaudi"} 1'
  assert_prints 2 grep -cE '^accel_device_holder\{.*(name="train"|forged).*\} 1$' <<<"$metrics"
  assert_prints 0 awk '!/^(accel_|# )/ { others++ } END { print others + 0 }' <<<"$metrics"
}

@test "one Compose file runs unchanged on each vendor's host, and on one with no accelerator" {
  echo '{"services": {"job": {"network_mode": "none"}}}' >"$BATS_TEST_TMPDIR/offline.json"
  local host vendor node
  while read -r -u 4 host node vendor; do
    start_docker_on "$host"
    run --separate-stderr compose --file "$READY/docker/any-accelerator.compose.yaml" --file "$BATS_TEST_TMPDIR/offline.json" \
      run --rm -T job sh -c "echo \"vendors=\$ACCEL_VENDORS\"; probe open $node"
    assert_output "vendors=$vendor" "$node $([[ -n $vendor ]] && echo ENXIO || echo ENOENT)"
    stop_sandbox
  done 4<<'END'
h100-8 /dev/nvidia7 nvidia
mi210-8 /dev/dri/renderD135 amd
gaudi2-8 /dev/accel/accel7 gaudi
arc-2 /dev/dri/renderD128 intel
none /dev/dri
END
}
