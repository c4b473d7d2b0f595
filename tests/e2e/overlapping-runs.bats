# Settings and CDI files survive overlapping runs and kills, under the vendors' command names too.
# shellcheck disable=SC2016,SC2154

load helpers

NVIDIAS=/etc/nvidia-container-runtime/config.toml
DROP_INS=/etc/accel-container-runtime/config.d

setup() {
  start_sandbox --host mixed
  link_vendor_commands
}
teardown() { stop_sandbox; }

setting() { in_sandbox accel-ctk config get "$1"; }
nvidia_gpus() { in_sandbox accel-ctk cdi list | sed -n 's/^nvidia.com.gpu=\([0-9]\)$/\1/p' | xargs; }

# killed_at CALL:when=NTH CMD...: fails if the command made fewer such calls.
killed_at() { ! in_sandbox strace -qq -o /dev/null -e "inject=$1:signal=KILL" "${@:2}" >/dev/null 2>&1; }

@test "overlapping runs of nvidia-ctk config keep every change, in both files" {
  in_sandbox sh -c 'for key in accept-nvidia-visible-devices-envvar-when-unprivileged=false nvidia-container-cli.load-kmods=false \
    disable-require features.disable-cuda-compat-lib-hook accept-nvidia-visible-devices-as-volume-mounts; do
    strace -qq -o /dev/null -P "$0" -e inject=openat:delay_exit=200000:when=1 nvidia-ctk config -i --set $key & done; wait' $NVIDIAS
  assert_prints 5 in_sandbox grep -c = $NVIDIAS
  assert_equal "$(for key in unprivileged_variables load_uvm unmet_requirements forward_compatibility volume_mount_requests; do
    setting nvidia.$key
  done | xargs)" "false false ignore false true"
}

@test "a kill never leaves a restriction in NVIDIA's file that we do not obey" {
  local nth=1
  while killed_at renameat:when=$nth nvidia-ctk config -i --set accept-nvidia-visible-devices-envvar-when-unprivileged=false; do
    if in_sandbox grep -qs false $NVIDIAS; then assert_prints false setting nvidia.unprivileged_variables; fi
    in_sandbox rm -rf $NVIDIAS $DROP_INS
    nth=$((nth + 1))
  done
  ((nth > 2))
  assert_prints false setting nvidia.unprivileged_variables
}

@test "nvidia.yaml is still kept current after two kills in a row, at any renames" {
  local first second
  in_sandbox sh -c 'nvidia-ctk cdi generate --output=/etc/cdi/nvidia.yaml && accel-ctk cdi generate --defer'
  for first in renameat:when={1,2} rename:when=1; do
    for second in renameat:when={1,2}; do
      write_settings <<<'nvidia.exclude = ["0000:18:00.0"]'
      killed_at "$first" accel-ctk cdi generate --defer
      write_settings <<<'nvidia.display_nodes = false'
      killed_at "$second" accel-ctk cdi generate --defer
      remove_settings
      refute_prints Skipped in_sandbox accel-ctk cdi generate --defer
      assert_prints "0 1" nvidia_gpus
    done
  done
}

@test "cdi generate beside nvidia-ctk's leaves one file for the kind" {
  for _ in {1..15}; do
    in_sandbox sh -c 'rm -rf /run/cdi; nvidia-ctk cdi generate --output=/var/run/cdi/nvidia.yaml & accel-ctk cdi generate --defer; wait'
    assert_prints "0 1" nvidia_gpus
  done
}

@test "no folder that we did not make is deleted" {
  in_sandbox mkdir -p /run/saved $DROP_INS /etc/systemd/system/docker.service.d
  in_sandbox sh -ec 'touch /run/saved/config.toml; nvidia-ctk config --output /run/saved/config.toml
    accel-ctk config set shm.grow false; accel-ctk config unset shm.grow
    accel-ctk configure docker --builds; accel-ctk configure docker --remove'
  in_sandbox ls -d /run/saved/config.toml $DROP_INS /etc/systemd/system/docker.service.d
}

@test "a drop-in past the limit, and a value that is not UTF-8, are refused" {
  in_sandbox bash -c 'mkdir -p $0 && touch $0/10-{1..256}.toml' $DROP_INS
  run in_sandbox accel-ctk config set shm.grow false
  assert_failure
  assert_contains "$output" "the limit is 256"
  in_sandbox rm $DROP_INS/10-1.toml
  run in_sandbox accel-ctk config set nvidia.driver_root $'/tmp/caf\xe9'
  assert_failure
  assert_contains "$output" "not UTF-8"
  in_sandbox accel-ctk config set nvidia.tool_directories /tmp/café
  assert_prints /tmp/café setting nvidia.tool_directories
}
