# The chart on three real nodes, each in a sandbox, with simulated hardware. The tests are the steps of one story.
# shellcheck disable=SC2016,SC2030,SC2031,SC2034

load ../rig/helpers
load ../rig/engines/kubernetes
load ../rig/engines/podman
load ../rig/engines/installer

CHART=$REPO_DIR/packaging/helm/accel-container-toolkit
NAME=accel-container-toolkit
NODES=(rig worker-2 worker-3)

# on NODE CMD...: a helper's command, in that node's sandbox.
on() (
  if [[ $1 != rig ]]; then BATS_TEST_TMPDIR=$BATS_FILE_TMPDIR/$1 SANDBOX=$BATS_FILE_TMPDIR/$1/sandbox; fi
  "${@:2}"
)

# join_worker NUMBER: a node that a veth pair joins to the first.
join_worker() {
  local name=worker-$1 address=192.0.2.$1
  NODE_ADDRESS=$address on "$name" set_up_node
  nsenter --target "$(<"$SANDBOX/pid")" --net ip link add "$name" type veth peer uplink netns "$(<"$BATS_FILE_TMPDIR/$name/sandbox/pid")"
  in_sandbox sh -ec 'ip link set $0 up; ip route add $1 dev $0; echo $1 $0 >>/etc/hosts' "$name" "$address"
  on "$name" in_sandbox sh -ec 'hostname $0; rm /usr/local/bin/accel-*; ip address delete $1/32 dev lo; ip link set uplink up
    ip route add $1 dev uplink; ip route add $2 dev uplink' "$name" "$API_ADDRESS" "$NODE_ADDRESS"
  sed "s/127.0.0.1/$API_ADDRESS/" "$SANDBOX/kubeconfig" >"$BATS_FILE_TMPDIR/$name/sandbox/kubeconfig"
  on "$name" start_containerd
  on "$name" import_pause_image
  podman save example.com/accel-installer:1 | on "$name" ctr images import -
  on "$name" provide_systemctl
  NODE_ADDRESS=$address on "$name" start_kubelet
}

setup_file() {
  set_up_node
  WITH_ACCOUNTS=1 start_node_for_installer nodelifecycle
  join_worker 2
  join_worker 3
  eventually kubectl wait --for condition=Ready --timeout 5s "${NODES[@]/#/node/}"
}

teardown_file() {
  local node
  for node in "${NODES[@]}"; do on "$node" stop_sandbox; done
}

setup() { [[ ! -e $BATS_FILE_TMPDIR/failed ]] || fail "an earlier step failed"; }
teardown() { [[ $BATS_TEST_COMPLETED ]] || touch "$BATS_FILE_TMPDIR/failed"; }

labelled() { kubectl get nodes --selector "$NAME/ready${1:+=$1}" -o 'jsonpath={.items[*].metadata.name}'; }
waiting_nodes() { kubectl logs --selector app.kubernetes.io/component=installer | grep -c "Waiting for other nodes"; }

@test "the nodes restart their engines one at a time" {
  local node
  # A restart that begins during another node's is noted.
  for node in "${NODES[@]}"; do
    on "$node" in_sandbox sed -i -e "1a mkdir $BATS_FILE_TMPDIR/busy || touch $BATS_FILE_TMPDIR/overlap" \
      -e "\$a rmdir $BATS_FILE_TMPDIR/busy || :" /usr/local/sbin/systemctl
  done
  # All three are ready to go when this lease is deleted.
  kubectl create -f - <<<'{"apiVersion": "coordination.k8s.io/v1", "kind": "Lease",
    "metadata": {"name": "'$NAME'-turn-1"}, "spec": {"holderIdentity": "another '"$(date +%s)"'"}}'
  helm install $NAME "$CHART" --set image.tag=1
  eventually assert_prints 3 waiting_nodes
  kubectl delete lease $NAME-turn-1
  kubectl rollout status --timeout 600s daemonset/$NAME
  assert_prints "${NODES[*]}" labelled true
  for node in "${NODES[@]}"; do assert_prints 1 on "$node" restarts; done
  [[ ! -e $BATS_FILE_TMPDIR/overlap ]]
}

@test "an upgrade reaches the nodes that work while one is down" {
  on worker-3 stop_sandbox
  eventually kubectl wait --for condition=Ready=Unknown --timeout 5s node/worker-3
  helm upgrade $NAME "$CHART" --reuse-values --set settings.shm.size=3g
  local node
  for node in rig worker-2; do eventually assert_prints 3g on $node in_sandbox "$BIN/accel-ctk" config get shm.size; done
}

@test "an uninstall restores the nodes that work, and names the one that is down" {
  run helm uninstall $NAME --timeout 600s
  assert_success
  assert_contains "$output" "down or no longer selected: worker-3"
  assert_prints worker-3 labelled not-removed
  assert_prints worker-3 labelled
  local node
  for node in rig worker-2; do on $node assert_absent '/opt/accel-*' '/etc/accel-*' '/etc/containerd/*accel*'; done
}
