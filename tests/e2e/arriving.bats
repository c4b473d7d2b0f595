# What a host has from before us: the vendors' settings and CDI files, and Podman's many folders.
# shellcheck disable=SC2016,SC2154

load helpers

NVIDIAS=/etc/nvidia-container-runtime/config.toml

setup() {
  start_sandbox --host mixed
  in_sandbox rm -rf /etc/{docker,containers,cdi} /usr/share/containers
}
teardown() { stop_sandbox; }

# says_version PROGRAM TEXT: no package has these releases yet, and we ask them only for their version.
says_version() {
  printf '#!/bin/sh\necho %s\n' "$2" | write_in_sandbox "/usr/local/bin/$1"
  in_sandbox chmod +x "/usr/local/bin/$1"
}

# finding CHECK: doctor's, one a line.
finding() {
  { in_sandbox accel-ctk doctor --json || true; } |
    jq -r --arg check "$1" '.findings[] | select(.check == $check) | "\(.status): \(.message); \(.remedy)"'
}

@test "a restriction that cannot be honoured refuses that vendor alone, until the next import" {
  write_in_sandbox $NVIDIAS <<<'features.no-additional-gids-for-device-nodes = true'
  write_in_sandbox /etc/habana-container-runtime/config.toml <<<'mount_uverbs = false'
  in_sandbox accel-ctk cdi generate
  run in_sandbox accel-ctk config import
  assert_contains "$output" "Requests for NVIDIA devices are refused"
  assert_prints false in_sandbox accel-ctk config get gaudi.uverbs
  run_container -e NVIDIA_VISIBLE_DEVICES=0 -- true
  assert_failure
  assert_contains "$stderr" "$NVIDIAS:1: we cannot honour" "accel-ctk config import"
  assert_contains "$(finding settings)" "fault: requests for NVIDIA devices are refused"
  run in_sandbox accel-ctk cdi generate
  assert_absent /run/cdi/accel-nvidia.json
  run_container -e AMD_VISIBLE_DEVICES=0 -- ls /dev/kfd
  assert_success

  write_in_sandbox $NVIDIAS </dev/null
  in_sandbox accel-ctk config import
  run_container -e NVIDIA_VISIBLE_DEVICES=0 -- ls /dev/nvidiactl
  assert_success
}

@test "the compat package's link is no rival, by its path or by its name" {
  local program
  in_sandbox ln -s /usr/local/bin/accel-container-runtime /usr/bin/nvidia-container-runtime
  for program in {/usr/bin/,}nvidia-container-runtime; do
    write_in_sandbox /etc/docker/daemon.json <<<'{"runtimes": {"nvidia": {"path": "'"$program"'"}}}'
    in_sandbox accel-ctk configure docker
    write_in_sandbox /etc/containers/containers.conf <<<"engine.runtimes.nvidia = ['$program']"
    in_sandbox accel-ctk configure podman --dry-run
  done
}

@test "we defer to another tool's CDI file only while what it names is there" {
  local edits
  rival() { write_in_sandbox "$1" <<<"{kind: nvidia.com/gpu, devices: [{name: all, containerEdits: {$2}}]}"; }
  rival /etc/cdi/nvidia.yaml 'deviceNodes: [{path: /dev/nvidiactl, major: 195, minor: 255}, {path: /dev/nvidia0}]'
  in_sandbox accel-ctk cdi generate --defer
  assert_absent /run/cdi/accel-nvidia.json
  assert_contains "$(finding cdi)" "ok: /etc/cdi/nvidia.yaml is another tool's"

  for edits in 'deviceNodes: [{path: /dev/nvidia9}]' 'deviceNodes: [{path: /dev/nvidiactl, major: 7}]' \
    'mounts: [{hostPath: /usr/lib/libcuda.so.1.2}]' 'hooks: [{path: /usr/bin/gone}]'; do
    in_sandbox rm -f /run/cdi/accel-nvidia.json
    rival /etc/cdi/nvidia.yaml "$edits"
    assert_contains "$(finding cdi)" "fault: /etc/cdi/nvidia.yaml is broken"
    in_sandbox accel-ctk cdi generate --defer
    in_sandbox test -e /run/cdi/accel-nvidia.json -a -e /etc/cdi/nvidia.yaml
    refute_prints fault: finding cdi
  done
  in_sandbox sh -c 'mv /etc/cdi/nvidia.yaml /run/cdi && accel-ctk cdi generate --defer'
  in_sandbox test -e /run/cdi/accel-nvidia.json -a -e /run/cdi/nvidia.yaml.broken
}

