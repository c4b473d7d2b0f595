# containerd with its CRI plugin in the sandbox: `load ../rig/engines/containerd`, after ../rig/helpers.

CONTAINERD_CONFIG=/etc/containerd/config.toml
PAUSE_IMAGE=example.com/pause:1

ctr() { in_sandbox ctr --namespace k8s.io "$@"; }

# Writes a configuration that knows runc alone. A test may add to it before start_containerd.
set_up_containerd() {
  write_in_sandbox "$CONTAINERD_CONFIG" <<TOML
version = 2

[plugins."io.containerd.grpc.v1.cri"]
  sandbox_image = "$PAUSE_IMAGE"
  restrict_oom_score_adj = true
  disable_apparmor = true

[plugins."io.containerd.grpc.v1.cri".cni]
  bin_dir = "/opt/rig-cni"
  conf_dir = "/etc/rig-cni"

[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
  runtime_type = "io.containerd.runc.v2"
TOML
  write_in_sandbox /etc/rig-cni/rig.conf <<<'{"cniVersion": "0.4.0", "name": "rig", "type": "rig"}'
  in_sandbox install -D "$RIG_DIR/engines/cni-plugin" /opt/rig-cni/rig
  in_sandbox ln -sf rig /opt/rig-cni/loopback
}

# After set_up_containerd: the current server's containerd, which has CDI, in place of the machine's.
use_current_containerd() {
  local root
  root=$("$RIG_DIR/server-root")
  in_sandbox cp "$root"/usr/bin/{containerd,containerd-shim-runc-v2,ctr} /usr/local/bin
  write_in_sandbox "$CONTAINERD_CONFIG" <<TOML
version = 3

[plugins."io.containerd.cri.v1.images".pinned_images]
  sandbox = "$PAUSE_IMAGE"

[plugins."io.containerd.cri.v1.runtime"]
  restrict_oom_score_adj = true
  disable_apparmor = true

[plugins."io.containerd.cri.v1.runtime".cni]
  bin_dirs = ["/opt/rig-cni"]
  conf_dir = "/etc/rig-cni"
TOML
}

# After set_up_containerd: pods get an eth0 on a bridge, and reach each other.
use_pod_network() {
  in_sandbox cp --remove-destination /usr/lib/cni/{bridge,host-local,loopback} /opt/rig-cni
  write_in_sandbox /etc/rig-cni/rig.conf <<<'{"cniVersion": "0.4.0", "name": "rig", "type": "bridge",
    "ipam": {"type": "host-local", "subnet": "198.51.100.0/24"}}'
}

containerd_answers() { ctr --connect-timeout 1s version &>/dev/null; }

start_containerd() {
  # shellcheck disable=SC2016
  start_daemon containerd sh -c 'echo $$ >/run/containerd.pid && exec containerd --config "$0"' "$CONTAINERD_CONFIG"
  wait_until 120 containerd_answers || fail "containerd did not start: $(tail "$SANDBOX/containerd.log")"
}

# stop_by_pid_file FILE [SIGNAL]: ends a daemon of the sandbox, and waits for it.
stop_by_pid_file() {
  # shellcheck disable=SC2016
  in_sandbox bash -c 'pid=$(<"$0") && kill -"$1" "$pid" && timeout 120 tail -s 0.05 --pid "$pid" -f /dev/null' \
    "$1" "${2:-TERM}"
}

# Containers keep running, as they do under systemd.
stop_containerd() { stop_by_pid_file /run/containerd.pid; }

# containerd_import ROOTFS CONFIG_JSON NAME...: makes an image. CONFIG_JSON has keys such as Cmd and Env.
containerd_import() {
  local dir digest
  dir=$(mktemp -d "$SANDBOX/image-XXXXXX")
  tar -C "$1" -cf "$dir/layer.tar" .
  digest=$(sha256sum <"$dir/layer.tar")
  jq -n --argjson config "$2" --arg layer "sha256:${digest%% *}" --arg architecture "$(dpkg --print-architecture)" \
    '{$architecture, os: "linux", $config, rootfs: {type: "layers", diff_ids: [$layer]}}' >"$dir/config.json"
  jq -n '[{Config: "config.json", RepoTags: $ARGS.positional, Layers: ["layer.tar"]}]' --args "${@:3}" \
    >"$dir/manifest.json"
  tar -C "$dir" -c config.json manifest.json layer.tar | ctr images import - >/dev/null
  rm -r "$dir"
}

import_pause_image() {
  local root=$SANDBOX/pause
  install -D /bin/busybox "$root/sh"
  containerd_import "$root" '{"Cmd": ["/sh", "-c", "trap exit TERM; sleep 86400 & wait"]}' "$PAUSE_IMAGE"
}
