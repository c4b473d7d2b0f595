# The chart, with real Helm on a real node. The hardware is simulated. The tests are the steps of one story.
# shellcheck disable=SC2016,SC2154

load ../rig/helpers
load ../rig/engines/kubernetes
load ../rig/engines/podman
load ../rig/engines/installer
load ../rig/guide

CHART=$REPO_DIR/packaging/helm/accel-container-toolkit
NAME=accel-container-toolkit

setup_file() {
  set_up_node
  WITH_ACCOUNTS=1 start_node_for_installer
  kubectl create namespace accel
  kubectl apply -f - <<<'{"apiVersion": "node.k8s.io/v1", "kind": "RuntimeClass", "metadata": {"name": "nvidia"}, "handler": "theirs"}'
}

teardown_file() { stop_sandbox; }

# Each step needs those before it, and would wait for minutes after one has failed.
setup() { [[ ! -e $BATS_FILE_TMPDIR/failed ]] || fail "an earlier step failed"; }
teardown() { [[ $BATS_TEST_COMPLETED ]] || touch "$BATS_FILE_TMPDIR/failed"; }

accel() { kubectl --namespace accel "$@"; }
installer_log() { accel logs --selector app.kubernetes.io/component=installer --tail 200; }
installer_says() { [[ $(installer_log) == *"$1"* ]]; }
upgrade() { helm upgrade $NAME "$CHART" --namespace accel --reuse-values "$@" >/dev/null; }
wait_for_rollout() { accel rollout status --timeout 180s daemonset/$NAME >/dev/null || fail "$(installer_log)"; }
node_field() { kubectl get node rig -o "jsonpath={$1}"; }
ready_label() { node_field '.metadata.labels.accel-container-toolkit/ready'; }
test_pod() { accel get pods -o name | grep -o "$NAME-test-.*"; }
test_pod_was_warned() { accel get events --field-selector "involvedObject.name=$(test_pod)" | grep -qF "$1"; }
shm_of() { in_pod "$1" 'df -m /dev/shm | awk "END { print \$2 }"'; }

assert_node_is_as_it_was() {
  in_sandbox cmp /run/original.toml "$CONTAINERD_CONFIG"
  assert_absent '/opt/accel-*' '/etc/accel-*' '/etc/containerd/*accel*' '/run/accel-installer*'
  assert_prints_nothing ready_label
}

@test "the chart passes helm lint, and refuses a misspelt value" {
  helm lint --strict "$CHART"
  run helm template "$CHART" --set setasdefault=true
  assert_failure
  assert_contains "$output" setasdefault
  run helm template "$CHART" --set 'affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms[0].matchExpressions[0].key=mine'
  assert_contains "$output" '[{"key":"mine"},{"key":"node-role.kubernetes.io/control-plane"'
}

@test "the chart renders the same with and without a cluster, and its classes can do without the label" {
  local alone
  alone=$(helm template "$CHART")
  assert_prints "$alone" helm template "$CHART" --dry-run=server --take-ownership
  assert_contains "$(helm template "$CHART" --show-only templates/runtimeclasses.yaml --set classesSelectReadyNodes=null)" nodeSelector
  refute_prints nodeSelector helm template "$CHART" --show-only templates/runtimeclasses.yaml --set classesSelectReadyNodes=false
}

@test "the values of release 0.2.0 are still accepted, and apply" {
  local values=$BATS_TEST_TMPDIR/values.yaml
  # Other values than the defaults, which the chart would also use if it ignored the file.
  sed 's/accel-installer$/mine/; s/tag: ""/tag: "7"/; s/^readyLabel: .*/readyLabel: example.com\/mine-is-ready/' \
    "$REPO_DIR/tests/released/0.2.0/helm/values.yaml" >"$values"
  run helm template "$CHART" --values "$values"
  assert_success
  assert_contains "$output" "kind: DaemonSet" example.com/mine:7 example.com/mine-is-ready
}

