# What the tests of a shared server have in common.
# shellcheck disable=SC2016,SC2034,SC2154

# shellcheck source=tests/e2e/vendor-helpers.bash
source "$(dirname "${BASH_SOURCE[0]}")/vendor-helpers.bash"

RECORDS=/run/accel-container-runtime
HOOK_ALONE=(--jq '.hooks.prestart = [{path: "/usr/local/bin/accel-container-hook", args: ["hook", "prestart"]}]')
ADMINISTRATOR=(--jq '.process.capabilities.bounding += ["CAP_SYS_ADMIN"]')

# Prints the indices that the containers hold, as in "0,1 4".
held() { in_sandbox accel-ctk ps --json | jq -r '[.containers[] | [.devices[].index] | join(",")] | sort | join(" ")'; }
holds() { assert_prints "$1" held; }

# assert_gets VALUE VARIABLE=REQUEST OPTION...: inside such a container the variable has that value.
assert_gets() {
  run_container -e "$2" "${@:3}" -- sh -c "echo \$${2%%=*}"
  assert_output "$1"
}
