#!/usr/bin/env bats
# Real engines, started on what `accel-ctk configure` wrote. The devices are simulated.
# shellcheck disable=SC2016,SC2154 # Commands in single quotes expand in the sandbox; bats sets stderr.

load ../rig/helpers
load ../rig/engines/apptainer
load ../rig/engines/containerd
load ../rig/engines/docker
load ../rig/engines/podman

JOB=(--rm -e HABANA_VISIBLE_DEVICES=3 debian probe open /dev/accel/accel3)
GRANTED="/dev/accel/accel3 ENXIO"
NOT_GRANTED="/dev/accel/accel3 ENOENT"

# A sandbox without the machine's own engine or vendor settings.
start_host() {
  start_sandbox --host "$1"
  in_sandbox rm -rf /etc/{docker,containerd,{accel,habana,nvidia}-container-runtime}
}

teardown() { stop_sandbox; }

configure() { in_sandbox accel-ctk configure "$@"; }

assert_prints() {
  run --separate-stderr "${@:2}"
  assert_output "$1"
}

@test "Docker serves every name, then the default, and starts again after removal" {
  local name
  start_host gaudi2-8
  configure docker
  start_docker
  docker_import debian
  for name in accel habana amd; do assert_prints "$GRANTED" docker run --runtime "$name" "${JOB[@]}"; done
  refute_prints nvidia docker info --format '{{.Runtimes}}' # The host has no such GPU.
  assert_prints "$NOT_GRANTED" docker run "${JOB[@]}"

  stop_docker
  configure docker --set-as-default
  start_docker
  assert_prints "$GRANTED" docker run "${JOB[@]}"

  stop_docker
  configure docker --remove
  in_sandbox test ! -e /etc/docker/daemon.json
  start_docker
  assert_prints "$NOT_GRANTED" docker run "${JOB[@]}"
}

@test "--replace takes a vendor's name and its restriction along" {
  start_host gaudi2-8
  write_in_sandbox /etc/docker/daemon.json <<<'{"default-runtime": "habana",
    "runtimes": {"habana": {"path": "/usr/bin/habana-container-runtime", "runtimeArgs": []}}}'
  write_in_sandbox /etc/habana-container-runtime/config.toml \
    <<<'accept-habana-visible-devices-envvar-when-unprivileged = false'
  write_settings <"$REPO_DIR/runtime-config/config.toml"
  run configure docker
  assert_failure
  assert_contains "$output" /usr/bin/habana-container-runtime --replace

  configure docker --replace
  start_docker
  docker_import debian
  run docker run "${JOB[@]}"
  assert_contains "$output" unprivileged_variables
  refute_contains "$output" "$GRANTED"
  assert_prints "$GRANTED" docker run --cap-add SYS_ADMIN "${JOB[@]}"
}

@test "Docker's flags count as its file does, and no reload loses one of their runtimes" {
  local flags=(--add-runtime nvidia=/usr/bin/true --add-runtime=site=/usr/sbin/runc)
  start_host mixed
  start_docker "${flags[@]}" --default-runtime=site
  run configure docker
  assert_failure
  assert_contains "$output" --add-runtime --replace
  run configure docker --replace --set-as-default
  assert_failure
  assert_contains "$output" "flag --default-runtime"
  assert_absent /etc/docker/daemon.json

  loaded() { docker info --format '{{.DefaultRuntime}} {{.Runtimes.site.Path}} {{.Runtimes.nvidia.Path}}'; }
  configure docker --replace --restart
  assert_prints "site /usr/sbin/runc /usr/local/bin/accel-nvidia-container-runtime" loaded
  stop_docker
  start_docker "${flags[@]}" --default-runtime=site
  configure docker --remove --restart
  assert_prints "site /usr/sbin/runc /usr/bin/true" loaded
  assert_absent '/etc/docker/daemon*'
}

@test "a run that is killed while Docker reloads is made good by the next" {
  start_host mixed
  write_in_sandbox /etc/docker/daemon.json <<<'{"debug":false}'
  start_docker
  configure docker --set-as-default --restart
  run in_sandbox strace -qq -o /dev/null -e inject=kill:signal=KILL:error=EPERM accel-ctk configure docker --remove --restart
  assert_failure
  configure docker --remove --restart
  assert_prints '{"debug":false}' in_sandbox sh -c 'cat /etc/docker/daemon*'
  refute_prints accel docker info --format '{{.DefaultRuntime}} {{.Runtimes}}'
}

