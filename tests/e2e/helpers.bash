# What the end-to-end tests add to the rig's helpers.
# shellcheck disable=SC2154 # bats sets status, output and stderr.

# shellcheck source=tests/rig/helpers.bash
source "$(dirname "${BASH_SOURCE[0]}")/../rig/helpers.bash"

# Prints the container's accelerator nodes on one line.
# shellcheck disable=SC2016,SC2034
LIST_NODES=(sh -c 'echo $(find /dev -type c | grep -E "accel|/hl|infiniband|nvidia|dri|kfd" | cut -c6- | sort)')

# spec FILTER: asks jq about the bundle's spec.
spec() { jq -c "$1" "$BUNDLE/config.json"; }

# The runtime's `create`, with the global flags that Docker and containerd pass.
create_as_engine() {
  runtime --log "$BUNDLE.log" --log-format json create --bundle "$BUNDLE" "$ID" </dev/null >"$BUNDLE.out" 2>"$BUNDLE.err" 3>&-
}

bundle_fingerprint() { in_sandbox sh -c "cksum '$BUNDLE'/config.json; ls -A '$BUNDLE'; true" 2>&1; }

# assert_refused PART...: creating the bundle's container fails with one message that holds every part, both on
# stderr and where Docker and kubelet look, and leaves no container and the spec as it was.
assert_refused() {
  local before
  before=$(bundle_fingerprint)
  rm -f "$BUNDLE.log"
  run create_as_engine
  stderr=$(<"$BUNDLE.err")
  assert_failure
  assert_contains "$stderr" "$@"
  assert_equal "$(wc -l <"$BUNDLE.err") $(wc -c <"$BUNDLE.out")" "1 0"
  assert_equal "$(jq -sc 'map(.level)' "$BUNDLE.log")" '["error"]'
  assert_contains "$(jq -r .msg "$BUNDLE.log")" "$@"
  assert_equal "$(bundle_fingerprint)" "$before"
  refute_prints "$ID" in_sandbox runc list --quiet
}

# exec_as_engine CMD...: as Docker does, with a process file made from its own records and not from our edits.
exec_as_engine() {
  # Each word gets a prefix, because jq would read one that starts with a dash as its own option.
  jq '.process | .args = ($ARGS.positional | map(.[1:]))' "$BUNDLE.original" --args "${@/#/:}" >"$BUNDLE/process.json"
  runtime --log "$BUNDLE/log.json" --log-format json \
    exec --process "$BUNDLE/process.json" --pid-file "$BUNDLE/exec.pid" "$ID" </dev/null
}

# shm_mount OBJECT: prints the filter that merges OBJECT into the spec's /dev/shm mount.
shm_mount() { echo "(.mounts[] | select(.destination == \"/dev/shm\")) += $1"; }

# assert_shm_mib MIB OPTION...: the size that such a container sees, rounded down.
assert_shm_mib() {
  # shellcheck disable=SC2016
  run_container "${@:2}" -- sh -c 'echo $(($(stat -f -c "%b * %S" /dev/shm) >> 20))'
  assert_output "$1"
}
