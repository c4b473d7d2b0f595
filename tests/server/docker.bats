# Docker under systemd, with the systemd cgroup driver.
# shellcheck disable=SC2016,SC2154

load helpers

setup() {
  start_server
  docker_import debian
}
teardown() { stop_sandbox; }

@test "the README's commands run the main job, and stop no container" {
  docker run --detach --name bystander debian sleep 3600
  local before
  before=$(docker inspect --format '{{.State.Pid}} {{.State.Status}}' bystander)
  run in_sandbox accel-ctk configure docker --restart
  assert_success
  assert_contains "$output" "Ran: systemctl reload docker"
  run --separate-stderr docker run --rm --runtime=habana -e HABANA_VISIBLE_DEVICES=all debian sh -c 'probe open /dev/accel/accel1; probe shm 128'
  assert_output "/dev/accel/accel1 ENXIO" "wrote 128 MiB"
  assert_equal "$(docker inspect --format '{{.State.Pid}} {{.State.Status}}' bystander)" "$before"

  in_sandbox accel-ctk configure docker --set-as-default --restart
  docker exec bystander true
  run in_sandbox accel-ctk configure docker --remove --restart
  assert_success
  assert_contains "$output" "Ran: systemctl reload docker"
  refute_prints accel docker info --format '{{json .Runtimes}} {{.DefaultRuntime}}'
  assert_equal "$(docker inspect --format '{{.State.Pid}} {{.State.Status}}' bystander)" "$before"
}

@test "--restart starts a Docker that is stopped, and fails if a running one does not take the file" {
  systemctl stop docker.socket docker
  run in_sandbox accel-ctk configure docker --restart
  assert_contains "$output" "Ran: systemctl start docker"
  docker run --rm --runtime=amd -e AMD_VISIBLE_DEVICES=0 debian ls /dev/kfd

  in_sandbox accel-ctk configure docker --remove --restart
  write_in_sandbox /etc/docker/daemon.json <<<'{"no-such-option": true}'
  run in_sandbox accel-ctk configure docker --restart
  assert_failure
  assert_contains "$output" "Docker did not take the runtimes"
}

@test "every route keeps its devices when systemd reloads and the container restarts" {
  gpus_finding() { in_sandbox accel-ctk doctor --json | jq -r '.findings[] | select(.check == "docker-gpus") | .status'; }
  in_sandbox accel-ctk configure docker --restart
  install_compat
  assert_contains "$(in_sandbox accel-ctk configure docker --restart)" '`docker run --gpus` needs `systemctl restart docker`'
  assert_equal "$(gpus_finding)" warning
  restart_docker
  assert_equal "$(gpus_finding)" ok

  assert_keeps_gpu_1 docker --runtime nvidia -e NVIDIA_VISIBLE_DEVICES=1
  assert_keeps_gpu_1 docker --gpus device=1
  assert_keeps_gpu_1 docker --gpus device=1 --runtime accel
  assert_keeps_gpu_1 docker --device nvidia.com/gpu=1
}

@test "--gpus takes nothing from a privileged container" {
  install_compat
  restart_docker
  docker run --detach --name job --privileged --gpus device=1 debian sleep 3600
  systemctl daemon-reload
  run docker exec job probe open /dev/nvidia0 /dev/nvidia1 /dev/kfd
  assert_output /dev/{nvidia0,nvidia1,kfd}" ENXIO"
}

@test "a hook that cannot tell systemd says so" {
  install_compat
  restart_docker
  in_sandbox mount --bind /bin/false /usr/bin/systemctl
  run --separate-stderr docker run --gpus device=1 debian probe open /dev/nvidia0
  assert_output "/dev/nvidia0 ENXIO"
  assert_contains "$stderr" "systemd could not be told"
}

