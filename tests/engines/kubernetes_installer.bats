# The cluster installer's plain manifests against a real node, with simulated hardware. The tests are the steps of one story.
# shellcheck disable=SC2016

load ../rig/helpers
load ../rig/engines/kubernetes
load ../rig/engines/podman
load ../rig/engines/installer

MANIFESTS=$REPO_DIR/runtime-config/kubernetes
SETTINGS=/etc/accel-container-runtime/config.toml

setup_file() {
  set_up_node
  printf '[kubernetes]\ntrusted_namespaces = ["monitoring"]\n\n[shm]\nsize = "100m" # ours\n' | write_settings
  in_sandbox cp "$SETTINGS" /run/original-settings.toml
  WITH_ACCOUNTS=1 start_node_for_installer
}

teardown_file() { stop_sandbox; }

installer() { kubectl --namespace kube-system "$@"; }
installer_log() { installer logs --selector app.kubernetes.io/name=accel-installer --tail 200; }
installer_says() { [[ $(installer_log) == *"$1"* ]]; }

wait_for_rollout() {
  installer rollout status --timeout 180s daemonset/accel-installer >/dev/null || fail "$(installer_log)"
}

@test "the manifests are what the chart renders" {
  PATH=$KUBERNETES_BIN:$PATH "$REPO_DIR/packaging/installer/render-manifests" | diff - "$MANIFESTS/installer/installer.yaml"
}

@test "it leaves the control plane alone" {
  kubectl label node rig node-role.kubernetes.io/control-plane=
  kubectl apply -k "$MANIFESTS/installer"
  installer wait --for 'jsonpath={.status.observedGeneration}=1' daemonset/accel-installer
  assert_prints 0 installer get daemonset accel-installer -o 'jsonpath={.status.desiredNumberScheduled}'
}

@test "it installs, registers and sets the policy, and makes up for a restart that failed" {
  in_sandbox touch /run/restart-fails-{to-install,to-undo}
  kubectl label node rig node-role.kubernetes.io/control-plane-
  eventually installer_says "Installed in"
  wait_for_rollout
  assert_contains "$(installer logs daemonset/accel-installer --previous)" "systemctl restart containerd\` failed"
  assert_equal "$(in_sandbox cat /run/systemctl.log)" "restart containerd"
  assert_contains "$(installer exec daemonset/accel-installer -- accel-ctk doctor)" "the running containerd has loaded our handlers"

  start_pod job 'limit("habana.ai/gaudi"; 1)' 'env("HABANA_VISIBLE_DEVICES"; "all")'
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
  local container next=$BATS_TEST_TMPDIR/next
  container=$(container_of job)
  build_next_installer "$next"
  start_daemon watcher sh -c 'until [ -e /run/upgraded ]; do "$0" --version >/dev/null || echo broken; sleep 0.01; done' \
    "$BIN"/accel-container-runtime
  installer set image daemonset/accel-installer installer=example.com/accel-installer:2
  wait_for_rollout
  in_sandbox touch /run/upgraded

  in_sandbox diff -r --exclude 'accel-*-container-runtime' "$next/bin" "$BIN"
  assert_prints_nothing cat "$SANDBOX/watcher.log"
  assert_equal "$(restarts)" 1
  assert_equal "$(container_of job)" "$container"
  run in_pod job 'devices; echo $HABANA_VISIBLE_DEVICES'
  assert_output "gaudi$(allocated job AM2404)" "$(allocated job AM2404)"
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
  eventually installer_says "Pods still use $BIN"
  refute_prints default_runtime_name in_sandbox cat "$CONTAINERD_CONFIG"
  assert_equal "$(in_pod job devices)" "gaudi$(allocated job AM2404)"
  delete_pods

  installer rollout restart daemonset/accel-installer
  wait_for_rollout
  installer_says "Removed from $BIN"
  in_sandbox cmp /run/original.toml "$CONTAINERD_CONFIG"
  in_sandbox test ! -e "$BIN"
  in_sandbox cmp /run/original-settings.toml "$SETTINGS"
  start_pod ordinary 'del(.spec.runtimeClassName)'
  kubectl delete -k "$MANIFESTS/remove"
  assert_equal "$(kubectl get runtimeclass -o name)" runtimeclass.node.k8s.io/nvidia
}
