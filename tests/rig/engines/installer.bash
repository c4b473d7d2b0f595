# The cluster installer's image on a node in the sandbox: `load ../rig/engines/installer`, after kubernetes and podman.
# The sandbox has no systemd, so its `systemctl` is a script that restarts containerd.
# shellcheck disable=SC2016,SC2034

BIN=/opt/accel-container-toolkit/bin

# build_installer TAG BUILD_FOLDER
build_installer() {
  as_podman_user env ACCEL_BUILD_DIR="$2" "$REPO_DIR/packaging/installer/build-image" podman \
    "example.com/accel-installer:$1" --build-arg BASE=localhost/debian --pull=never --quiet
  podman save "example.com/accel-installer:$1" | ctr images import -
}

# containerd is started from the first process's namespaces and cgroups, as systemd would, not from the pod's.
# Each file /run/restart-fails-* makes one restart fail.
provide_systemctl() {
  in_sandbox mkfifo /run/restart
  start_daemon supervisor bash -c 'while read -r </run/restart; do
      pid=$(</run/containerd.pid) && kill "$pid" && tail -s 0.05 --pid "$pid" -f /dev/null
      containerd & echo $! >/run/containerd.pid
    done'
  write_in_sandbox /usr/local/sbin/systemctl <<'SH'
#!/bin/sh
for file in /run/restart-fails-*; do
  if rm "$file" 2>/dev/null; then exit 1; fi
done
echo "$*" >>/run/systemctl.log
old=$(cat /run/containerd.pid)
echo >/run/restart
while [ "$(cat /run/containerd.pid)" = "$old" ]; do sleep 0.1; done
until ctr version >/dev/null 2>&1; do sleep 0.1; done
SH
  in_sandbox chmod +x /usr/local/sbin/systemctl
}

restarts() { in_sandbox cat /run/systemctl.log | wc -l; }

container_of() { kubectl get pod "$1" -o 'jsonpath={.status.containerStatuses[0].containerID}'; }

# build_next_installer FOLDER: the tag 2, whose programs differ from this build's.
build_next_installer() {
  local program
  mkdir -p "$1/bin"
  for program in accel-{container-runtime,container-hook,ctk}; do
    cat "$BUILD_DIR/bin/$program" - <<<"the next version" >"$1/bin/$program"
  done
  build_installer 2 "$1"
}

# start_node_for_installer [MORE_CONTROLLERS]
# After set_up_node: a node with Gaudi cards and nothing of ours, and the installer's image with the tag 1.
start_node_for_installer() {
  in_sandbox sh -c 'rm /usr/local/bin/accel-*'
  in_sandbox cp "$CONTAINERD_CONFIG" /run/original.toml
  start_node
  start_controllers "$@"
  start_plugin gaudi
  import_job_image
  provide_systemctl
  set_up_podman
  podman_import debian
  build_installer 1 "$BUILD_DIR"
  wait_for_allocatable habana.ai/gaudi 8
}
