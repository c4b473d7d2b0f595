# `accel-ctk wait`.
# shellcheck disable=SC2016,SC2154

load sharing

teardown() { stop_sandbox; }

waiting() { assert_prints "$1" jq '.waiters | length' < <(in_sandbox accel-ctk ps --json); }

# queue_up NAME REQUEST: in the background, a container that asks the same and sleeps.
queue_up() {
  make_bundle -e "AMD_VISIBLE_DEVICES=$2" -- sleep 3600
  start_daemon "$1" sh -c 'echo $$ >/run/$0.pid; exec accel-ctk wait "$1" -- accel-container-runtime run --bundle "$2" "$0"' "$1" "$2" "$BUNDLE"
}

holders() { in_sandbox accel-ctk ps --json | jq -r '[.containers[].id] | sort | join(" ")'; }

# job USER NUMBER, in the sandbox: waits, then runs a container that logs which GPU it has, and for how long.
install_job() {
  make_image debian "$BATS_TEST_TMPDIR/image"
  for user in "$@"; do
    make_bundle --rootfs "$BATS_TEST_TMPDIR/image" -e AMD_VISIBLE_DEVICES=free:1 --jq "$(if ((user == 0)); then echo .; else rootless_filter "$user"; fi)" \
      --jq '.mounts += [{source: "/run/locks", destination: "/tmp", type: "bind", options: ["rbind"]}]' -- \
      sh -c 'echo "start $AMD_VISIBLE_DEVICES" >>/tmp/log; sleep 0.5; echo "end $AMD_VISIBLE_DEVICES" >>/tmp/log'
    in_sandbox install -d -o "$user" "/run/user/$user"
    in_sandbox cp "$BUNDLE/config.json" "/run/user/$user/template.json"
  done
  in_sandbox sh -ec 'chmod 666 /dev/kfd /dev/dri/renderD*; mkdir -m 777 /run/locks'
  in_sandbox install -m 666 /dev/null /run/locks/log
  write_in_sandbox /usr/local/bin/job <<'END'
#!/bin/bash
home=/run/user/$1
exec setpriv --reuid "$1" --regid "$1" --clear-groups env XDG_RUNTIME_DIR="$home" sh -ec 'mkdir "$0"; cp "$0/../template.json" "$0/config.json"
  exec accel-ctk wait free:1 -- accel-container-runtime --root "$0/../runc" run --bundle "$0" "$1"' "$home/$2" "job$2"
END
  in_sandbox chmod +x /usr/local/bin/job
}

@test "the command's output, input, exit status and signals are its own" {
  start_sandbox --host mi210-8
  run --separate-stderr in_sandbox accel-ctk wait free:2 -- sh -c 'cat; echo error >&2; exit 7' <<<input
  assert_equal "$status $output $stderr" "7 input error"
  run in_sandbox bash -c 'accel-ctk wait free:1 -- bash -c "trap \"exit 9\" TERM; touch /run/ready; while :; do sleep 0.1; done" &
    until [[ -e /run/ready ]]; do sleep 0.05; done; kill $!; wait $!' 3>&-
  assert_equal "$status" 9
}

@test "a request that can never be met fails at once, and a timeout runs nothing" {
  start_sandbox --host mi210-8
  run in_sandbox accel-ctk wait free:9 -- echo ran
  assert_failure
  assert_contains "$output" "at most 8"
  run in_sandbox accel-ctk wait 0,1 -- echo ran
  assert_failure
  assert_contains "$output" "write free:N"
  start_container -e AMD_VISIBLE_DEVICES=0
  run --separate-stderr in_sandbox accel-ctk wait --timeout 0.2 free:8 -- echo ran
  assert_equal "$status $output" "124 "
  assert_contains "$stderr" "gave up" "held by $ID"
  assert_contains "$(in_sandbox script -qec 'accel-ctk wait --timeout 0.1 free:8 -- true' /dev/null </dev/null)" "place 1 in the queue"
}

@test "first come is first served, a killed waiter leaves nothing, and a start outside the queue is not held up" {
  start_sandbox --host mi210-8
  start_container -e AMD_VISIBLE_DEVICES=free:7
  local blocker=$ID
  queue_up killed free:8
  wait_until 60 waiting 1
  queue_up large free:8
  wait_until 60 waiting 2
  queue_up small free:1
  wait_until 60 waiting 3
  assert_gets 7 AMD_VISIBLE_DEVICES=free:1
  in_sandbox sh -c 'kill -KILL "$(cat /run/killed.pid)"'
  wait_until 60 waiting 2
  assert_prints "$blocker" holders
  end_container "$blocker"
  wait_until 60 assert_prints large holders
  waiting 1
  runtime kill large KILL
  wait_until 60 assert_prints small holders
  waiting 0
}

