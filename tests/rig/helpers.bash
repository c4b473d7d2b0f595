# Helpers for bats files: `load ../rig/helpers`. See README.md.
# shellcheck disable=SC2154 # bats sets status and output.

bats_require_minimum_version 1.5.0

RIG_DIR=$(dirname "${BASH_SOURCE[0]}")
# shellcheck source=scripts/lib/common.sh
source "$RIG_DIR/../../scripts/lib/common.sh"
RIG_DIR=$REPO_DIR/tests/rig

# start_sandbox [SANDBOX_OPTION...]: in setup_file for one sandbox per file, or in a test for its own.
start_sandbox() {
  ((EUID == 0)) || skip "needs root"
  export SANDBOX=${BATS_TEST_TMPDIR:-$BATS_FILE_TMPDIR}/sandbox
  # Ordinary users and user namespaces must reach the files that tests make.
  chmod o+x "$BATS_RUN_TMPDIR"
  "$RIG_DIR/sandbox" start "$SANDBOX" --owner $$ ${RIG_CGROUP:+--cgroup "$RIG_CGROUP"} "$@"
}

# Ends the sandbox that was started at this level: a test's in teardown, the file's in teardown_file.
stop_sandbox() {
  ((EUID == 0)) || return 0
  "$RIG_DIR/sandbox" stop "${BATS_TEST_TMPDIR:-$BATS_FILE_TMPDIR}/sandbox"
}

in_sandbox() { "$RIG_DIR/sandbox" enter "$SANDBOX" "$@"; }

# start_daemon NAME CMD...: runs CMD in the sandbox until that ends, with its output in $SANDBOX/NAME.log.
start_daemon() {
  # shellcheck disable=SC2016
  in_sandbox bash -c 'for fd in /proc/$$/fd/*; do fd=${fd##*/}; ((fd > 2)) && exec {fd}>&-; done
    exec setsid --fork "$@"' - "${@:2}" </dev/null >"$SANDBOX/$1.log" 2>&1
}

# write_in_sandbox PATH: from stdin, making the folders above it.
write_in_sandbox() {
  # shellcheck disable=SC2016
  in_sandbox sh -c 'mkdir -p "$(dirname "$0")" && cat >"$0"' "$1"
}

write_settings() { write_in_sandbox /etc/accel-container-runtime/config.toml; }
remove_settings() { in_sandbox rm -rf /etc/accel-container-runtime; }

# The vendors' commands, as the compat package links them.
link_vendor_commands() {
  # shellcheck disable=SC2016
  in_sandbox sh -ec 'for name in nvidia-ctk amd-ctk; do ln -sf "$(command -v accel-ctk)" /usr/bin/$name; done
    for name in nvidia-cdi-hook nvidia-container-cli; do ln -sf "$(command -v accel-container-hook)" /usr/bin/$name; done'
}

make_image() { "$RIG_DIR/make-image" "$@"; }

# make_bundle [OPTION...] -- CMD...: sets BUNDLE, and ID to a name for its container.
# $BUNDLE.original keeps the unedited spec.
make_bundle() {
  BUNDLE=$(mktemp -d "${BATS_TEST_TMPDIR:-$BATS_FILE_TMPDIR}/bundle-XXXXXX")
  ID=${BUNDLE##*/}
  chmod 755 "$BUNDLE"
  "$RIG_DIR/make-bundle" "$BUNDLE" "$@"
  cp "$BUNDLE/config.json" "$BUNDLE.original"
}

runtime() { in_sandbox accel-container-runtime "$@"; }

# run_container [OPTION...] -- CMD...: a new bundle, run to its end through our runtime.
# Sets status, output (stdout alone), lines and stderr.
run_container() {
  make_bundle "$@"
  run --separate-stderr runtime run --bundle "$BUNDLE" "$ID" </dev/null
}

# start_container [OPTION...]: a new bundle, created and started as engines do, that sleeps.
start_container() {
  make_bundle "$@" -- sleep 3600
  runtime create --bundle "$BUNDLE" "$ID" </dev/null >"$BUNDLE/output" 2>&1 3>&- || fail "$(<"$BUNDLE/output")"
  runtime start "$ID"
}

ports_are_free() { ! in_sandbox ip -details -oneline link | grep -q '^[0-9]*: hl.* promiscuity [1-9]'; }

# The kernel frees an ended container's Gaudi ports in the background. A busy machine may take longer than our runtime waits.
wait_for_free_ports() { wait_until 120 ports_are_free || fail "a container still holds a port"; }

fail() {
  printf '%s\n' "$@" >&2
  return 1
}

fail_with_output() { fail "$1" "status: $status" "output: $output" "stderr: ${stderr-}"; }

assert_success() { ((status == 0)) || fail_with_output "expected success"; }
assert_failure() { ((status != 0)) || fail_with_output "expected failure"; }
assert_equal() { [[ $1 == "$2" ]] || fail "expected: $2" "  actual: $1"; }

# assert_contains TEXT PART...
assert_contains() {
  local part
  for part in "${@:2}"; do
    [[ $1 == *"$part"* ]] || fail "expected to find: $part" "in: $1" || return
  done
}

refute_contains() { [[ $1 != *"$2"* ]] || fail "expected not to find: $2" "in: $1"; }

# capture CMD...: sets `printed` to its stdout, and fails if it does. "$(CMD)" as an argument loses the status, so a
# command that fails would pass for one that found nothing. Unlike `run`, this leaves status and output alone.
capture() {
  printed=$(set -o pipefail && "$@") || fail "exit status $?: $*" "output: $printed"
}

# assert_prints TEXT CMD...: the command succeeds, and its stdout is this text.
assert_prints() {
  local printed
  capture "${@:2}" && assert_equal "$printed" "$1"
}

assert_prints_nothing() { assert_prints "" "$@"; }

# refute_prints PART CMD...: the command succeeds, and its stdout lacks this part.
refute_prints() {
  local printed
  capture "${@:2}" && refute_contains "$printed" "$1"
}

with_stderr() { "$@" 2>&1; }

# assert_absent PATTERN...: no path in the sandbox matches. The status of `ls` would not tell that from a failure.
assert_absent() {
  # shellcheck disable=SC2016
  assert_prints_nothing in_sandbox sh -c 'for path in $*; do if [ -e "$path" ] || [ -L "$path" ]; then echo "$path"; fi; done' - "$@"
}

# assert_output LINE...: the command succeeded and printed exactly these lines.
assert_output() {
  local IFS=$'\n'
  assert_success || return
  [[ $output == "$*" ]] || fail_with_output "expected: $*"
}
