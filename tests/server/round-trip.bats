# From a vendor's toolkit to ours and back, under running jobs. The devices are simulated, and the vendor's
# package is a stand-in whose runtime notes each container that it creates.
# shellcheck disable=SC2016,SC2154

load helpers

PACKAGES=(accel-container-toolkit{-compat,})

setup() {
  start_sandbox --server --host mixed --share "$BATS_RUN_TMPDIR"
  docker_import debian
  tar -C "$SANDBOX/image-debian" -cf "$SANDBOX/image.tar" .
  podman import --quiet "$SANDBOX/image.tar" localhost/debian
}
teardown() { stop_sandbox; }

install_ours() { in_sandbox dpkg -i "$BUILD_DIR"/packages/accel-container-toolkit_*.deb; }

install_vendors() {
  local tree=$BATS_TEST_TMPDIR/vendor
  mkdir -p "$tree"/{DEBIAN,usr/bin}
  printf '%s\n' 'Package: nvidia-container-toolkit' 'Version: 1' 'Architecture: all' 'Maintainer: none' \
    'Description: a stand-in' >"$tree/DEBIAN/control"
  printf '%s\n' '#!/bin/sh' 'case "$*" in *" create "*) echo "$*" >>/run/vendor.log ;; esac' 'exec runc "$@"' |
    install /dev/stdin "$tree/usr/bin/nvidia-container-runtime"
  dpkg-deb --build "$tree" >/dev/null
  in_sandbox dpkg -i "$tree.deb"
}

set_up_vendor() {
  install_vendors
  write_in_sandbox /etc/nvidia-container-runtime/config.toml <<<'accept-nvidia-visible-devices-envvar-when-unprivileged = false'
  in_sandbox sed -i 's/^{/{"runtimes": {"nvidia": {"path": "nvidia-container-runtime"}}, /' /etc/docker/daemon.json
  restart_docker
}

# start_job ENGINE NAME OPTION...: it exits 0 only on SIGTERM.
start_job() {
  "$1" run --detach --name "$2" --network none "${LIMITS[@]}" "${@:3}" debian \
    sh -c 'trap "exit 0" TERM; touch /dev/shm/up; sleep 3600 & wait; exit 1'
}

# assert_stops_and_starts ENGINE NAME...
assert_stops_and_starts() {
  local name
  for name in "${@:2}"; do
    wait_until 30 "$1" exec "$name" ls /dev/shm/up
    "$1" stop "$name"
    assert_equal "$name $("$1" inspect --format '{{.State.ExitCode}}' "$name")" "$name 0"
    "$1" start "$name"
  done
}

assert_no_trace() {
  assert_prints_nothing in_sandbox find /usr/bin /usr/lib/{systemd,tmpfiles.d,udev} /etc /run/cdi -name '*accel*'
  refute_prints accel docker info --format '{{json .Runtimes}} {{.DefaultRuntime}}'
}

@test "every container of every stage stops and starts after a purge, and then nothing is left" {
  local original dockerd
  set_up_vendor
  original=$(in_sandbox cat /etc/docker/daemon.json) dockerd=$(systemctl show -P MainPID docker)
  start_job docker vendors --runtime nvidia
  start_job docker plain
  start_job podman plain

  install_ours
  in_sandbox apt-get install --yes "$BUILD_DIR"/packages/accel-container-toolkit-compat_*.deb
  # Docker has not been told of us, and the vendor's name is already ours, with its restriction.
  run --separate-stderr docker run --rm --runtime nvidia -e NVIDIA_VISIBLE_DEVICES=all debian probe open /dev/nvidia0
  assert_output "/dev/nvidia0 ENOENT"
  start_job docker compat --runtime nvidia

  in_sandbox accel-ctk configure docker --replace --set-as-default --restart
  in_sandbox accel-ctk configure podman --replace --set-as-default
  start_job docker gpu --runtime nvidia --cap-add SYS_ADMIN -e NVIDIA_VISIBLE_DEVICES=1
  docker exec gpu nvidia-smi
  start_job docker default
  start_job podman default -e AMD_VISIBLE_DEVICES=0
  docker create --name idle --runtime habana debian true

  run in_sandbox apt-get purge --yes "${PACKAGES[@]}"
  assert_success
  assert_contains "$output" "may use them: accel, habana." "sudo /usr/bin/accel-ctk uninstall" "rm /usr/bin/nvidia-container-runtime"
  assert_absent '/run/cdi/*'
  assert_equal "$(systemctl is-active accel-cdi-refresh.path)" inactive
  docker run --rm debian true
  podman run --rm "${LIMITS[@]}" debian true
  assert_stops_and_starts docker vendors plain compat gpu default
  assert_stops_and_starts podman plain default
  docker start idle

  install_vendors
  assert_stops_and_starts docker gpu
  assert_contains "$(in_sandbox cat /run/vendor.log)" "$(docker inspect --format '{{.Id}}' gpu)"
  docker rm --force default idle
  podman rm --force default
  in_sandbox accel-ctk uninstall
  assert_no_trace
  assert_prints "$original" in_sandbox cat /etc/docker/daemon.json
  assert_prints "$dockerd" systemctl show -P MainPID docker
}

@test "without a container that needs us, a purge leaves nothing and restarts nothing" {
  local original reloaded
  original=$(in_sandbox cat /etc/docker/daemon.json)
  start_job docker plain
  reloaded=$(systemctl show -P UnitsLoadTimestampMonotonic)
  install_ours
  install_compat
  in_sandbox sh -ec 'accel-ctk configure docker --set-as-default --restart; accel-ctk configure podman --set-as-default
    accel-ctk config set shm.size 1g; nvidia-ctk cdi generate --output /etc/cdi/nvidia.yaml'
  in_sandbox apt-get purge --yes "${PACKAGES[@]}"
  assert_no_trace
  assert_absent '/etc/cdi/*' '/usr/bin/nvidia-container*'
  assert_prints "$original" in_sandbox cat /etc/docker/daemon.json
  docker exec plain true
  # A reload of systemd would take the devices from containers that a vendor's hook has served.
  assert_prints "$reloaded" systemctl show -P UnitsLoadTimestampMonotonic
}

@test "a job over crun, and a containerd that has not restarted, are served until they are gone" {
  install_ours
  in_sandbox containerd config default | write_in_sandbox /etc/containerd/config.toml
  in_sandbox sh -ec 'accel-ctk configure containerd --restart; accel-ctk configure docker --restart; accel-ctk config set runtimes crun'
  start_job podman over-crun --runtime /usr/bin/accel-container-runtime
  in_sandbox accel-ctk config unset runtimes
  start_job docker over-runc --runtime accel
  in_sandbox dpkg --purge accel-container-toolkit
  assert_stops_and_starts podman over-crun
  assert_stops_and_starts docker over-runc
  podman rm --force over-crun
  docker rm --force over-runc
  assert_contains "$(in_sandbox accel-ctk uninstall)" 'until `systemctl restart containerd`'
  systemctl restart containerd
  in_sandbox accel-ctk uninstall
  assert_no_trace
}

@test "installing again takes back what stayed" {
  install_ours
  in_sandbox accel-ctk configure docker --set-as-default --restart
  start_job docker job -e AMD_VISIBLE_DEVICES=0
  in_sandbox dpkg --remove accel-container-toolkit
  install_ours
  in_sandbox accel-ctk configure docker --restart
  assert_stops_and_starts docker job
  docker exec job ls /dev/kfd
}