@test "a CDI file with a nameless device, or with thousands of anchors, is named and skipped" {
  write_in_sandbox /etc/cdi/nameless.yaml <<<'{kind: a/b, devices: [{}]}'
  { echo 'kind: c/d' && printf 'k%s: &a%s x\n' {1..20000}; } | write_in_sandbox /etc/cdi/anchors.yaml
  run --separate-stderr in_sandbox accel-ctk cdi list
  assert_output ""
  assert_contains "$stderr" "without a name" "more than 256 anchors"
  assert_contains "$(finding cdi)" nameless.yaml anchors.yaml
}

@test "doctor knows when Docker 29 serves --gpus from a CDI file" {
  says_version dockerd 'Docker version 29.7.2, build 0'
  in_sandbox accel-ctk cdi generate
  assert_contains "$(finding docker-gpus)" "fails, because"
  in_sandbox rm /run/cdi/accel-nvidia.json
  assert_contains "$(finding docker-gpus)" "warning: Docker serves" amd.com/gpu --set-as-default
  link_vendor_commands
  in_sandbox accel-ctk cdi generate
  assert_contains "$(finding docker-gpus)" "warning: Docker serves" nvidia.com/gpu --set-as-default
  in_sandbox accel-ctk configure docker --set-as-default
  assert_contains "$(finding docker-gpus)" "ok: served from the CDI file"
  write_settings <<<'hook.edit_cgroups = false'
  assert_contains "$(finding docker-gpus)" "config.toml:1 turns hook.edit_cgroups off"
}

@test "Podman 6 keeps the low-level runtime of each of its folders, and the names that are held there" {
  local folder noted=/etc/accel-container-runtime/engines
  says_version podman 'podman version 6.0.0'
  for folder in /{etc,usr/share}/containers/containers{,.rootful}.conf.d; do
    write_in_sandbox "$folder/50-site.conf" <<<"engine.runtime = '/opt/crun'"
    in_sandbox accel-ctk configure podman
    assert_contains "$(in_sandbox cat $noted/podman.toml)" /opt/crun
    in_sandbox sh -c 'accel-ctk configure podman --remove && rm "$0"' "$folder/50-site.conf"
  done
  folder=/etc/containers/containers.rootless.conf.d
  write_in_sandbox $folder/50-site.conf <<<"engine.runtime = '/opt/runc'"
  in_sandbox accel-ctk configure podman
  assert_contains "$(in_sandbox cat $noted/podman-rootless.toml)" /opt/runc
  write_in_sandbox $folder/60-nvidia.conf <<<"engine.runtimes.nvidia = ['/opt/nvidia-container-runtime']"
  in_sandbox accel-ctk configure podman --remove
  assert_absent $noted "/etc/containers/*/zz-accel*"
  run in_sandbox accel-ctk configure podman
  assert_failure
  assert_contains "$output" 60-nvidia.conf:1 --replace
}

@test "under Podman 6 a user's own runtime still outranks our default" {
  local own=/etc/containers/containers.rootless.conf.d/4321/zz-accel.conf
  says_version podman 'podman version 6.0.0'
  in_sandbox useradd --uid 4321 --no-log-init --home-dir /run/alice alice
  write_in_sandbox /run/alice/.config/containers/containers.conf <<<"engine.runtime = 'runc'"
  in_sandbox sh -c 'mkdir /run/alice/.config/containers/containers.conf.d && mkfifo /run/alice/.config/containers/containers.conf.d/fifo.conf
    chown -R alice /run/alice'
  in_sandbox accel-ctk configure podman --set-as-default
  assert_contains "$(in_sandbox cat $own)" accel-container-runtime
  refute_prints 'runtime = ' in_sandbox cat $own
  assert_prints "Nothing to change." in_sandbox accel-ctk configure podman
  in_sandbox accel-ctk configure podman --remove
  assert_absent $own
}

@test "a later import withdraws what the vendor's file no longer says, but not when that file is gone" {
  write_in_sandbox $NVIDIAS <<<$'accept-nvidia-visible-devices-as-volume-mounts = true\ndisable-require = true'
  in_sandbox accel-ctk config import
  write_in_sandbox $NVIDIAS <<<$'accept-nvidia-visible-devices-as-volume-mounts = false\ndisable-require = true'
  in_sandbox accel-ctk config import
  assert_prints false in_sandbox accel-ctk config get nvidia.volume_mount_requests
  in_sandbox rm $NVIDIAS
  in_sandbox accel-ctk config import
  assert_prints ignore in_sandbox accel-ctk config get nvidia.unmet_requirements
}