@test "the control plane is left alone, and a node waits for its turn" {
  kubectl label node rig node-role.kubernetes.io/control-plane=
  kubectl taint node rig example.com/other=1:PreferNoSchedule example.com/starting=1:NoSchedule
  accel create -f - <<<'{"apiVersion": "coordination.k8s.io/v1", "kind": "Lease",
    "metadata": {"name": "'$NAME'-turn-1"}, "spec": {"holderIdentity": "another '"$(date +%s)"'"}}'
  run helm install $NAME "$CHART" --namespace accel
  assert_contains "$output" 'RuntimeClass "nvidia"' "cannot be imported"
  helm install $NAME "$CHART" --namespace accel --set image.tag=1 --set 'startupTaints={example.com/starting}' \
    --set runtimeClasses.nvidia.enabled=false \
    --set settings.shm.size=100m --set testTimeoutSeconds=1
  accel wait --for 'jsonpath={.status.observedGeneration}=1' daemonset/$NAME
  assert_equal "$(accel get daemonset $NAME -o 'jsonpath={.status.desiredNumberScheduled}')" 0
  kubectl label node rig node-role.kubernetes.io/control-plane-
  eventually installer_says "Waiting for other nodes"
  in_sandbox cmp /run/original.toml "$CONTAINERD_CONFIG"
}

@test "a node on which the test container does not run in time is left as it was" {
  write_in_sandbox /etc/accel-container-runtime/config.toml <<<'runtimes = ["/nowhere/runc"]'
  accel delete lease $NAME-turn-1
  eventually installer_says "this node is as it was"
  assert_contains "$(installer_log)" "a test container did not run through our runtime: its pod is Pending" \
    "the next one is in an hour"
  in_sandbox cmp /run/original.toml "$CONTAINERD_CONFIG"
}

@test "the log says why the test container failed, even after an unrelated warning" {
  local pod
  upgrade --set testTimeoutSeconds=300
  eventually test_pod_was_warned /nowhere/runc
  pod=$(test_pod)
  # The API server lists events by name, so this one comes first.
  accel create -f - <<YAML
apiVersion: v1
kind: Event
metadata: {name: $pod.0}
involvedObject: {kind: Pod, namespace: accel, name: $pod}
type: Warning
message: 'dial "containerd.sock": connection refused'
YAML
  accel patch pod "$pod" --patch '{"spec": {"activeDeadlineSeconds": 1}}'
  eventually installer_says "this node is as it was"
  assert_contains "$(installer_log)" 'dial "containerd.sock": connection refused' /nowhere/runc "its pod is Failed"
  in_sandbox sh -c 'rm /etc/accel-container-runtime/config.toml; rmdir /etc/accel-container-runtime'
  assert_node_is_as_it_was
  assert_contains "$(node_field '.spec.taints[*].key')" example.com/starting
  assert_prints_nothing accel get leases -o name
  in_sandbox truncate -s 0 /run/systemctl.log
}

@test "a node that works is labelled and loses its start-up taint, and a Job that waited for it runs" {
  kubectl create -f - <<YAML
apiVersion: batch/v1
kind: Job
metadata: {name: train}
spec:
  template:
    spec:
      runtimeClassName: habana
      restartPolicy: Never
      tolerations: [{operator: Exists}]
      containers:
        - {name: main, image: "$JOB_IMAGE", command: [sh, -c, "devices; probe shm 90"], resources: {limits: {habana.ai/gaudi: 8}}}
YAML
  accel delete pods --selector app.kubernetes.io/component=installer
  wait_for_rollout
  assert_equal "$(ready_label) $(node_field '.spec.taints[*].key') $(restarts)" "true example.com/other 1"
  kubectl wait --for 'jsonpath={.status.succeeded}=1' --timeout 180s job/train
  assert_contains "$(kubectl logs job/train)" "$(echo gaudi{0..7})" "wrote 90 MiB"
  assert_equal "$(kubectl get pods -o 'jsonpath={.items[*].spec.nodeSelector}')" '{"accel-container-toolkit/ready":"true"}'
  kubectl delete job train --cascade=foreground
  wait_for_free_ports
}

