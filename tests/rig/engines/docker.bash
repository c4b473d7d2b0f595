# A real Docker daemon in the sandbox: `load ../rig/engines/docker`, after ../rig/helpers.

# start_docker [DOCKERD_OPTION...]: /etc/docker/daemon.json is the test's to write beforehand.
start_docker() {
  start_daemon dockerd dockerd --bridge=none --iptables=false --ip-forward=false --ip-masq=false \
    --exec-opt native.cgroupdriver=cgroupfs "$@"
  wait_until 120 docker_answers || fail "dockerd did not start:" "$(<"$SANDBOX/dockerd.log")"
}

# For a restart; stop_sandbox ends the daemon too.
stop_docker() {
  # shellcheck disable=SC2016
  in_sandbox sh -c 'kill "$(cat /run/docker.pid)"'
  wait_until 120 in_sandbox test ! -e /run/docker.pid
}

docker_answers() { docker version >/dev/null 2>&1; }

# in_docker_environment CMD...: none of the caller's contexts, hosts or credentials apply.
in_docker_environment() {
  in_sandbox env -u DOCKER_CONTEXT -u DOCKER_TLS_VERIFY -u DOCKER_API_VERSION \
    DOCKER_HOST=unix:///run/docker.sock DOCKER_CONFIG=/run/docker-client "$@"
}

# The client that was packaged with the daemon, whatever else is on PATH.
docker() { in_docker_environment /usr/bin/docker "$@"; }

# docker_import KIND [NAME [IMPORT_OPTION...]]: one of make-image's kinds, by default under that name.
docker_import() {
  local tree=$SANDBOX/image-$1
  [[ -d $tree ]] || make_image "$1" "$tree"
  tar -C "$tree" -c . | docker import "${@:3}" - "${2:-$1}" >/dev/null
}
