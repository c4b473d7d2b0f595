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
  run --separate-stderr docker run --runtime=habana -e HABANA_VISIBLE_DEVICES=all debian sh -c 'probe open /dev/accel/accel1; probe shm 128'
  assert_output "/dev/accel/accel1 ENXIO" "wrote 128 MiB"
  assert_equal "$(docker inspect --format '{{.State.Pid}} {{.State.Status}}' bystander)" "$before"

  in_sandbox accel-ctk configure docker --set-as-default --restart
  docker exec bystander true
  run in_sandbox accel-ctk configure docker --remove --restart
  assert_success
  assert_contains "$output" $'Note: Restarting Docker stops its running containers.\nRan: systemctl restart docker'
  refute_prints accel docker info --format '{{json .Runtimes}}'
}

@test "--restart starts a Docker that is stopped, and fails if a running one does not take the file" {
  systemctl stop docker.socket docker
  run in_sandbox accel-ctk configure docker --restart
  assert_contains "$output" "Ran: systemctl start docker"
  docker run --runtime=amd -e AMD_VISIBLE_DEVICES=0 debian ls /dev/kfd

  in_sandbox accel-ctk configure docker --remove --restart
  write_in_sandbox /etc/docker/daemon.json <<<'{"no-such-option": true}'
  run in_sandbox accel-ctk configure docker --restart
  assert_failure
  assert_contains "$output" "Docker did not take our runtime"
}

@test "every route keeps its devices when systemd reloads and the container restarts" {
  gpus_finding() { in_sandbox accel-ctk doctor --json | jq -r '.findings[] | select(.check == "docker-gpus") | .status'; }
  in_sandbox accel-ctk configure docker --restart
  systemctl start accel-cdi-refresh
  install_compat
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
