# An assertion must not take a command that failed for one that found nothing.
# shellcheck disable=SC2016,SC2154,SC2317

load ../../rig/helpers
load ../../rig/guide

# check_line TEXT: as a file's second line. % stands for $, so that this file passes the check itself.
check_line() {
  printf 'true\n%s\n' "${1//%/\$}" >"$BATS_TEST_TMPDIR/a.bats"
  run "$REPO_DIR/scripts/lib/check-assertions" "$BATS_TEST_TMPDIR/a.bats"
}

# assert_rejected REMEDY TEXT...
assert_rejected() {
  local text
  for text in "${@:2}"; do
    check_line "$text"
    assert_equal "$text: $status" "$text: 1"
    assert_contains "$output" "a.bats:2: " "$1"
  done
}

@test "lint rejects each form that loses its command's status" {
  assert_rejected assert_prints_nothing 'assert_equal "%(a)" ""' "assert_equal \"%(a)\" ''" 'assert_equal "" "%(a)"' \
    'assert_equal "%(a "%(b ")")")%(c)" "" # Why.' $'assert_equal "%(a \'(\n\' |\n b)" \\\n ""' \
    '[[ -z %(a) ]]' '[ -z "%(a)" ]' 'test -z "%(a)"' '[[ ! -n %(a) ]]' '[[ %(a) == "" ]]'
  assert_rejected refute_prints 'refute_contains "%(a)" b' $'refute_contains \\\n "%(a)" b' '[[ %(a) != *b* ]]'
  assert_rejected 'assert_prints "$expected"' 'assert_equal "%(a)" "%(b)"' $'assert_equal "%(a)" \\\n "%(b)"'
}

@test "lint allows the forms that a failed command cannot satisfy" {
  for text in 'assert_equal "%(a)" 1' 'assert_equal "%(a "")" "%(b) c"' 'assert_equal "%stderr" ""' \
    'refute_contains "%output" "%(a)"' '[[ -n %(a) ]]' '# assert_equal "%(a)" ""'; do
    check_line "$text"
    assert_success
  done
}

@test "the helpers fail when their command does, also early in a pipeline" {
  piped() { false | cat; }
  for command in false piped; do
    run ! assert_prints_nothing $command
    assert_contains "$output" "exit status 1: $command"
    run ! assert_prints "" $command
    run ! refute_prints part $command
  done
  in_sandbox() { false; }
  run ! assert_absent /nowhere
}

@test "the helpers check the output" {
  assert_prints_nothing true
  run ! assert_prints_nothing echo a
  assert_prints a echo a
  run ! assert_prints a echo ab
  refute_prints c echo ab
  run ! refute_prints b echo ab
  run ! refute_prints b with_stderr sh -c 'echo b >&2'
  in_sandbox() { "$@"; }
  assert_absent "$BATS_TEST_TMPDIR/a*"
  ln -s nowhere "$BATS_TEST_TMPDIR/ab"
  run ! assert_absent /nowhere "$BATS_TEST_TMPDIR/a*"
}

@test "a guide's command must succeed, unless its test says that it fails" {
  local REPO_DIR=$BATS_TEST_TMPDIR
  mkdir -p "$REPO_DIR/docs/guides"
  printf '%s\n' '```console' '$ echo yes' yes '$ echo no; exit 3' no '```' >"$REPO_DIR/docs/guides/a.md"
  filtered() { sh -c "$1" | cat; }
  follow_guide a filtered 'echo no'
  run ! follow_guide a filtered
  assert_contains "$output" "must succeed, but its exit status is 3"
  run ! follow_guide a filtered 'echo no' 'echo yes'
  assert_contains "$output" "must fail, but its exit status is 0"
  run ! follow_guide a filtered 'echo no' 'echo gone'
  assert_contains "$output" "expected to find: echo gone"
}