# Sets CRI to the configuration that containerd's CRI plugin says it started with.
start_cri() {
  start_containerd
  ctr plugins ls | grep -E ' cri .* ok' || fail "$(<"$SANDBOX/containerd.log")"
  CRI=$(grep 'Start cri plugin with config' "$SANDBOX/containerd.log")
}

count_in() { grep -o -- "$2" <<<"$1" | wc -l; }

@test "containerd loads four runtimes with runc's options" {
  start_host none
  containerd config default | sed 's/SystemdCgroup = false/SystemdCgroup = true/' |
    write_in_sandbox /etc/containerd/config.toml
  configure containerd --set-as-default
  start_cri
  assert_contains "$CRI" DefaultRuntimeName:accel {accel,amd,habana,nvidia,runc}':{Type:io.containerd.runc.v2'
  assert_equal "$(count_in "$CRI" 'BinaryName:/usr/local/bin/accel-[a-z-]*runtime SystemdCgroup:true')" 4
}

@test "containerd keeps its built-in runc, and the settings of an import" {
  start_host none
  write_in_sandbox /etc/containerd/config.toml <<<$'version = 2\nimports = ["/etc/containerd/conf.d/*.toml"]'
  write_in_sandbox /etc/containerd/conf.d/site.toml \
    <<<$'version = 2\n[plugins."io.containerd.grpc.v1.cri"]\nsandbox_image = "localhost/site"'
  configure containerd
  start_cri
  assert_contains "$CRI" DefaultRuntimeName:runc SandboxImage:localhost/site {habana,runc}':{Type:io.containerd'
}

check_podman() {
  start_host gaudi2-8
  set_up_podman
  podman_import debian
  in_sandbox chmod -R a+rw /dev/accel /dev/infiniband
  # An administrator's umask must not hide the drop-in from users.
  (umask 077 && configure podman)
  assert_prints "$GRANTED" podman --runtime habana run "${JOB[@]}"
  assert_prints "$NOT_GRANTED" podman run "${JOB[@]}"
  configure podman --set-as-default
  assert_prints "$GRANTED" podman run "${JOB[@]}"
  configure podman --remove
  assert_prints "$NOT_GRANTED" podman run "${JOB[@]}"
}

@test "Podman serves a name, then the default" { check_podman; }
@test "rootless Podman does too" { ROOTLESS=1 check_podman; }

@test "Apptainer's --nv calls our hook, until removal" {
  start_host h100-8
  start_apptainer
  build_apptainer_image /scratch/image --sandbox
  local before job=(as_alice NVIDIA_VISIBLE_DEVICES=1 apptainer --silent exec --nv --contain /scratch/image)
  before=$(in_sandbox cat /etc/apptainer/apptainer.conf)
  configure apptainer
  run --separate-stderr "${job[@]}" sh -c 'ls /dev/nvidia[0-9]* | wc -l; probe load libcuda.so.1'
  assert_success
  assert_equal "${lines[0]}" 1
  assert_contains "${lines[1]}" /usr/.accel/
  configure apptainer --remove
  assert_equal "$(in_sandbox cat /etc/apptainer/apptainer.conf)" "$before"
  assert_prints_nothing in_sandbox find /etc/apptainer -name '*accel*'
}

# The sandbox has no systemd, so this records what systemctl is asked.
stand_in_for_systemctl() {
  write_in_sandbox /usr/local/bin/systemctl <<<$'#!/bin/sh\necho "$@" >>/run/systemctl.log\nexit '"$1"
  in_sandbox chmod +x /usr/local/bin/systemctl
}

restarting() { in_sandbox env PATH=/usr/local/bin accel-ctk configure "$@" --restart; }

@test "--restart reloads once, and --dry-run does nothing" {
  start_host none
  stand_in_for_systemctl 0
  run restarting docker --dry-run
  assert_contains "$output" '+      "path": "/usr/local/bin/accel-container-runtime"' "Dry run"
  in_sandbox test ! -e /etc/docker
  restarting docker
  assert_prints "Nothing to change, so nothing is restarted." restarting docker
  assert_prints "reload docker" in_sandbox cat /run/systemctl.log

  stand_in_for_systemctl 1
  run restarting containerd
  assert_failure
  assert_contains "$output" 'the files are written, but `systemctl restart containerd` failed'
}

@test "an ordinary user is told what to do" {
  start_host none
  run in_sandbox setpriv --reuid 65534 --regid 65534 --clear-groups accel-ctk configure docker
  assert_failure
  assert_contains "$output" "Permission denied" "as root" --config
}
