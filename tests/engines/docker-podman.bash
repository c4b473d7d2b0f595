# What the Docker, Podman and CDI tests share.
# shellcheck disable=SC2034,SC2016

load ../rig/helpers
load ../rig/engines/docker
load ../rig/engines/podman

READY=$REPO_DIR/runtime-config
PRECREATE_HOOK=$REPO_DIR/tests/engines/data/precreate-hook.json

# Puts the programs where the ready files expect them.
install_programs() {
  in_sandbox sh -c 'mv /usr/local/bin/accel-* /usr/bin && ln -sf accel-container-hook /usr/bin/nvidia-container-runtime-hook'
}

# start_docker_on HOST [SANDBOX_OPTION...]
start_docker_on() {
  start_sandbox --host "$@"
  install_programs
  write_in_sandbox /etc/docker/daemon.json <"$READY/docker/daemon.json"
  start_docker
  docker_import debian
}

# start_podman_on HOST [SANDBOX_OPTION...]: with the image in root's store and in alice's.
start_podman_on() {
  start_sandbox --host "$@"
  install_programs
  set_up_podman
  ROOTLESS='' podman_import debian
  ROOTLESS=1 podman_import debian
}

install_precreate_hook() {
  write_in_sandbox /usr/share/containers/oci/hooks.d/accel-container-hook.json <"$PRECREATE_HOOK"
}

# docker_run ARGUMENT..., podman_run ARGUMENT...: set status, output (stdout alone) and stderr.
docker_run() { run --separate-stderr docker run --rm --network none "$@"; }
podman_run() { run --separate-stderr podman run --rm "$@"; }

# podman_log_of RUN_ARGUMENT...: `podman run` itself may attach too late for what a hook has written.
podman_log_of() {
  podman run --replace --name logged "$@" >/dev/null 2>&1
  podman logs logged 2>&1
}

# Shell commands for a container.
SHM_KIB='df -k /dev/shm | awk "NR == 2 { print \$2 }"'
HAS_SYS_NICE='echo sys_nice=$((0x$(awk "/^CapEff/ { print \$2 }" /proc/self/status) >> 23 & 1))'
LIST_DEVICES='find /dev -type c | grep -E "accel|nvidia|dri|kfd|infiniband" | sort'

# Debian's crun cannot load its cgroup v2 device filter without CAP_SYS_RESOURCE, which test machines may lack.
podman_runtimes() {
  echo runc
  if [[ -n ${ROOTLESS-} ]] || in_sandbox test -d /sys/fs/cgroup/devices; then echo crun; fi
}
