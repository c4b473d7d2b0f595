# A one-node Kubernetes cluster in the sandbox: `load ../rig/engines/kubernetes`, after ../rig/helpers.

# shellcheck source=scripts/lib/packages.sh
source "$REPO_DIR/scripts/lib/packages.sh"
# shellcheck source=tests/rig/engines/containerd.bash
source "$REPO_DIR/tests/rig/engines/containerd.bash"

# kubelet refuses an address in 127/8. This one is on the sandbox's loopback interface.
NODE_ADDRESS=192.0.2.1
# The address at which pods expect the API server. There is no kube-proxy, so the server listens on it.
API_ADDRESS=203.0.113.1
JOB_IMAGE=example.com/job:1
KUBELET_RECORD=/var/lib/kubelet/device-plugins/kubelet_internal_checkpoint

kubernetes_prefix() {
  conda_install kubernetes kubernetes-server=1.34 kubernetes-node=1.34 kubernetes-client=1.34 etcd kubernetes-helm=4
}

kubectl() {
  in_sandbox "$KUBERNETES_BIN/kubectl" --kubeconfig "$SANDBOX/kubeconfig" --cache-dir /run/kubectl "$@"
}

helm() { in_sandbox env HOME=/root KUBECONFIG="$SANDBOX/kubeconfig" "$KUBERNETES_BIN/helm" "$@"; }

# Starts a sandbox with all three vendors' devices, and writes containerd's configuration.
set_up_node() {
  start_sandbox --host "$RIG_DIR/engines/kubernetes-node.json"
  KUBERNETES_BIN=$(kubernetes_prefix)/bin
  export KUBERNETES_BIN
  in_sandbox ip address add "$NODE_ADDRESS/32" dev lo
  in_sandbox ip address add "$API_ADDRESS/32" dev lo
  set_up_containerd
  # kubelet insists on these values, which are the whole machine's, so it is shown files that have them.
  local setting
  for setting in vm/{overcommit_memory=1,panic_on_oom=0} kernel/{panic=10,panic_on_oops=1} \
    kernel/keys/root_max{keys=1000000,bytes=25000000}; do
    write_in_sandbox "/run/rig/sysctl/${setting%=*}" <<<"${setting#*=}"
    in_sandbox mount --bind "/run/rig/sysctl/${setting%=*}" "/proc/sys/${setting%=*}"
  done
}

# With WITH_ACCOUNTS set, pods get service account tokens, which needs start_controllers.
start_api_server() {
  local disabled=ServiceAccount,TaintNodesByCondition
  [[ -z ${WITH_ACCOUNTS-} ]] || disabled=TaintNodesByCondition
  openssl genrsa -out "$SANDBOX/accounts.key" 2048 2>/dev/null
  echo 'rig,rig,rig,system:masters' >"$SANDBOX/tokens.csv"
  cat >"$SANDBOX/kubeconfig" <<YAML
apiVersion: v1
kind: Config
clusters: [{name: rig, cluster: {server: "https://127.0.0.1", insecure-skip-tls-verify: true}}]
users: [{name: rig, user: {token: rig}}]
contexts: [{name: rig, context: {cluster: rig, user: rig}}]
current-context: rig
YAML
  start_daemon etcd "$KUBERNETES_BIN/etcd" --data-dir /var/lib/etcd
  start_daemon kube-apiserver "$KUBERNETES_BIN/kube-apiserver" --etcd-servers http://127.0.0.1:2379 \
    --cert-dir /var/lib/kube-apiserver --advertise-address "$NODE_ADDRESS" --service-cluster-ip-range 203.0.113.0/24 \
    --token-auth-file "$SANDBOX/tokens.csv" --service-account-issuer rig --allow-privileged \
    --service-account-key-file "$SANDBOX/accounts.key" --service-account-signing-key-file "$SANDBOX/accounts.key" \
    --secure-port 443 --authorization-mode RBAC --disable-admission-plugins "$disabled" --endpoint-reconciler-type none
}

start_kubelet() {
  cat >"$SANDBOX/kubelet.yaml" <<YAML
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
cgroupDriver: cgroupfs
oomScoreAdj: 0
failSwapOn: false
makeIPTablesUtilChains: false
localStorageCapacityIsolation: false
evictionHard: {memory.available: 1Mi}
imageGCHighThresholdPercent: 100
nodeStatusUpdateFrequency: 1s
resolvConf: ""
YAML
  # shellcheck disable=SC2016
  start_daemon kubelet sh -c 'echo $$ >/run/kubelet.pid && exec "$@"' - "$KUBERNETES_BIN/kubelet" \
    --config "$SANDBOX/kubelet.yaml" --kubeconfig "$SANDBOX/kubeconfig" --node-ip "$NODE_ADDRESS"
}

stop_kubelet() { stop_by_pid_file /run/kubelet.pid; }

