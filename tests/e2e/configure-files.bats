# `accel-ctk configure` never loses or leaks an administrator's data.
# shellcheck disable=SC2016,SC2154

load helpers

FILE=/run/engine/daemon.json
VENDORS='{"default-runtime":"nvidia","runtimes":{"nvidia":{"path":"nvidia-container-runtime"}}}'

setup() {
  start_sandbox --host mixed
  write_in_sandbox $FILE <<<"$VENDORS"
}
teardown() { stop_sandbox; }

CONFIGURE=(accel-ctk configure docker --config "$FILE")
configure() { in_sandbox "${CONFIGURE[@]}" "$@"; }

@test "overlapping runs act as if one came after the other" {
  configure --replace
  # The first run is held just before it reads the backup, which the second would delete.
  in_sandbox strace -qq -o /dev/null -P $FILE.accel-backup -e inject=openat:delay_enter=6000000:when=1 \
    "${CONFIGURE[@]}" --remove >/dev/null 3>&- &
  local first=$!
  wait_until 60 in_sandbox sh -c '! flock --nonblock /run/accel-ctk.lock true'
  run configure --remove
  wait $first
  assert_output "Nothing to change."
  assert_equal "$(in_sandbox cat $FILE)" "$VENDORS"
}

@test "each file is flushed before it is renamed, and its directory afterwards" {
  in_sandbox strace -qq -o /run/calls -e trace=fsync,renameat,renameat2 "${CONFIGURE[@]}" --replace
  assert_equal "$(in_sandbox grep -oE '^(fsync|rename)' /run/calls | xargs)" "fsync rename fsync fsync rename fsync"
}

@test "the file and its backup keep the owner, the ACL and other attributes, and inherit no ACL" {
  local look='getfacl -cnp "$0"; getfattr --absolute-names -m ^trusted -d "$0" | grep -v "^#"; stat -c "%u %g" "$0"' before
  in_sandbox sh -c 'chown 7:8 $0 && chmod 600 $0 && setfacl -m u:4301:r $0 && setfattr -n trusted.site -v 1 $0' $FILE
  for _ in with without; do
    before=$(in_sandbox sh -c "$look" $FILE)
    configure --replace
    for file in $FILE $FILE.accel-backup; do assert_equal "$(in_sandbox sh -c "$look" "$file")" "$before"; done
    configure --remove
    assert_equal "$(in_sandbox sh -c "$look" $FILE)" "$before"
    in_sandbox sh -c 'setfacl -b $0 && chmod 640 $0 && setfacl -d -m u:4302:r "${0%/*}"' $FILE
  done
}

@test "a run that is killed at any rename leaves nothing behind after the next" {
  for nth in 1 2; do
    run in_sandbox strace -qq -o /dev/null -e "inject=renameat:signal=KILL:when=$nth" "${CONFIGURE[@]}" --replace
    assert_failure
    configure --replace
    configure --remove
    assert_equal "$(in_sandbox ls -A /run/engine) $(in_sandbox cat $FILE)" "daemon.json $VENDORS"
  done
}

@test "a large file is edited under a cap on memory and processor time" {
  local cri='plugins."io.containerd.grpc.v1.cri"'
  {
    printf 'version = 2\n[%s.registry.mirrors.all]\nendpoint = [\n' "$cri"
    printf '  "mirror-%s",\n' {1..20000}
    echo ']'
    printf "[$cri.registry.mirrors.r%s]\nendpoint = ['m']\n" {1..10000}
  } | write_in_sandbox /run/engine/config.toml
  in_sandbox prlimit --data=$((256 << 20)) --cpu=60 accel-ctk configure containerd --config /run/engine/config.toml
  in_sandbox grep -q runtimes.habana /run/engine/config.toml
}

@test "output that cannot be written is a failure, and nothing is changed" {
  for option in --dry-run --restart; do
    run in_sandbox sh -c '"$@" >/dev/full' - "${CONFIGURE[@]}" --replace $option
    assert_equal "$status" 1
    assert_equal "$(in_sandbox cat $FILE)" "$VENDORS"
  done
}

@test "an escape sequence in a path or an argument is printed as text" {
  local odd=/run/engine/$'a\e[31mb'
  for line in "cdi generate --output-dir" "configure docker --config" "configure podman --hook --config" list configure; do
    read -ra words <<<"$line"
    run in_sandbox accel-ctk "${words[@]}" "$odd/${line// /}"
    assert_contains "$output" 'a\x1b[31mb'
    refute_contains "$output" $'\e'
  done
}

@test "an import works beside an inline table" {
  write_settings <<<'nvidia = {enabled = true}'
  write_in_sandbox /etc/nvidia-container-runtime/config.toml <<<'disable-require = true'
  run configure --replace
  assert_success
  assert_equal "$(in_sandbox accel-ctk config get nvidia.unmet_requirements)" ignore
}

@test "--json says what changed and how it takes effect, and the diff goes to stderr" {
  run --separate-stderr configure --replace --json
  assert_equal "$(jq -c '[.changed, .files, .restart_command, .restart_stops_containers, .restarted]' <<<"$output")" \
    '[true,["'$FILE'"],"systemctl reload docker",false,false]'
  assert_contains "$stderr" "+++ $FILE"
  run --separate-stderr configure --json
  assert_equal "$(jq -c '[.changed, .files, .restart_command]' <<<"$output")" '[false,[],null]'
}