@test "gVisor is refused with the true reason, by the runtime and by the hook" {
  write_settings <<<'runtimes = ["runsc"]'
  in_sandbox accel-ctk configure docker --restart
  for vendor in HABANA NVIDIA AMD; do
    run docker run --runtime accel -e ${vendor}_VISIBLE_DEVICES=0 debian true
    assert_failure
    assert_contains "$output" "gVisor (runsc)"
  done
  make_bundle -e NVIDIA_VISIBLE_DEVICES=0 --jq '.hooks.prestart = [{path: "/usr/bin/accel-container-hook",
    args: ["accel-container-hook", "prestart"]}]' -- true
  run in_sandbox runsc --network none --ignore-cgroups run --bundle "$BUNDLE" "$ID" </dev/null 3>&-
  assert_failure
  assert_contains "$output" "gVisor (runsc)"
}

@test "the flags of a stopped Docker count, also those in its unit's variables" {
  systemctl stop docker.socket docker
  write_in_sandbox /etc/default/docker <<<$'#DOCKER_OPTS="--config-file /no"\nDOCKER_OPTS="--default-runtime runc --config-file=/etc/site.json"'
  in_sandbox cp /etc/docker/daemon.json /etc/site.json
  run in_sandbox accel-ctk configure docker --set-as-default
  assert_failure
  assert_contains "$output" "flag --default-runtime" /etc/site.json
  in_sandbox accel-ctk configure docker --restart
  docker run --runtime=amd -e AMD_VISIBLE_DEVICES=0 debian ls /dev/kfd
}

@test "a dev container that requires a GPU gets one" {
  local project=$BATS_TEST_TMPDIR/project node=$CACHE_DIR/conda/node
  devcontainer() { in_docker_environment env PATH="$node/bin:/usr/bin" HOME=/root devcontainer "$1" --workspace-folder "$project" "${@:2}"; }
  mkdir "$project"
  echo '{"image": "debian", "hostRequirements": {"gpu": true}, "runArgs": ["--network=none"]}' >"$project/.devcontainer.json"
  install_compat
  in_sandbox accel-ctk configure docker
  restart_docker
  devcontainer up
  run --separate-stderr devcontainer exec probe open /dev/nvidia0 /dev/nvidia1 </dev/null
  assert_output /dev/nvidia{0,1}" ENXIO"
}

@test "rootless Docker is set up, checked and left by its own user" {
  local route
  engines() { as_alice accel-ctk doctor --json | jq -r '.findings[] | select(.check == "engines") | .message'; }
  install_compat
  in_sandbox accel-ctk configure docker --restart
  start_rootless_docker
  assert_contains "$(engines)" "rootless docker: the toolkit is not registered"
  as_alice accel-ctk configure docker
  assert_contains "$(engines)" "rootless docker: registered, but the daemon has not read"
  assert_contains "$(as_alice accel-ctk configure docker --restart)" "Ran: systemctl --user reload docker"
  refute_prints "docker: registered, but" engines
  for route in "--runtime accel -e NVIDIA_VISIBLE_DEVICES=1" "--gpus device=1" "--device nvidia.com/gpu=1"; do
    read -ra words <<<"$route"
    run --separate-stderr as_alice docker run --network none "${words[@]}" debian sh -c 'probe open /dev/nvidia0 /dev/nvidia1; nvidia-smi'
    assert_output "/dev/nvidia0 ENXIO" "/dev/nvidia1 ENOENT" "nvidia-smi 580.95.05"
  done

  as_alice docker run --detach --name job --network none --runtime amd --stop-signal KILL debian sleep 3600
  run in_sandbox dpkg --purge accel-container-toolkit{-compat,}
  assert_contains "$output" "because /var/lib/alice/.config/docker/daemon.json names it"
  as_alice sh -ec 'docker exec job true; docker stop job; accel-ctk configure docker --remove --restart; docker start job
    docker rm --force $(docker ps --all --quiet); accel-ctk configure docker --remove --restart'
  in_sandbox accel-ctk uninstall
  assert_absent '/usr/bin/*accel*' '/var/lib/alice/.config/docker/daemon*'
}
