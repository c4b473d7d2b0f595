# Podman with the wrapper as its runtime and with the precreate hook, rootful and rootless, over runc and crun.
# shellcheck disable=SC2016,SC2154,SC2030,SC2031

load docker-podman

setup_file() {
  start_podman_on mixed
  # The simulated host's render and video groups.
  in_sandbox sh -c 'for gid in 109 44; do getent group $gid >/dev/null || groupadd -g $gid group$gid; done'
}
teardown_file() { stop_sandbox; }
teardown() {
  remove_settings
  in_sandbox sh -c 'rm -rf /usr/share/containers/oci; usermod -G "" alice; chmod -f 660 /dev/accel/* /dev/dri/* /dev/kfd || true'
  stop_sandbox
}

EVERY_VENDOR=(-e HABANA_VISIBLE_DEVICES=1 -e NVIDIA_VISIBLE_DEVICES=1 -e AMD_VISIBLE_DEVICES=1)

# use_route wrapper|precreate runc|crun
use_route() {
  echo "$1 over $2${ROOTLESS:+, rootless}"
  in_sandbox rm -rf /usr/share/containers/oci
  if [[ $1 == wrapper ]]; then
    write_settings <<<"runtimes = [\"$2\"]"
    ROUTE=(--runtime /usr/bin/accel-container-runtime)
  else
    install_precreate_hook
    ROUTE=(--runtime "$2")
  fi
}

# on_every_route CMD...
on_every_route() {
  local route low
  for route in wrapper precreate; do
    for low in $(podman_runtimes); do
      use_route $route "$low"
      "$@"
    done
  done
}

open_nodes_to_all() { in_sandbox sh -c 'chmod 666 /dev/accel/* /dev/dri/* /dev/kfd'; }

check_everything_arrives() {
  podman_run "${ROUTE[@]}" "${EVERY_VENDOR[@]}" debian sh -c "
    probe open /dev/accel/accel[0-9] /dev/nvidia[0-9] /dev/kfd; env -i /bin/nvidia-smi; probe shm 128
    $HAS_SYS_NICE; echo \$HABANA_VISIBLE_MODULES; echo \"warnings: \$ACCEL_WARNINGS\""
  assert_output /dev/{accel/accel1,nvidia0,kfd}" ENXIO" "nvidia-smi 580.95.05" "wrote 128 MiB" sys_nice=1 4 "warnings: "
}

@test "rootful, a container gets devices, the driver, /dev/shm, the capability and variables" {
  on_every_route check_everything_arrives
}

@test "rootless, it gets the same with no special setting" {
  open_nodes_to_all
  ROOTLESS=1 on_every_route check_everything_arrives
}

check_neighbours_are_denied() {
  podman_run "${ROUTE[@]}" "${EVERY_VENDOR[@]}" --cap-add MKNOD debian probe mknod 261:1 261:0 195:1 226:129
  assert_output "261:1 ENXIO" {261:0,195:1,226:129}" EPERM"
}

@test "rootful, neighbours are denied" { on_every_route check_neighbours_are_denied; }

check_user_and_read_only() {
  podman_run "${ROUTE[@]}" "${EVERY_VENDOR[@]}" --user 1000 --read-only "$@" debian \
    sh -c 'probe open /dev/accel/accel1 /dev/kfd; nvidia-smi; probe shm 128'
  assert_output /dev/{accel/accel1,kfd}" ENXIO" "nvidia-smi 580.95.05" "wrote 128 MiB"
}

@test "--user with --read-only works, rootful and rootless, and with the user's id kept" {
  on_every_route check_user_and_read_only
  open_nodes_to_all
  ROOTLESS=1 on_every_route check_user_and_read_only
  ROOTLESS=1 on_every_route check_user_and_read_only --userns keep-id
}

check_restart_and_exec() {
  local id
  id=$(podman run -d "${ROUTE[@]}" "${EVERY_VENDOR[@]}" --stop-signal KILL debian sleep 3600 3>&-)
  podman restart -t 0 "$id" 3>&-
  run --separate-stderr podman exec "$id" sh -c "probe open /dev/accel/accel1; nvidia-smi; probe shm 128; $HAS_SYS_NICE"
  assert_output "/dev/accel/accel1 ENXIO" "nvidia-smi 580.95.05" "wrote 128 MiB" sys_nice=1
  run --separate-stderr podman exec "$id" sh -c 'echo "modules: $HABANA_VISIBLE_MODULES"'
  if [[ ${ROUTE[1]} == */accel-container-runtime ]]; then assert_output "modules: 4"; else assert_output "modules: "; fi
  podman rm -f -t 0 "$id"
}

@test "exec after a restart finds everything; only the wrapper can give it the variables" {
  on_every_route check_restart_and_exec
  open_nodes_to_all
  ROOTLESS=1 on_every_route check_restart_and_exec
}

