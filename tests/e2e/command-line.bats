# The runtime takes runc's command line, and for every verb but a few it is runc itself.
# shellcheck disable=SC2016

# bats file_tags=cgroups

load helpers

setup_file() { start_sandbox --host gaudi2-8; }
teardown_file() { stop_sandbox; }
teardown() {
  remove_settings
  stop_sandbox
}

make_card_bundle() { make_bundle -e HABANA_VISIBLE_DEVICES=0 -- probe open /dev/accel/accel0; }

# assert_gets_card CMD...: where BUNDLE in a word stands for a new bundle.
assert_gets_card() {
  make_card_bundle
  run --separate-stderr in_sandbox "${@//BUNDLE/$BUNDLE}"
  assert_output "/dev/accel/accel0 ENXIO"
}

@test "every spelling of the bundle flag" {
  for flag in {--bundle,-bundle,-b,--b}{" ",=}BUNDLE; do
    read -ra words <<<"$flag"
    assert_gets_card accel-container-runtime run "${words[@]}" c
  done
}

@test "the bundle may be relative, or follow the id, and by default is the working directory" {
  assert_gets_card env -C BUNDLE accel-container-runtime run c
  assert_gets_card env -C BUNDLE/rootfs accel-container-runtime run --bundle .. c
  assert_gets_card accel-container-runtime run c --bundle BUNDLE
}

@test "global flags, with values that look like verbs" {
  assert_gets_card env -C BUNDLE accel-container-runtime --root state --log delete --log-format json --debug run c
  assert_gets_card accel-container-runtime --root=/run/other --log-format=text --rootless false run --bundle BUNDLE c
}

@test "a verb's own flags, with values that look like flags" {
  assert_gets_card env -C BUNDLE accel-container-runtime run --no-new-keyring --pid-file -b c
}

@test "a container may be named create" {
  make_card_bundle
  runtime create --bundle "$BUNDLE" create </dev/null >"$BUNDLE.out" 3>&- 2>&1
  runtime start create
  wait_until 60 grep -q ENXIO "$BUNDLE.out"

  make_card_bundle
  cd "$BUNDLE"
  assert_equal "$(runtime state create | jq -r .id)" create
  runtime delete --force create
  cmp "$BUNDLE/config.json" "$BUNDLE.original"
}

@test "restore edits the spec before runc looks for its checkpoint" {
  make_card_bundle
  run runtime restore --image-path "$BUNDLE/no-checkpoint" --bundle "$BUNDLE" "$ID"
  assert_failure
  assert_contains "$(spec .linux.devices)" /dev/accel/accel0
}

@test "run passes on stdin, extra descriptors and the exit status" {
  make_bundle -e HABANA_VISIBLE_DEVICES=0 -- sh -c 'cat; cat <&3; exit 42'
  run --separate-stderr in_sandbox bash -c 'accel-container-runtime run --preserve-fds 1 -b "$0" c <<<in 3<<<three' "$BUNDLE"
  assert_equal "$status ${lines[*]}" "42 in three"
}

@test "other verbs give runc's own output and status" {
  start_container -e HABANA_VISIBLE_DEVICES=0
  for line in "state $ID" "list --format json" "ps --format json $ID" "kill absent" features "no-such-verb" "create --help"; do
    read -ra words <<<"$line"
    run --separate-stderr in_sandbox runc "${words[@]}"
    local expected="$status $output"
    run --separate-stderr runtime "${words[@]}"
    assert_equal "$status $output" "$expected"
  done
  assert_contains "$(runtime --version)" "$(in_sandbox runc --version)"
}

@test "a container's whole life, in which update reads stdin and the card stays open" {
  start_container -e HABANA_VISIBLE_DEVICES=0
  runtime update --resources - "$ID" <<<'{"devices": [{"allow": false, "access": "rwm"}]}'
  run runtime update --resources - "$ID" <<<'{"memory": "a lot"}'
  assert_failure
  assert_contains "$output" "cannot unmarshal"
  runtime pause "$ID"
  runtime resume "$ID"
  run runtime exec "$ID" sh -c 'probe open /dev/accel/accel0; probe mknod 261:1'
  assert_output "/dev/accel/accel0 ENXIO" "261:1 EPERM"
  runtime kill "$ID" 9
  runtime delete --force "$ID"
  refute_prints "$ID" runtime list --quiet
}

@test "runc is found with no PATH" {
  assert_gets_card env -i /usr/local/bin/accel-container-runtime run --bundle BUNDLE c
}

@test "installed under the name runc, it does not run itself" {
  in_sandbox sh -c 'mkdir /opt/link && ln -s /usr/local/bin/accel-container-runtime /opt/link/runc'
  assert_gets_card env PATH=/opt/link:/usr/bin timeout 60 runc run --bundle BUNDLE c
}

@test "with no low-level runtime, the error names those that it looked for" {
  write_settings <<<'runtimes = ["absent-one", "absent-two"]'
  make_card_bundle
  assert_refused absent-one absent-two
}

@test "a broken settings file does not stop state, kill or delete, nor touch their stdout" {
  start_container -e HABANA_VISIBLE_DEVICES=0
  write_settings <<<'[shm'
  expected=$(in_sandbox runc state "$ID")
  assert_prints "$expected" runtime state "$ID"
  run --separate-stderr runtime kill "$ID" 9
  assert_output ""
  run --separate-stderr runtime delete --force "$ID"
  assert_output ""
}

@test "a log that cannot be written does not hide the error" {
  make_bundle -e HABANA_VISIBLE_DEVICES=9 -- true
  run runtime --log /no/such/folder/log.json --log-format json run --bundle "$BUNDLE" "$ID"
  assert_failure
  assert_contains "$output" HABANA_VISIBLE_DEVICES
}

@test "a flag with its value missing is an error, not a crash" {
  for line in "create --bundle" "--root" "exec --process"; do
    read -ra words <<<"$line"
    run runtime "${words[@]}"
    ((status > 0 && status < 126))
    assert_contains "$output" "needs an argument"
  done
}
