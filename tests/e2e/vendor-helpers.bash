# What the vendors' tests add to the end-to-end helpers.
# shellcheck disable=SC2154 # bats sets stderr.

# shellcheck source=tests/e2e/helpers.bash
source "$(dirname "${BASH_SOURCE[0]}")/helpers.bash"

# change_host ENTRY...: adds entries to the simulated host.
change_host() {
  local IFS=,
  echo "{\"format\": 1, \"entries\": [$*]}" >"$SANDBOX/change.json"
  in_sandbox "$RIG_DIR/simulate-host" --add "$SANDBOX/change.json"
}

# assert_nodes PATTERN NODES OPTION...: such a container's nodes that match the pattern are these, in this order.
assert_nodes() {
  run_container "${@:3}" -- "${LIST_NODES[@]}"
  assert_success
  assert_equal "$(tr ' ' '\n' <<<"$output" | grep -E "$1" | sort -V | xargs)" "$2"
}

# bind_mount SOURCE DESTINATION: prints the filter that adds that volume to a spec.
bind_mount() { echo ".mounts += [{source: \"$1\", destination: \"$2\", type: \"bind\", options: [\"rbind\", \"ro\"]}]"; }

# image_library ROOT PATH VERSION [CC_ARGUMENT...]: puts a stand-in library into an image.
image_library() {
  mkdir -p "$1${2%/*}"
  cc -shared -nostdlib -DVERSION="\"$3\"" -o "$1$2" "$RIG_DIR/src/library.c" "${@:4}"
}

# assert_versions 'SONAME VERSION'... after `probe load`, whatever the paths were.
assert_versions() {
  assert_success
  local IFS=$'\n'
  assert_prints "$*" cut -d' ' -f1,2 <<<"$output"
}

assert_no_warning() { assert_equal "$stderr" ""; }

nvml_loads() { in_sandbox sh -c 'cat /run/rig/nvml-loads && : >/run/rig/nvml-loads'; }

# shellcheck disable=SC2034
SHOW_PROC_DRIVER='.hooks.prestart = [{path: "/usr/local/bin/show-driver", env: ["PATH=/usr/bin:/bin"]}]'

# A container's /proc is the real kernel's, so the hook of that filter shows the simulated files there.
install_show_driver() {
  write_in_sandbox /usr/local/bin/show-driver <<'END'
#!/bin/sh
state=$(cat)
exec nsenter --target "$(echo "$state" | jq .pid)" --mount \
  mount --bind /proc/driver "$(echo "$state" | jq -r .bundle)/rootfs/proc/driver"
END
  in_sandbox chmod +x /usr/local/bin/show-driver
}
