# The cluster installer against a real node, with simulated hardware. The tests are the steps of one story.
# The sandbox has no systemd, so its `systemctl` is a script that restarts containerd.
# shellcheck disable=SC2016

load ../rig/helpers
load ../rig/engines/kubernetes
load ../rig/engines/podman

MANIFESTS=$REPO_DIR/runtime-config/kubernetes
BIN=/opt/accel-container-toolkit/bin
SETTINGS=/etc/accel-container-runtime/config.toml

# build_installer TAG BUILD_FOLDER
build_installer() {
  as_podman_user env ACCEL_BUILD_DIR="$2" "$REPO_DIR/packaging/installer/build-image" podman \
    "example.com/accel-installer:$1" --build-arg BASE=localhost/debian --pull=never --quiet
  podman save "example.com/accel-installer:$1" | ctr images import -
}

# containerd is started from the first process's namespaces and cgroups, as systemd would, not from the pod's.
provide_systemctl() {
  in_sandbox mkfifo /run/restart
  start_daemon supervisor bash -c 'while read -r </run/restart; do
      pid=$(</run/containerd.pid) && kill "$pid" && tail -s 0.05 --pid "$pid" -f /dev/null
      containerd & echo $! >/run/containerd.pid
    done'
  write_in_sandbox /usr/local/sbin/systemctl <<'SH'
#!/bin/sh
[ ! -e /run/restart-fails ] || exit 1
echo "$*" >>/run/systemctl.log
old=$(cat /run/containerd.pid)
echo >/run/restart
while [ "$(cat /run/containerd.pid)" = "$old" ]; do sleep 0.1; done
until ctr version >/dev/null 2>&1; do sleep 0.1; done
SH
  in_sandbox chmod +x /usr/local/sbin/systemctl
}

setup_file() {
  set_up_node
  in_sandbox sh -c 'rm /usr/local/bin/accel-*'
  in_sandbox cp "$CONTAINERD_CONFIG" /run/original.toml
  printf '[kubernetes]\ntrusted_namespaces = ["monitoring"]\n\n[shm]\nsize = "100m" # ours\n' | write_settings
  in_sandbox cp "$SETTINGS" /run/original-settings.toml
  start_node
  start_controllers
  start_plugin gaudi
  import_job_image
  provide_systemctl
  set_up_podman
  podman_import debian
  build_installer 1 "$BUILD_DIR"
  wait_for_allocatable habana.ai/gaudi 8
}

teardown_file() { stop_sandbox; }

installer() { kubectl --namespace kube-system "$@"; }
installer_log() { installer logs --selector app.kubernetes.io/name=accel-installer --tail 200; }
installer_says() { [[ $(installer_log) == *"$1"* ]]; }
restarts() { in_sandbox cat /run/systemctl.log | wc -l; }

wait_for_rollout() {
  installer rollout status --timeout 180s daemonset/accel-installer >/dev/null || fail "$(installer_log)"
}

container_of() { kubectl get pod "$1" -o 'jsonpath={.status.containerStatuses[0].containerID}'; }

@test "it installs, registers and sets the policy, and makes up for a restart that failed" {
  in_sandbox touch /run/restart-fails
  kubectl apply -k "$MANIFESTS/installer"
  eventually installer_says "systemctl restart containerd failed"
  in_sandbox rm /run/restart-fails
  wait_for_rollout
  assert_equal "$(in_sandbox cat /run/systemctl.log)" "restart containerd"
  assert_equal "$(in_sandbox ls -A $BIN | xargs)" "accel-container-hook accel-container-runtime accel-ctk"

  start_pod job 'limit("habana.ai/gaudi"; 1)' 'env("AMD_VISIBLE_DEVICES"; "all")'
  run in_pod job 'devices; df -m /dev/shm | awk "END { print \$2 }"'
  assert_output "gaudi$(allocated job AM2404)" 100
  assert_contains "$(kubectl logs job)" 'kubernetes.policy is "allocations"'
}

@test "ending its pod removes nothing and restarts nothing" {
  installer delete daemonset accel-installer --cascade=foreground --timeout 180s
  start_pod meanwhile 'limit("habana.ai/gaudi"; 1)'
  assert_equal "$(in_pod meanwhile 'ls /dev/infiniband | wc -l')" 1
  kubectl delete pod meanwhile
  kubectl apply -k "$MANIFESTS/installer"
  wait_for_rollout
  installer_says "Nothing to change"
  assert_equal "$(restarts)" 1
}

@test "a pod runs through an upgrade, and the runtime is never missing or partial" {
  local container program next=$BATS_TEST_TMPDIR/next
  container=$(container_of job)
  mkdir -p "$next/bin"
  for program in accel-{container-runtime,container-hook,ctk}; do
    cat "$BUILD_DIR/bin/$program" - <<<"the next version" >"$next/bin/$program"
  done
  build_installer 2 "$next"
  start_daemon watcher sh -c 'until [ -e /run/upgraded ]; do "$0" --version >/dev/null || echo broken; sleep 0.01; done' \
    $BIN/accel-container-runtime
  installer set image daemonset/accel-installer installer=example.com/accel-installer:2
  wait_for_rollout
  in_sandbox touch /run/upgraded

  in_sandbox diff -r "$next/bin" $BIN
  assert_equal "$(<"$SANDBOX/watcher.log")" ""
  assert_equal "$(restarts)" 1
  assert_equal "$(container_of job)" "$container"
  run in_pod job 'devices; echo $AMD_VISIBLE_DEVICES'
  assert_output "gaudi$(allocated job AM2404)" void
}

@test "it becomes the default runtime when asked" {
  installer set env daemonset/accel-installer SET_AS_DEFAULT=true
  wait_for_rollout
  assert_equal "$(restarts)" 2
  start_pod classless 'del(.spec.runtimeClassName)' 'limit("habana.ai/gaudi"; 1)'
  assert_equal "$(in_pod classless 'ls /dev/infiniband | wc -l')" 1
  assert_equal "$(in_pod job devices)" "gaudi$(allocated job AM2404)"
}

@test "removal is explicit, waits for the last container, and leaves the files as they were" {
  kubectl apply -k "$MANIFESTS/remove"
  wait_for_rollout
  eventually installer_says "Containers still use $BIN"
  in_sandbox cmp /run/original.toml "$CONTAINERD_CONFIG"
  delete_pods

  installer rollout restart daemonset/accel-installer
  wait_for_rollout
  installer_says "Removed from $BIN"
  assert_equal "$(in_sandbox ls -A $BIN)" ""
  in_sandbox cmp /run/original-settings.toml "$SETTINGS"
  start_pod ordinary 'del(.spec.runtimeClassName)'
}
