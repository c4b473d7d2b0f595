# What the tests of a shared server have in common.
# shellcheck disable=SC2016,SC2034,SC2154

# shellcheck source=tests/e2e/vendor-helpers.bash
source "$(dirname "${BASH_SOURCE[0]}")/vendor-helpers.bash"

RECORDS=/run/accel-container-runtime
HOOK_ALONE=(--jq '.hooks.prestart = [{path: "/usr/local/bin/accel-container-hook", args: ["hook", "prestart"]}]')
ADMINISTRATOR=(--jq '.process.capabilities.bounding += ["CAP_SYS_ADMIN"]')
PRIVILEGED=(--jq '.process.capabilities.bounding += ["CAP_SYS_ADMIN"] | .linux.maskedPaths = [] | .linux.readonlyPaths = []
  | del(.linux.seccomp) | .linux.resources.devices = [{allow: true, access: "rwm"}]')

# Prints the indices that the containers hold, as in "0,1 4".
held() { in_sandbox accel-ctk ps --json | jq -r '[.containers[] | [.devices[].index] | join(",")] | sort | join(" ")'; }
holds() { assert_prints "$1" held; }

# assert_gets VALUE VARIABLE=REQUEST OPTION...: inside such a container the variable has that value.
assert_gets() {
  run_container -e "$2" "${@:3}" -- sh -c "echo \$${2%%=*}"
  assert_output "$1"
}

# end_container ID
end_container() { runtime delete --force "$1"; }

# as_user UID CMD...: in the render group, with a runtime directory of its own.
as_user() {
  in_sandbox install -d -o "$1" -m 700 "/run/user/$1"
  in_sandbox setpriv --reuid "$1" --regid "$1" --groups 109 env "XDG_RUNTIME_DIR=/run/user/$1" "${@:2}"
}

# What `runc spec --rootless` changes.
rootless_filter() {
  echo ".linux.namespaces += [{type: \"user\"}] | .process.user.additionalGids = []
    | .linux.uidMappings = [{containerID: 0, hostID: $1, size: 1}] | .linux.gidMappings = .linux.uidMappings
    | del(.linux.resources) | .mounts[].options -= [\"gid=5\"] | .mounts |= map(select(.type != \"cgroup\"))"
}

# start_rootless UID OPTION...: as start_container. Sets status and output.
start_rootless() {
  make_bundle --jq "$(rootless_filter "$1")" "${@:2}" -- sleep 3600
  chown -hR "$1:$1" "$BUNDLE"
  status=0
  as_user "$1" accel-container-runtime run --detach --bundle "$BUNDLE" "$ID" </dev/null >"$BUNDLE.output" 2>&1 3>&- || status=$?
  output=$(<"$BUNDLE.output")
}

# Collects the system log in $SANDBOX/syslog.log.
start_system_log() {
  start_daemon syslog python3 -uc 'import socket, os
log = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM); log.bind("/dev/log"); os.chmod("/dev/log", 0o666)
while True: print(log.recv(9999).decode())'
  wait_until 60 in_sandbox test -S /dev/log
}

# passed_device PATH MAJOR MINOR: prints the filter for `docker run --device`.
passed_device() {
  echo "{type: \"c\", major: $2, minor: $3} as \$node | .linux.devices += [\$node + {path: \"$1\"}]
    | .linux.resources.devices += [\$node + {allow: true, access: \"rwm\"}]"
}

# gpus_request FIELDS: prints Docker's entry for a `--gpus`.
gpus_request() { echo "{\"Driver\": \"\", $1, \"Capabilities\": [[\"gpu\"]], \"Options\": {}}"; }

# make_dockers_bundle REQUESTS OPTION...: with those DeviceRequests in Docker's own file. It lists its nodes.
make_dockers_bundle() {
  local directory=$BATS_TEST_TMPDIR/containers/any
  mkdir -p "$directory"
  touch "$directory/hostname"
  make_bundle --jq "$(bind_mount "$directory/hostname" /etc/hostname)" "${@:2}" -- "${LIST_NODES[@]}"
  mkdir "${directory%/*}/$ID"
  echo "{\"DeviceRequests\": [$1]}" >"${directory%/*}/$ID/hostconfig.json"
}

# assert_gets_nodes NAMES: runs that bundle.
assert_gets_nodes() {
  run --separate-stderr runtime run --bundle "$BUNDLE" "$ID" </dev/null
  assert_success
  assert_equal "$(grep -oE '(nvidia|accel|renderD)[0-9]+' <<<"$output" | xargs)" "$1"
}