check_refusal() {
  podman_run "${ROUTE[@]}" -e HABANA_VISIBLE_DEVICES="$1" debian echo started
  assert_failure
  assert_equal "$output" ""
  assert_contains "$stderr" "${@:2}"
}

@test "a refusal reaches the user with its cause" {
  on_every_route check_refusal 9 "this host has no Gaudi device 9"
  ROOTLESS=1 on_every_route check_refusal 9 "this host has no Gaudi device 9"
}

@test "rootless, a node that the user may not open is refused with the remedy" {
  ROOTLESS=1 on_every_route check_refusal 1 "you may not open /dev/accel/accel1" "join the group"
}

@test "rootless, a member of the node's group is told of keep-groups, which works" {
  in_sandbox usermod -G 109,44 alice
  export ROOTLESS=1
  for route in wrapper precreate; do
    use_route $route crun
    podman_run "${ROUTE[@]}" -e AMD_VISIBLE_DEVICES=1 debian sh -c 'probe open /dev/kfd; echo "$ACCEL_WARNINGS"'
    assert_contains "$output" "/dev/kfd EACCES" "--group-add keep-groups"
    podman_run "${ROUTE[@]}" -e AMD_VISIBLE_DEVICES=1 --group-add keep-groups debian \
      sh -c 'probe open /dev/kfd; echo "warnings: $ACCEL_WARNINGS"'
    assert_output "/dev/kfd ENXIO" "warnings: "
  done
}

check_nothing_changes() {
  podman_run "${ROUTE[@]}" debian sh -c "$LIST_DEVICES; $HAS_SYS_NICE; $SHM_KIB"
  assert_output sys_nice=0 64000
}

@test "a container that asks for nothing gets nothing" {
  on_every_route check_nothing_changes
  ROOTLESS=1 on_every_route check_nothing_changes
}

@test "with both the precreate hook and the wrapper, everything arrives once" {
  local look='cut -d" " -f2 /proc/mounts | sort; ldconfig -p; env | grep -v ^HOSTNAME | sort; nvidia-smi' once
  use_route wrapper runc
  once=$(podman run --rm "${ROUTE[@]}" "${EVERY_VENDOR[@]}" debian sh -c "$look")
  install_precreate_hook
  podman_run "${ROUTE[@]}" "${EVERY_VENDOR[@]}" debian sh -c "$look"
  assert_output "$once"
}

@test "rootless, the hook alone at prestart, as NVIDIA's hooks.d file lists it, needs no setting either" {
  jq '.hook.args[1] = "prestart" | .stages = ["prestart"]' "$PRECREATE_HOOK" |
    write_in_sandbox /usr/share/containers/oci/hooks.d/prestart.json
  for low in $(podman_runtimes); do
    ROOTLESS=1 podman_run --runtime "$low" -e NVIDIA_VISIBLE_DEVICES=1 debian \
      sh -c 'probe open /dev/nvidia[0-9]; nvidia-smi; probe shm 128'
    assert_output "/dev/nvidia0 ENXIO" "nvidia-smi 580.95.05" "wrote 128 MiB"
  done
}

@test "a failure of the hook alone reaches the user with its cause" {
  jq '.hook.args[1] = "prestart" | .stages = ["prestart"]' "$PRECREATE_HOOK" |
    write_in_sandbox /usr/share/containers/oci/hooks.d/prestart.json
  for ROOTLESS in "" 1; do
    for low in $(podman_runtimes); do
      ROUTE=(--runtime "$low")
      check_refusal 9 "this host has no Gaudi device 9"
    done
  done
}

@test "on cgroup v2, neighbours are denied on every route" {
  start_podman_on mixed --cgroup v2
  on_every_route check_neighbours_are_denied
}

@test "rootless, scale-out ports are explained and the container runs" {
  start_podman_on gaudi2-8-ports
  in_sandbox sh -c 'chmod 666 /dev/accel/*'
  export ROOTLESS=1
  for route in wrapper precreate; do
    use_route $route runc
    assert_contains "$(podman_log_of "${ROUTE[@]}" -e HABANA_VISIBLE_DEVICES=0 debian probe open /dev/accel/accel0)" \
      "use host networking" "/dev/accel/accel0 ENXIO"
  done
}

@test "/dev/shm grows in a pod, where it belongs to the infra container" {
  use_route wrapper runc
  podman "${ROUTE[@]}" pod create --name stack --network host --infra-image localhost/debian --infra-command 'sleep 3600' 3>&-
  run --separate-stderr podman run --rm "${ROUTE[@]}" --pod stack -e NVIDIA_VISIBLE_DEVICES=1 debian probe shm 128 3>&-
  podman pod rm --force --time 0 stack
  assert_output "wrote 128 MiB"
}
