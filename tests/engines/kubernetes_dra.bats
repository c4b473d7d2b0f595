# DRA claims on a real node with containerd 2, simulated hardware and a stand-in for Intel's driver.
# shellcheck disable=SC2016

load ../rig/helpers
load ../rig/engines/kubernetes

setup_file() {
  set_up_node
  use_current_containerd
  in_sandbox accel-ctk configure containerd
  start_node
  start_controllers resourceclaim
  start_daemon dra-driver "$RIG_DIR/engines/dra-driver" "$KUBERNETES_BIN/kubectl" --kubeconfig "$SANDBOX/kubeconfig" --cache-dir /run/kubectl
  import_job_image
  kubectl apply -k "$REPO_DIR/runtime-config/kubernetes/runtime-classes"
  kubectl label namespace default resource.kubernetes.io/admin-access=true
  jq -n '{kind: "DeviceClass", spec: {}},
    {kind: "ResourceSlice", spec: {driver: "gaudi.intel.com", nodeName: "rig", pool: {name: "rig", generation: 1, resourceSliceCount: 1},
      devices: [range(8) | {name: "card-\(.)", attributes: {index: {int: .}}}]}}
    | . + {apiVersion: "resource.k8s.io/v1", metadata: {name: "gaudi"}}' >"$SANDBOX/devices.json"
  # kubelet deletes the slices of a driver that it does not know.
  eventually in_sandbox test -e /run/dra-driver-is-registered
  kubectl create -f "$SANDBOX/devices.json"
}

teardown_file() { stop_sandbox; }

# claim NAME REQUEST_JSON
claim() {
  jq -n --arg name "$1" --argjson request "$2" '{apiVersion: "resource.k8s.io/v1", kind: "ResourceClaim", metadata: {$name},
    spec: {devices: {requests: [{name: "cards", exactly: ({deviceClassName: "gaudi"} + $request)}]}}}' | kubectl create -f -
}

claim_card() { claim "card-$1" '{"selectors": [{"cel": {"expression": "device.attributes[\"gaudi.intel.com\"].index == '"$1"'"}}]}'; }

# start_claimant POD CLAIM [JQ_FILTER...]
start_claimant() {
  start_pod "$1" 'del(.spec.nodeName)' ".spec.resourceClaims = [{name: \"cards\", resourceClaimName: \"$2\"}]" \
    '.spec.containers[0].resources.claims = [{name: "cards"}]' "${@:3}"
}

ports_of() { in_pod "$1" 'ls /sys/class/net | grep ^hl | xargs'; }

@test "a monitor with admin access sees every card, and leaves the ports to a job" {
  claim everything '{"adminAccess": true, "allocationMode": "All"}'
  start_claimant monitor everything 'env("ACCEL_MONITOR"; "yes")'
  assert_prints "$(echo gaudi{0..7})" in_pod monitor devices
  assert_prints_nothing ports_of monitor
  claim_card 3
  start_claimant job card-3 'env("HABANA_VISIBLE_DEVICES"; "all")'
  assert_prints gaudi3 in_pod job devices
  assert_prints "hl3p22 hl3p23 hl3p8" ports_of job
}

@test "two pods share a claim, and the second is told who has the ports" {
  claim_card 5
  start_claimant first card-5
  start_claimant second card-5
  assert_prints "hl5p22 hl5p23 hl5p8" ports_of first
  assert_prints gaudi5 in_pod second devices
  assert_contains "$(kubectl logs second)" "port hl5p8" "another container holds it"
}

@test "a privileged pod gets the ports of its claim alone, and is listed" {
  claim_card 2
  start_claimant privileged card-2 '.spec.containers[0].securityContext.privileged = true'
  assert_prints "hl2p22 hl2p23 hl2p8" ports_of privileged
  assert_contains "$(in_sandbox accel-ctk ps)" default/privileged/main
}

@test "doctor asks containerd what it has loaded, and pods take exec after a removal and a restart" {
  start_pod stays
  assert_contains "$(in_sandbox accel-ctk doctor)" "the running containerd has loaded our handlers"
  in_sandbox accel-ctk configure containerd --set-as-default
  assert_contains "$(in_sandbox accel-ctk doctor)" "has not made us its default runtime"
  assert_contains "$(in_sandbox accel-ctk configure containerd --remove)" "Our handlers stay"
  stop_containerd
  start_containerd
  eventually in_pod stays true

  delete_pods
  eventually assert_prints_nothing ctr tasks list --quiet
  assert_contains "$(in_sandbox sh -c 'accel-ctk configure containerd --remove >/dev/null; accel-ctk configure containerd --remove')" \
    "still has our handler accel"
  refute_prints accel in_sandbox cat "$CONTAINERD_CONFIG"
}
