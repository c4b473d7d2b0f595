#!/usr/bin/env bats
# Drop-ins, and `accel-ctk config`.
# shellcheck disable=SC2016,SC2154 # The container's shell expands; bats sets stderr.

load helpers

SETTINGS=/etc/accel-container-runtime

setup_file() { start_sandbox --host mixed; }
teardown_file() { stop_sandbox; }
teardown() { remove_settings; }

config() { run --separate-stderr in_sandbox accel-ctk config "$@"; }
drop_in() { write_in_sandbox "$SETTINGS/config.d/$1"; }
files() { in_sandbox sh -c "find $SETTINGS -type f -exec cksum {} + 2>&1 | sort"; }

@test "drop-ins are read in name order, the last value wins, and other files are ignored" {
  write_settings <<<$'[shm]\nsize = "100m"\nmaximum = "1g"'
  drop_in 20-b.toml <<<$'\xef\xbb\xbf[shm]\r\nsize = "300m"\r'
  drop_in 10-a.toml <<<'shm.size = "200m"'
  for name in 30.toml~ 30.toml.dpkg-old .#30.toml README; do drop_in "$name" <<<'not TOML'; done
  assert_shm_mib 300 -e AMD_VISIBLE_DEVICES=0
  config get shm
  assert_contains "$(tr -s ' ' <<<"$output")" "shm.size = \"300m\" # $SETTINGS/config.d/20-b.toml:2" \
    "shm.maximum = \"1g\" # $SETTINGS/config.toml:3" "shm.grow = true # default"
}

@test "a file of only defaults gives way to the administrator's, and still sets the rest" {
  write_settings <<<'shm.size = "100m"'
  drop_in 20.toml <<<$'only_defaults = true\nshm.size = "2g"\nshm.maximum = "3g"'
  config get --json
  assert_equal "$(jq -c '[."shm.size".value, ."shm.maximum".value]' <<<"$output")" '["100m","3g"]'
}

@test "a broken drop-in is named with its line, grants nothing, and stops no other container" {
  drop_in 50.toml <<<$'\nnvidia.enabled = "no"'
  make_bundle -e NVIDIA_VISIBLE_DEVICES=0 -- true
  assert_refused "$SETTINGS/config.d/50.toml:2: nvidia.enabled must be true or false"
  run_container -- echo started
  assert_output started
  config check
  assert_failure
  assert_contains "$stderr" 50.toml:2

  remove_settings
  in_sandbox sh -c "mkdir -p $SETTINGS/config.d && ln -s /gone $SETTINGS/config.d/50.toml"
  make_bundle -e NVIDIA_VISIBLE_DEVICES=0 -- true
  assert_refused "is a link to /gone"
}

@test "more than 256 drop-ins are refused" {
  in_sandbox bash -c "mkdir -p $SETTINGS/config.d && touch $SETTINGS/config.d/{1..257}.toml"
  config check
  assert_contains "$stderr" "257 files, and the limit is 256"
}

@test "set takes values as people type them, and get prints them so" {
  while IFS='|' read -r key typed shown; do
    config set "$key" "$typed"
    assert_success
    config get "$key"
    assert_output "$shown"
  done <<'CASES'
shm.size|5g|5g
shm.size|"512 MiB"|512m
shm.size|25%|25%
shm.huge-pages|No|false
nvidia.max_devices|2|2
sharing.policy|Exclusive|exclusive
runtimes|crun, runc|crun,runc
runtimes|["runc"]|runc
gaudi.capabilities|[sys_nice ipc_lock]|CAP_SYS_NICE,CAP_IPC_LOCK
nvidia.library_directories|/opt/my "driver"|/opt/my "driver"
nvidia.default_request|0,1|0,1
CASES
  config set gaudi.capabilities ''
  assert_contains "$output" 'gaudi.capabilities = []'
  config check
  assert_success
}

@test "set overrides the administrator's file without touching it, and unset takes that back" {
  write_settings <<<$'# Mine.\nshm.size = "100m"'
  before=$(files)
  config set shm.size 200m
  assert_shm_mib 200 -e AMD_VISIBLE_DEVICES=0
  config unset shm.size
  assert_output "shm.size = \"100m\"  # $SETTINGS/config.toml:2"
  assert_equal "$(files)" "$before"
}

@test "a wrong key or value, or one that a later file overrides, is refused and changes nothing" {
  config set shm.size 1g
  drop_in 99.toml <<<'shm.grow = true'
  before=$(files)
  while IFS='|' read -r key typed message; do
    config set "$key" "$typed"
    assert_failure
    assert_contains "$stderr" "$message"
  done <<'CASES'
shm.sise|1g|did you mean shm.size?
shm.size|lots|a size such as 8g
nvidia.max_devices|-1|whole number
nvidia.enabled|perhaps|true or false
runtimes||at least one
shm.grow|no|99.toml:1 sets shm.grow
CASES
  config set sharing.policy $'warn"\nnvidia.enabled = "'
  assert_failure
  assert_equal "$(files)" "$before"
}

@test "sixteen sets at once all last" {
  in_sandbox bash -c 'for key in {gaudi,nvidia,amd}.{enabled,device_nodes,unprivileged_variables} shm.{grow,huge_pages} \
    process.{numa_syscalls,raise_memlock} hook.edit_cgroups rdma.allow_requests nvidia.load_uvm; do
    accel-ctk config set $key false >/dev/null & done; wait'
  assert_equal "$(in_sandbox grep -c '= false' "$SETTINGS/config.d/90-accel-ctk.toml")" 16
}

@test "check judges one file, and a misspelt key fails it" {
  config check "$REPO_DIR/runtime-config/config.toml"
  assert_success
  echo 'shm.sise = "1g"' >"$BATS_TEST_TMPDIR/new.toml"
  config check "$BATS_TEST_TMPDIR/new.toml"
  assert_failure
  assert_contains "$stderr" "new.toml:1: unknown setting shm.sise"
  config check /no/such/file
  assert_failure
}

@test "a key of 200,000 parts is refused by name, in the settings and in an engine's file" {
  printf '[%s]\n' "$(seq -s. 200000)" >"$BATS_TEST_TMPDIR/deep.toml"
  for command in "config check" "configure containerd --config"; do
    # shellcheck disable=SC2086
    run in_sandbox accel-ctk $command "$BATS_TEST_TMPDIR/deep.toml"
    assert_contains "$status $output" "1 " "deep.toml:1: the limit is 4096 dots"
  done
}