@test "of 20 jobs of root and two users for 8 GPUs, all run and none shares" {
  start_sandbox --host mi210-8
  install_job 0 1000 1001
  run in_sandbox bash -c 'users=(0 1000 1001); for n in {1..20}; do job "${users[n % 3]}" "$n" || echo "job $n failed" & done; wait' </dev/null 3>&-
  assert_output ""
  assert_prints 20 in_sandbox awk '$1 == "start" && busy[$2]++ { print "shared:", $2 } $1 == "end" { busy[$2]--; ended++ } END { print ended }' /run/locks/log
}

@test "kills at random moments, of waiters, runtimes and jobs, leave no device taken and no place in the queue" {
  start_sandbox --host mi210-8
  install_job 0 1000 1001
  in_sandbox bash -c 'users=(0 1000 1001)
    for n in {1..36}; do
      job "${users[n % 3]}" "$n" &
      (sleep "0.$((RANDOM % 4))$((RANDOM % 10))"; victims=($! $(cat /proc/$!/task/*/children)); kill -KILL "${victims[RANDOM % ${#victims[@]}]}") &
      ((n % 12)) || wait
    done
    # As an engine would, for a container that was created and never started.
    for user in "${users[@]}"; do
      setpriv --reuid "$user" --regid "$user" --clear-groups env XDG_RUNTIME_DIR="/run/user/$user" \
        sh -c "for id in \$(ls /run/user/$user/runc); do runc --root /run/user/$user/runc delete --force \$id; done"
    done; true' </dev/null &>/dev/null 3>&-
  wait_until 60 holds "" || fail "$(in_sandbox accel-ctk ps)"
  waiting 0
  make_bundle -e AMD_VISIBLE_DEVICES=free:8 -- true
  in_sandbox accel-ctk wait --timeout 60 free:8 -- accel-container-runtime run --bundle "$BUNDLE" "$ID" </dev/null
}

@test "a waiter for any vendor and one for a named vendor stand in one line" {
  start_sandbox --host mi210-8
  start_container -e AMD_VISIBLE_DEVICES=free:7
  queue_up large free:8
  wait_until 60 waiting 1
  run -124 in_sandbox accel-ctk wait --timeout 0.2 amd.com/gpu=free:1 -- true
  assert_contains "$output" "others are ahead"
}

@test "a user who may have no more devices holds nobody up" {
  start_sandbox --host mixed
  write_settings <<<'nvidia.max_devices_per_user = 1'
  start_rootless 1000 -e NVIDIA_VISIBLE_DEVICES=free:1
  start_daemon limited setpriv --reuid 1000 --regid 1000 --clear-groups accel-ctk wait nvidia.com/gpu=free:1 -- accel-ctk list
  wait_until 60 waiting 1
  in_sandbox accel-ctk wait --timeout 60 nvidia.com/gpu=free:1 -- true
  waiting 1
}

@test "a command with --gpus waits for the vendor that the flag means" {
  start_sandbox --host mixed
  start_container -e NVIDIA_VISIBLE_DEVICES=free:2
  in_sandbox accel-ctk wait --timeout 60 free:1 -- true
  run -124 in_sandbox accel-ctk wait --timeout 0.2 free:1 -- true --gpus device=free:1
  assert_contains "$output" "NVIDIA devices"
}

@test "a user with a Docker of their own waits at their limit" {
  start_sandbox --host mi210-8
  write_settings <<<'amd.max_devices_per_user = 1'
  start_rootless 1000 -e AMD_VISIBLE_DEVICES=free:1
  assert_success
  in_sandbox sh -c 'mkdir /run/bin && cp /bin/true /run/bin/docker'
  as_user 1000 accel-ctk wait --timeout 60 free:1 -- /run/bin/docker
  as_user 1000 touch /run/user/1000/docker.pid
  run -124 as_user 1000 accel-ctk wait --timeout 0.2 free:1 -- /run/bin/docker
  assert_contains "$output" max_devices_per_user
}
