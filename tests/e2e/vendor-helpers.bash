# What the vendors' tests add to the end-to-end helpers.
# shellcheck disable=SC2016,SC2154 # The $ in single quotes is jq's, and bats sets stderr.

# shellcheck source=tests/e2e/helpers.bash
source "$(dirname "${BASH_SOURCE[0]}")/helpers.bash"

# change_host ENTRY...: adds entries to the simulated host.
change_host() {
  local IFS=,
  ln -sfn "$REPO_DIR/tests/hosts/parts" "$SANDBOX/parts"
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

# tell_nvml KEY INDEX [VALUE]: adds a line on the host's GPU with that index to /run/rig/nvml.
tell_nvml() {
  in_sandbox bash -c 'echo "$0 $(awk -v n="$1" "/^gpu/ && i++ == n { print \$2 }" /run/rig/nvml) $2" >>/run/rig/nvml' "$@"
}

nvml_loads() { in_sandbox sh -c 'cat /run/rig/nvml-loads && : >/run/rig/nvml-loads'; }

# shellcheck disable=SC2034
SHOW_PROC_DRIVER='.hooks.prestart = [{path: "/usr/local/bin/show-driver", env: ["PATH=/usr/bin:/bin"]}]'

# A container's /proc is the real kernel's, so the hook of that filter shows the simulated files there.
install_show_driver() {
  write_in_sandbox /usr/local/bin/show-driver <<'END'
#!/bin/sh
state=$(cat)
cd "$(echo "$state" | jq -r .bundle)"
root=$(realpath "$(jq -r .root.path config.json)")
for path in /proc/driver /proc/devices; do
  nsenter --target "$(echo "$state" | jq .pid)" --mount mount --bind $path "$root$path" || exit
done
END
  in_sandbox chmod +x /usr/local/bin/show-driver
}

# by_cdi VENDOR NAME: prints the filter that edits a spec as an engine does for that device of our CDI file.
by_cdi() {
  in_sandbox jq -c --arg name "$2" '.containerEdits as $all | $all + {deviceNodes: (($all.deviceNodes // [])
    + (.devices[] | select(.name == $name) | .containerEdits.deviceNodes))}' "/run/cdi/accel-$1.json"
  echo ' as $cdi | .process.env += ($cdi.env // []) | .hooks.createRuntime += $cdi.hooks
    | .linux.devices = ((.linux.devices // []) + $cdi.deviceNodes | unique_by(.path))
    | .linux.resources.devices += ($cdi.deviceNodes | map({allow: true, type, major, minor, access: "rwm"}))'
}

# The hook that `docker run --gpus` adds. Link that name to our hook first.
# shellcheck disable=SC2034
GPUS_FLAG=(--jq '.hooks.prestart = [{path: "/usr/bin/nvidia-container-runtime-hook", args: ["nvidia-container-runtime-hook", "prestart"]}]')
link_gpus_hook() { in_sandbox ln -sf /usr/local/bin/accel-container-hook /usr/bin/nvidia-container-runtime-hook; }

# run_plain [OPTION...] -- CMD...: as run_container, under runc alone.
run_plain() {
  make_bundle "$@"
  run --separate-stderr in_sandbox runc run --bundle "$BUNDLE" "$ID" </dev/null
}