@test "an operator can look at two workers through the installer's pod" {
  local worker
  for worker in worker-{0,1}; do create_pod "$worker" 'limit("habana.ai/gaudi"; 4)'; done
  wait_for_pods worker-0 worker-1
  assert_contains "$(accel exec daemonset/$NAME -- accel-ctk ps)" default/worker-{0,1}/main
  assert_contains "$(accel exec daemonset/$NAME -- accel-ctk inspect default/worker-1/main)" /dev/accel/accel
  run accel exec daemonset/$NAME -- accel-ctk doctor
  assert_contains "$output" "containerd: registered" 'a kubeadm node, with the policy "allocations"' "pods that name no runtime class"
  kubectl delete pod worker-1
}

@test "a wrong setting or folder changes no node, and a right setting arrives with no restart" {
  upgrade --set settings.shm.size=lots
  eventually installer_says "shm.size must be"
  assert_equal "$(in_sandbox "$BIN"/accel-ctk config get shm.size) $(ready_label)" "100m true"
  in_sandbox mount -t tmpfs -o noexec,X-mount.mkdir tmpfs /run/noexec
  upgrade --set settings.shm.size=200m --set installDir=/run/noexec/bin
  eventually installer_says "this node is as it was"
  assert_equal "$(in_sandbox "$BIN"/accel-ctk config get shm.size)" 100m
  eventually assert_prints_nothing in_sandbox ls -A /run/noexec # kubelet starts the next attempt at once.
  upgrade --set installDir= --values - <<<'settings: {gaudi: {max_devices: 8, swarm_resources: ["$(NAMESPACE) \"a\""]}}'
  wait_for_rollout
  start_pod later 'limit("habana.ai/gaudi"; 1)'
  assert_equal "$(shm_of later) $(restarts)" "200 1"
  assert_equal "$(in_sandbox "$BIN"/accel-ctk config get gaudi.swarm_resources)" '$(NAMESPACE) "a"'
}

@test "pods run through an upgrade that makes us the default, which serves a pod with no class" {
  local container
  container=$(container_of worker-0)
  build_next_installer "$BATS_TEST_TMPDIR/next"
  upgrade --set image.tag=2 --set setAsDefault=true
  wait_for_rollout
  in_sandbox diff -r --exclude 'accel-*-container-runtime' "$BATS_TEST_TMPDIR/next/bin" "$BIN"
  assert_equal "$(container_of worker-0) $(in_pod worker-0 'devices | wc -w')" "$container 4"
  start_pod classless 'del(.spec.runtimeClassName)' 'limit("habana.ai/gaudi"; 1)'
  assert_equal "$(shm_of classless)" 200

  upgrade --set setAsDefault=false
  wait_for_rollout
  refute_prints default_runtime_name in_sandbox cat "$CONTAINERD_CONFIG"
}

@test "helm uninstall restores the node, and deletes only its own runtime classes" {
  delete_pods
  helm uninstall $NAME --namespace accel --timeout 180s
  assert_node_is_as_it_was
  assert_equal "$(kubectl get runtimeclass -o 'jsonpath={.items[*].handler}')" theirs
  assert_prints_nothing accel get leases,jobs -o name
  start_pod ordinary 'del(.spec.runtimeClassName)'
}

@test "the guide for a cluster works word for word" {
  from_checkout() { cd "$REPO_DIR" && eval "$1"; }
  kubectl delete runtimeclass nvidia
  follow_guide kubernetes from_checkout
  # The removal's own pod ran under our runtime, which was the default. This stands for the next boot.
  eventually assert_prints_nothing kubectl --namespace kube-system get pods -o name
  in_sandbox sh -ec 'eval "$(sed -n s/^ExecStart=//p "$0")"; systemctl restart containerd' /etc/systemd/system/$NAME-removal.service
  in_sandbox cmp /run/original.toml "$CONTAINERD_CONFIG"
  assert_prints_nothing in_sandbox find /opt /etc -type f \
    \( -path '/opt/accel-container-toolkit/*' -o -path '/etc/accel-container-runtime/*' -o -path '/etc/systemd/*accel*' \)
}

@test "a release that no node took can be uninstalled" {
  helm install $NAME "$CHART" --namespace accel --set image.tag=1 --set nodeSelector.pool=none
  helm uninstall $NAME --namespace accel --timeout 60s
  assert_prints_nothing accel get daemonsets -o name
}
