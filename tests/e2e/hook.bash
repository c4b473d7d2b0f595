# For the tests of the hook alone, with no wrapper before it.
# shellcheck disable=SC2034,SC2154 # The tests read what `run` sets.

load ../rig/helpers

HOOK=/usr/local/bin/accel-container-hook

# Debian's crun cannot load its cgroup v2 device filter without CAP_SYS_RESOURCE, which test machines may lack.
low_level_runtimes() {
  echo runc
  if in_sandbox test -d /sys/fs/cgroup/devices; then echo crun; fi
}

# hook_at STAGE [PROGRAM [ARGUMENT...]]: a jq filter that lists the hook, with no PATH.
hook_at() {
  local program=${2:-$HOOK} arguments
  arguments=$(printf '%s\n' "${program##*/}" "${@:3}" "$1" | jq -Rsc 'split("\n")[:-1]')
  echo ".hooks.$1 += [{path: \"$program\", args: $arguments, env: [\"NO_PATH=1\"]}]"
}

# run_on RUNTIME [OPTION...] -- CMD...: as run_container, on another runtime.
run_on() {
  echo "on $1"
  make_bundle "${@:2}"
  run --separate-stderr in_sandbox "$1" run --bundle "$BUNDLE" "$ID" </dev/null
}

# run_hooked RUNTIME [OPTION...] -- CMD...: with the hook at createRuntime.
run_hooked() { run_on "$1" --jq "$(hook_at createRuntime)" "${@:2}"; }

# count_of PART TEXT
count_of() { grep -cF -- "$1" <<<"$2" || true; }
