# A current Debian with systemd as PID 1 and our deb installed. The devices are simulated.
# shellcheck disable=SC2016,SC2034,SC2154

# shellcheck source=tests/rig/helpers.bash
source "$(dirname "${BASH_SOURCE[0]}")/../rig/helpers.bash"
# shellcheck source=tests/rig/engines/docker.bash
source "$RIG_DIR/engines/docker.bash"

start_server() {
  start_sandbox --server --host mixed --share "$BATS_RUN_TMPDIR"
  in_sandbox dpkg -i "$BUILD_DIR"/packages/accel-container-toolkit_*.deb
  make_image debian "$SANDBOX/image-debian"
  tar -C "$SANDBOX/image-debian" -cf "$SANDBOX/image.tar" .
}

install_compat() { in_sandbox dpkg -i "$BUILD_DIR"/packages/accel-container-toolkit-compat_*.deb; }

systemctl() { in_sandbox systemctl "$@"; }

# docker.service allows three starts a minute.
restart_docker() { systemctl reset-failed docker && systemctl restart docker; }

# as_alice CMD...: in her own session, after start_alices_session.
as_alice() {
  in_sandbox systemd-run --quiet --pipe --wait --collect --machine alice@ --user -p KillMode=process \
    -E DOCKER_HOST=unix:///run/user/1000/docker.sock --expand-environment=no "$@" </dev/null 3>&- | cat
  return "${PIPESTATUS[0]}"
}

start_alices_session() {
  in_sandbox loginctl enable-linger alice
  systemctl start user@1000
}

# With the image debian. `as_alice docker` talks to it.
start_rootless_docker() {
  start_alices_session
  write_in_sandbox /var/lib/alice/.config/systemd/user/docker.service <<'UNIT'
[Service]
Environment=PATH=/usr/share/docker.io/contrib:/usr/sbin:/usr/bin SYSTEMD_DEVICE_VERIFY_SYSFS=0
ExecStart=/usr/share/docker.io/contrib/dockerd-rootless.sh --iptables=false --ip6tables=false --bridge=none --ip-forward=false
ExecReload=/bin/kill -s HUP $MAINPID
Delegate=yes
Type=notify
NotifyAccess=all
KillMode=mixed
UNIT
  in_sandbox chown -R alice: /var/lib/alice/.config
  as_alice systemctl --user daemon-reload
  as_alice systemctl --user start docker
  as_alice docker import "$SANDBOX/image.tar" debian
}

# As root, or as alice if ROOTLESS is set.
podman() {
  if [[ -z ${ROOTLESS-} ]]; then
    in_sandbox env -i PATH=/usr/sbin:/usr/bin HOME=/root podman "$@" 3>&-
  else
    as_alice podman "$@"
  fi
}

# The rig may lack CAP_SYS_RESOURCE, which Podman's default limits need.
LIMITS=(--ulimit nofile=1024:1024 --ulimit nproc=1024:1024)

# assert_has_only_gpu_1 ENGINE CONTAINER: of the host's two NVIDIA GPUs, whose minor numbers are 1 and 0.
assert_has_only_gpu_1() {
  run --separate-stderr "$1" exec "$2" sh -c 'probe open /dev/nvidia0 /dev/nvidiactl; probe mknod 195:1; nvidia-smi; probe shm 128'
  assert_output "/dev/nvidia0 ENXIO" "/dev/nvidiactl ENXIO" "195:1 EPERM" "nvidia-smi 580.95.05" "wrote 128 MiB"
}

# assert_keeps_gpu_1 ENGINE RUN_OPTION...: through two reloads of systemd and a restart.
assert_keeps_gpu_1() {
  local id
  echo "$*"
  id=$("$1" run --detach --cap-add MKNOD --stop-signal KILL "${@:2}" debian sleep 3600)
  assert_has_only_gpu_1 "$1" "$id"
  for _ in 1 2; do
    systemctl daemon-reload
    assert_has_only_gpu_1 "$1" "$id"
  done
  "$1" restart "$id"
  systemctl daemon-reload
  assert_has_only_gpu_1 "$1" "$id"
  "$1" rm --force "$id"
}
