# shellcheck shell=sh
# Talks to the API server, for the Helm chart, which sets the variables. Source node.sh first.
# BusyBox cannot check a TLS certificate, so the node's curl makes the calls.
# shellcheck disable=SC2154 # node.sh sets own_root.

: "${RELEASE:=}" "${NAMESPACE:=}" "${NODE_NAME:=}" "${READY_LABEL:=}" "${STARTUP_TAINTS:=}" "${CHECK_POD:=}"
: "${NODES_AT_ONCE:=1}" "${CHECK_SECONDS:=300}"
account=/var/run/secrets/kubernetes.io/serviceaccount
leases=/apis/coordination.k8s.io/v1/namespaces/$NAMESPACE/leases
pods=/api/v1/namespaces/$NAMESPACE/pods
# Longer than any node takes. A node that dies during its turn holds up the others for this long.
longest_turn=$((CHECK_SECONDS + 900))
turn=

# The plain manifests set no release. They have no access to the API server, so these steps are left out.
has_cluster() { [ -n "$RELEASE" ]; }

require_cluster() {
  on_node curl --version >/dev/null 2>&1 || die "this node has no curl, which the chart needs to reach the API server"
  [ -e "$account/token" ] || die "the pod has no service account token"
}

# api METHOD PATH [BODY [CONTENT_TYPE]]: sets `code` to the HTTP status, and writes /tmp/answer.
# It tries for five minutes, because on k3s a restart of the engine restarts the API server too.
api() {
  case $KUBERNETES_SERVICE_HOST in *:*) server="[$KUBERNETES_SERVICE_HOST]" ;; *) server=$KUBERNETES_SERVICE_HOST ;; esac
  give_up=$(($(date +%s) + 300))
  while :; do
    : >/tmp/answer
    # The token goes through a pipe, so that it is in no command line.
    code=$(echo "Authorization: Bearer $(cat "$account/token")" |
      on_node curl --disable --silent --show-error --globoff --max-time 30 --noproxy '*' --header @- --request "$1" \
        --cacert "$own_root$(readlink -f "$account/ca.crt")" --output "$own_root/tmp/answer" --write-out '%{http_code}' \
        --user-agent accel-installer --header "Content-Type: ${4:-application/json}" ${3:+--data-binary "$3"} \
        "https://$server:$KUBERNETES_SERVICE_PORT$2" 2>/tmp/curl-error) || code=000
    case $code in 000 | 429 | 5??) ;; *) return 0 ;; esac
    [ "$(date +%s)" -lt "$give_up" ] || die "the API server does not answer: $(cat /tmp/curl-error /tmp/answer)"
    sleep 2
  done
}

succeeded() { [ "${code#2}" != "$code" ]; }

require_api() {
  api "$@"
  succeeded || die "the API server refused $1 $2: $(cat /tmp/answer)"
}

# all_answered NAME: each value of that name in the last answer, one on a line. The image has no jq.
all_answered() {
  grep -oE "\"$1\":(\"([^\"\\]|\\\\.)*\"|[0-9]+)" /tmp/answer | cut -d: -f2- | sed 's/^"//; s/"$//; s/\\\(["\\]\)/\1/g'
}

answered() { all_answered "$1" | head -n 1; }

# take_lease NAME: only one node can create it. Its holder is "NODE TIME".
take_lease() {
  api POST "$leases" "{\"metadata\": {\"name\": \"$1\"}, \"spec\": {\"holderIdentity\": \"$NODE_NAME $(date +%s)\"}}"
  if succeeded; then return 0; fi
  [ "$code" = 409 ] || die "the API server refused to create the lease $1: $(cat /tmp/answer)"
  api GET "$leases/$1"
  succeeded || return 1
  holder=$(answered holderIdentity)
  if [ "${holder% *}" = "$NODE_NAME" ] || [ $(($(date +%s) - ${holder#* })) -gt "$longest_turn" ]; then
    api DELETE "$leases/$1" "{\"preconditions\": {\"uid\": \"$(answered uid)\"}}"
  fi
  return 1
}

# A DaemonSet paces only its updates. These leases pace the first install, and new nodes.
wait_for_turn() {
  has_cluster || return 0
  has_said=
  while [ -z "$turn" ]; do
    for slot in $(seq "$NODES_AT_ONCE"); do
      if take_lease "$RELEASE-turn-$slot"; then
        turn=$RELEASE-turn-$slot
        return 0
      fi
    done
    [ -n "$has_said" ] || echo "Waiting for other nodes, because only $NODES_AT_ONCE may restart their engines at once."
    has_said=yes
    sleep 5
  done
}

end_turn() {
  [ -z "$turn" ] || api DELETE "$leases/$turn"
  turn=
}

# label_node JSON_VALUE: null takes the label off.
label_node() {
  has_cluster || return 0
  require_api PATCH "/api/v1/nodes/$NODE_NAME" "{\"metadata\": {\"labels\": {\"$READY_LABEL\": $1}}}" application/merge-patch+json
}

# A patch can remove a taint only by its position, so it also tests that the key is still there.
lift_startup_taints() {
  for key in $STARTUP_TAINTS; do
    while :; do
      require_api GET "/api/v1/nodes/$NODE_NAME"
      position=$(grep -o '"taints":\[[^]]*' /tmp/answer | grep -o '"key":"[^"]*"' | grep -nxF "\"key\":\"$key\"" | head -n 1 | cut -d: -f1)
      [ -n "$position" ] || break
      taint=/spec/taints/$((position - 1))
      api PATCH "/api/v1/nodes/$NODE_NAME" "[{\"op\": \"test\", \"path\": \"$taint/key\", \"value\": \"$key\"},
        {\"op\": \"remove\", \"path\": \"$taint\"}]" application/json-patch+json
      succeeded || [ "$code" = 422 ] || die "the API server refused to lift the taint $key: $(cat /tmp/answer)"
    done
  done
}

# wait_for_api SECONDS PATH TEST: reads PATH until the function TEST succeeds.
wait_for_api() {
  deadline=$(($(date +%s) + $1))
  until api GET "$2" && "$3"; do
    [ "$(date +%s)" -lt "$deadline" ] || return 1
    sleep 1
  done
}

pod_has_ended() { case $(answered phase) in Succeeded | Failed) ;; *) return 1 ;; esac }
is_gone() { [ "$code" = 404 ]; }

# print_warnings POD: prints all of them, because the first is often only kubelet reconnecting to the restarted engine.
print_warnings() {
  api GET "/api/v1/namespaces/$NAMESPACE/events?fieldSelector=involvedObject.name=$1,type=Warning"
  all_answered message | sed 's/^/Warning for the test pod: /'
}

# Starts a pod on this node through kubelet, the engine and our runtime.
run_test_pod() {
  has_cluster || return 0
  require_api POST "$pods" "$CHECK_POD"
  pod=$(answered name)
  wait_for_api "$CHECK_SECONDS" "$pods/$pod" pod_has_ended || :
  phase=$(answered phase)
  [ "$phase" = Succeeded ] || print_warnings "$pod"
  api DELETE "$pods/$pod"
  wait_for_api 60 "$pods/$pod" is_gone || :
  [ "$phase" = Succeeded ] || die "a test container did not run through our runtime: its pod is ${phase:-gone}"
  echo "A test container ran through our runtime."
}