# eventually CMD...: polls gently, since each kubectl call costs a tenth of a second of processor time.
eventually() {
  local deadline=$((SECONDS + 180))
  until "$@" &>/dev/null; do
    ((SECONDS < deadline)) || fail "gave up waiting for: $*" "$("$@" 2>&1)" "$(kubectl get events -A | tail)" || return
    sleep 0.4
  done
}

# Only pods that name the node start, unless start_controllers follows.
start_node() {
  start_api_server
  start_containerd
  import_pause_image
  eventually kubectl get --raw /readyz
  start_kubelet
  eventually kubectl wait --for condition=Ready --timeout 5s node/rig
}

# start_controllers [MORE]: further controllers, with commas between.
start_controllers() {
  local options=(--kubeconfig "$SANDBOX/kubeconfig" --leader-elect=false --secure-port 0)
  start_daemon kube-scheduler "$KUBERNETES_BIN/kube-scheduler" "${options[@]}"
  start_daemon kube-controller-manager "$KUBERNETES_BIN/kube-controller-manager" "${options[@]}" \
    --controllers "job,daemonset,garbagecollector,serviceaccount,root-ca-cert-publisher${1:+,$1}" --node-monitor-grace-period 30s \
    --root-ca-file /var/lib/kube-apiserver/apiserver.crt
}

# start_plugin gaudi|nvidia|amd
start_plugin() {
  # shellcheck disable=SC2016
  start_daemon "$1-plugin" sh -c 'echo $$ >"/run/$1-plugin.pid" && exec "$0" "$1"' "$RIG_DIR/engines/device-plugin" "$1"
}

stop_plugin() { stop_by_pid_file "/run/$1-plugin.pid" KILL; }

# wait_for_allocatable RESOURCE COUNT
wait_for_allocatable() {
  kubectl wait --for "jsonpath={.status.allocatable.${1//./\\.}}=$2" --timeout 180s node/rig >/dev/null
}

# The root of an image with the probe, `devices` and `idle`.
make_job_root() {
  make_image debian "$1"
  cat >"$1/usr/bin/devices" <<'SH'
#!/bin/sh
# Names each accelerator that the cgroup allows, whether or not the container has a node for it.
for n in 0 1 2 3 4 5 6 7; do set -- "$@" "261:$n" "195:$n" "226:$((128 + n))"; done
answers=$(probe mknod "$@") || exit
echo "$answers" | sed -n 's/^261:/gaudi/; s/^195:/nvidia/; s/^226:/renderD/; s/ ENXIO//p' | sort | xargs
SH
  printf '#!/bin/sh\ntrap exit TERM\nsleep 86400 &\nwait\n' >"$1/usr/bin/idle"
  chmod +x "$1"/usr/bin/{devices,idle}
}

import_job_image() {
  make_job_root "$SANDBOX/job"
  containerd_import "$SANDBOX/job" '{"Cmd": ["idle"], "Env": ["PATH=/usr/sbin:/usr/bin"]}' "$JOB_IMAGE"
}

# create_pod NAME [JQ_FILTER...]: a pod of the class `habana` with one idle container, `main`. In the filters,
# env(NAME; VALUE), limit(RESOURCE; AMOUNT) and volume(PATH; SOURCE) change that container.
create_pod() {
  local IFS='|'
  jq -n --arg name "$1" --arg image "$JOB_IMAGE" '
    def env($name; $value): .spec.containers[0].env += [{$name, $value}];
    def limit($resource; $amount): .spec.containers[0].resources.limits[$resource] = $amount;
    def volume($path; $source): .spec.volumes += [{name: "volume"} + $source]
      | .spec.containers[0].volumeMounts += [{name: "volume", mountPath: $path}];
    {apiVersion: "v1", kind: "Pod", metadata: {$name},
     spec: {nodeName: "rig", runtimeClassName: "habana", terminationGracePeriodSeconds: 1,
            containers: [{name: "main", $image}]}}'"${2:+|${*:2}}" | kubectl create -f - >/dev/null
}

# wait_for_pods [KUBECTL_OPTION...] NAME...
wait_for_pods() {
  kubectl wait --for condition=Ready --timeout 180s pod "$@" >/dev/null || fail "$(kubectl describe pod "$@")"
}

start_pod() { create_pod "$@" && wait_for_pods "$1"; }
delete_pods() { kubectl delete pods --all --timeout 180s >/dev/null && wait_for_free_ports; }

# in_pod NAME SHELL_COMMAND
in_pod() { kubectl exec "$1" --container main -- sh -c "$2"; }

# allocated POD PREFIX: the ids in kubelet's record, sorted and without their prefix.
allocated() {
  local uid
  uid=$(kubectl get pod "$1" -o 'jsonpath={.metadata.uid}')
  # shellcheck disable=SC2016
  in_sandbox jq -r --arg uid "$uid" --arg prefix "$2" '[.Data.PodDeviceEntries[] | select(.PodUID == $uid)
    | .DeviceIDs[][] | select(startswith($prefix)) | ltrimstr($prefix)] | sort | join(" ")' "$KUBELET_RECORD"
}
