# Podman 5 under systemd, over runc and crun.
# shellcheck disable=SC2016,SC2154,SC2030,SC2031

load helpers

setup() {
  start_server
  podman import --quiet "$SANDBOX/image.tar" localhost/debian
}
teardown() { stop_sandbox; }

list_hook_alone() {
  write_in_sandbox /usr/share/containers/oci/hooks.d/alone.json <<<'{"version": "1.0.0", "when": {"always": true},
    "hook": {"path": "/usr/bin/accel-container-hook", "args": ["accel-container-hook", "createRuntime"]}, "stages": ["createRuntime"]}'
}

check_every_route() {
  local low
  in_sandbox accel-ctk configure podman
  for low in runc crun; do
    write_settings <<<"runtimes = [\"$low\"]"
    assert_keeps_gpu_1 podman "${LIMITS[@]}" --runtime accel -e NVIDIA_VISIBLE_DEVICES=1
    assert_keeps_gpu_1 podman "${LIMITS[@]}" --runtime $low --device nvidia.com/gpu=1
  done
  list_hook_alone
  for low in runc crun; do assert_keeps_gpu_1 podman "${LIMITS[@]}" --runtime $low -e NVIDIA_VISIBLE_DEVICES=1; done
  in_sandbox rm -r /usr/share/containers/oci
  in_sandbox accel-ctk configure podman --hook
  for low in runc crun; do assert_keeps_gpu_1 podman "${LIMITS[@]}" --runtime $low -e NVIDIA_VISIBLE_DEVICES=1; done
}

@test "every route keeps its devices when systemd reloads and the container restarts" { check_every_route; }

@test "so does the hook alone without a BPF filesystem, where crun filters devices at two levels" {
  in_sandbox umount /sys/fs/bpf
  list_hook_alone
  assert_keeps_gpu_1 podman "${LIMITS[@]}" --runtime crun -e NVIDIA_VISIBLE_DEVICES=1
}

@test "configure --hook keeps podman build working, and the other hooks" {
  build() { podman build --no-cache --network host "${LIMITS[@]}" "$BATS_TEST_TMPDIR"; }
  printf 'FROM localhost/debian\nRUN true\n' >"$BATS_TEST_TMPDIR/Containerfile"
  write_in_sandbox /usr/share/containers/oci/hooks.d/site.json <<<'{"version": "1.0.0", "when": {"always": true},
    "hook": {"path": "/usr/bin/touch", "args": ["touch", "/run/site-hook-ran"]}, "stages": ["createRuntime"]}'
  in_sandbox accel-ctk configure podman --hook
  build
  in_sandbox rm /run/site-hook-ran
  run --separate-stderr podman run "${LIMITS[@]}" -e HABANA_VISIBLE_DEVICES=1 debian probe open /dev/accel/accel1
  assert_output "/dev/accel/accel1 ENXIO"
  in_sandbox test -e /run/site-hook-ran
}

@test "as the default runtime we keep crun, its abilities and its earlier containers" {
  podman run --detach --name earlier --stop-signal KILL "${LIMITS[@]}" debian sleep 3600
  in_sandbox accel-ctk configure podman --set-as-default
  podman run --detach --name job --stop-signal KILL "${LIMITS[@]}" -e HABANA_VISIBLE_DEVICES=1 debian sleep 3600
  assert_equal "$(in_sandbox crun list --quiet | wc -l)" 2
  podman run --cgroups disabled "${LIMITS[@]}" debian true
  run podman run "${LIMITS[@]}" -e HABANA_VISIBLE_DEVICES=9 debian true
  assert_failure
  assert_contains "$output" "no Gaudi device 9"

  write_settings <<<'runtimes = ["runc"]'
  podman exec job probe open /dev/accel/accel1
  podman stop earlier job
  podman rm earlier job
  assert_prints_nothing in_sandbox crun list --quiet
  run in_sandbox pgrep -f 'sleep 3600'
  assert_failure
}

@test "a rootless user gets a GPU on every route" {
  local route
  export ROOTLESS=1
  start_alices_session
  in_sandbox accel-ctk configure podman
  podman import --quiet "$SANDBOX/image.tar" localhost/debian
  for route in "--runtime accel -e NVIDIA_VISIBLE_DEVICES=1" "--device nvidia.com/gpu=1" "-e NVIDIA_VISIBLE_DEVICES=1"; do
    if [[ $route == -e* ]]; then in_sandbox accel-ctk configure podman --hook; fi
    read -ra words <<<"$route"
    run --separate-stderr podman run "${words[@]}" debian sh -c 'probe open /dev/nvidia0 /dev/nvidia1; nvidia-smi; probe shm 128'
    assert_output "/dev/nvidia0 ENXIO" "/dev/nvidia1 ENOENT" "nvidia-smi 580.95.05" "wrote 128 MiB"
  done
}

@test "the hook is added to the folders that a site names, also later" {
  write_in_sandbox /opt/hooks/site.json <<<'{"version": "1.0.0", "when": {"always": true},
    "hook": {"path": "/usr/bin/touch", "args": ["touch", "/run/site-hook-ran"]}, "stages": ["createRuntime"]}'
  in_sandbox accel-ctk configure podman --hook
  write_in_sandbox /etc/containers/containers.conf.d/50-site.conf <<<'engine.hooks_dir = ["/opt/hooks"]'
  podman run "${LIMITS[@]}" -e HABANA_VISIBLE_DEVICES=1 debian ls /dev/accel/accel1
  in_sandbox test -e /run/site-hook-ran
}

@test "Quadlet units get a GPU by the runtime and by CDI, right after installation" {
  local name
  in_sandbox accel-ctk configure podman
  unit() {
    printf '%s\n' '[Container]' "ContainerName=$1" Image=localhost/debian 'Exec=sleep 3600' AddCapability=MKNOD StopSignal=KILL \
      "PodmanArgs=${LIMITS[*]}" "${@:2}" | write_in_sandbox "/etc/containers/systemd/$1.container"
  }
  unit by-runtime GlobalArgs=--runtime=accel Environment=NVIDIA_VISIBLE_DEVICES=1
  unit by-cdi AddDevice=nvidia.com/gpu=1
  systemctl daemon-reload
  systemctl start by-runtime by-cdi
  systemctl daemon-reload
  for name in by-runtime by-cdi; do assert_has_only_gpu_1 podman $name; done
  systemctl stop by-runtime by-cdi
  assert_prints_nothing podman ps --all --quiet
}
