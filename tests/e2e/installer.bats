# What the cluster installer does on a node, with no cluster. installer.bash describes the node.
# shellcheck disable=SC2016,SC2154

load helpers
load installer
load pod_policy

setup() {
  start_sandbox --host gaudi2-8
  on_node new_node
}
teardown() { stop_sandbox; }

on_node() { in_sandbox bash -c 'source "$0" && eval "$1"' "$BATS_TEST_DIRNAME/installer.bash" "$1"; }
restarts() { in_sandbox cat /run/restarts; }

# survives_kills PREPARATION ACTION STATUS MOST_RESTARTS [VARIABLE=VALUE]
survives_kills() {
  run on_node "prepare() { new_node; $1; }; ${5-} kill_at_every_step prepare $2 $3 $4"
  assert_success
  ((output >= 15))
}

@test "an install brings the programs, their links and the policy, and a second one changes nothing" {
  on_node 'SETTINGS="shm.size = \"2g\"" pod install'
  assert_prints "$(echo accel-{amd-container-runtime,container-{hook,runtime},ctk,{habana,nvidia}-container-runtime})" \
    in_sandbox sh -c "cd $BIN && echo *"
  assert_contains "$(in_sandbox cat /run/loaded)" "$BIN/accel-habana-container-runtime"
  assert_prints $'allocations\n2g' in_sandbox sh -c 'accel-ctk config get kubernetes.policy; accel-ctk config get shm.size'
  on_node 'SETTINGS="shm.size = \"2g\"" pod install'
  assert_prints "restart containerd" restarts
}

@test "a removal leaves the node as it was" {
  local before
  before=$(on_node state)
  on_node 'SET_AS_DEFAULT=true pod install && pod remove'
  assert_prints "$before" on_node state
  assert_contains "$(on_node 'pod remove')" "never installed"
}

@test "a killed install is finished by the next pod, with one restart" { survives_kills : install 0 1; }

@test "a killed upgrade is finished by the next pod, with one restart" {
  survives_kills 'SET_AS_DEFAULT=true pod install; build_image 2' install 0 1
}

@test "a killed removal is finished by the next pod, with one restart" { survives_kills 'pod install' remove 0 1; }

@test "an upgrade that the engine refuses is undone, wherever it is killed" {
  local before
  before=$(on_node 'pod install >/dev/null; state')
  survives_kills 'SET_AS_DEFAULT=false pod install; build_image 2; echo default_runtime_name >/run/refuses' install 3 2 SET_AS_DEFAULT=true
  assert_prints "$before" on_node state
}

@test "a first install that fails leaves nothing, and asks for a pause only if it touched the engine" {
  local before
  before=$(on_node 'echo accel >/run/refuses; state')
  run on_node 'pod install'
  assert_contains "$status $output" "3 " "systemctl restart containerd\` failed" "this node is as it was"
  assert_prints "$before" on_node state

  write_settings <<<'shm.size = 2g'
  before=$(on_node state)
  run on_node 'pod install'
  assert_contains "${status}: $output" "1: " "config.toml:1"
  assert_prints "$before" on_node state
}

@test "wrong variables are named, and change nothing" {
  local before row
  before=$(on_node state)
  for row in "POLICY=strict|POLICY" "SET_AS_DEFAULT=maybe|set-as-default" "INSTALL_DIR=bin|absolute" "INSTALL_DIR=/|absolute" \
    "DISTRIBUTION=k4s|choose from" "DISTRIBUTION=talos|system extension" "SETTINGS=shm.sise=1|shm.sise" "NODES_AT_ONCE=0|1 or more"; do
    run on_node "${row%|*} pod install"
    assert_failure
    assert_contains "$output" "${row#*|}"
  done
  assert_prints "$before" on_node state
}

@test "each node gets its own engine, and a folder where programs run" {
  in_sandbox mkdir -p /home/kubernetes/bin
  assert_contains "$(on_node 'pod install')" "loses /etc at each boot" "Installed in /home/kubernetes/bin/accel-container-toolkit."
  on_node 'pod remove'
  assert_prints_nothing in_sandbox ls -A /home/kubernetes/bin
  in_sandbox install -D /dev/null /run/crio/crio.sock
  assert_contains "$(on_node 'pod install')" "Ran: systemctl restart crio" "Installed in $BIN."
}

@test "while a pod uses us, a removal keeps the handlers and programs, and the next boot finishes it" {
  local before unit=/etc/systemd/system/sysinit.target.wants/accel-container-toolkit-removal.service
  before=$(on_node state)
  on_node 'cp /usr/local/bin/accel-ctk /run/pod/installer; SET_AS_DEFAULT=true pod install'
  make_bundle --jq "$(containerd_names default 1111)" -- true
  runtime --root /run/containerd/runc/k8s.io create --bundle "$BUNDLE" "$ID" </dev/null &>"$BUNDLE/output" 3>&-
  assert_contains "$(on_node 'pod remove')" "stay until the next boot"
  assert_contains "$(in_sandbox cat /run/loaded)" runtimes.habana
  refute_prints default_runtime_name in_sandbox cat /run/loaded
  assert_prints allocations in_sandbox accel-ctk config get kubernetes.policy

  runtime --root /run/containerd/runc/k8s.io delete --force "$ID"
  in_sandbox sh -ec 'eval "$(sed -n s/^ExecStart=//p "$0")"; /run/bin/systemctl start containerd' $unit
  assert_prints "$before" on_node state
  assert_absent '/etc/systemd/system/accel*' $unit
}

@test "a lease's deletion that arrives twice does not end the next node's turn" {
  in_sandbox touch /run/pod/token
  # The API server deletes the lease and another node takes it, but the answer is lost.
  write_in_sandbox /run/bin/curl <<'SH'
#!/bin/bash
PATH=/usr/bin body=/dev/null
while (($# > 1)); do
  case $1 in --request) method=$2 ;; --output) output=$2 ;; --data-binary) body=${2#@} ;; esac
  shift
done
answer() { echo "${2:-{\}}" >"$output" && echo -n "$1" && exit; }
case $method/$1 in
  POST/*/leases) echo ours >/run/lease && answer 201 '{"metadata": {"uid": "ours"}}' ;;
  DELETE/*/leases/*)
    holder=$(</run/lease)
    [[ $(jq -r .preconditions.uid "$body") =~ ^($holder|null|)$ ]] || answer 409
    [[ $holder == ours ]] || { rm /run/lease && answer 200; }
    echo theirs >/run/lease && answer 504
    ;;
esac
answer 200
SH
  on_node 'pod install && chmod +x /run/bin/curl && RELEASE=accel NODE_NAME=this pod remove'
  assert_prints theirs in_sandbox cat /run/lease
}
