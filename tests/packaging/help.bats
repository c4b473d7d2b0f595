#!/usr/bin/env bats
# The man pages and the completions keep up with --help.
# shellcheck disable=SC2016,SC2086 # Commands in single quotes are other shells'; a command is several words.

load ../rig/helpers

PACKAGING=$REPO_DIR/packaging

help_of() { "$BUILD_DIR/bin/accel-ctk" "$@" --help; }
subcommands_of() { help_of "$@" | sed -n '/^Subcommands:/,/^$/s/^  \([a-z-]\+\) .*/\1/p'; }
flags_of() { help_of "$@" | sed -n '/^Options:/,/^$/s/^  \(-.,\)\?\(--[a-z-]\+\).*/\2/p'; }
choices_of() { help_of "$@" | sed -n '/^Positionals:/,/^$/s/.*{\(.*\)}.*/\1/p' | tr , '\n'; }

# Every command, nested ones too, one a line; the first line is empty, for the program itself.
commands_below() {
  local name
  echo "$*"
  for name in $(subcommands_of "$@"); do commands_below "$@" "$name"; done
}

# offered_by_SHELL LINE: what the shell offers at the end of LINE, one a line.
offered_by_bash() {
  bash -c 'source "$0"; read -ra COMP_WORDS <<<"$1"; [[ $1 == *" " ]] && COMP_WORDS+=("")
    COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _accel_ctk; printf "%s\n" "${COMPREPLY[@]}"' \
    "$PACKAGING/completions/accel-ctk.bash" "$1"
}

offered_by_fish() {
  HOME=$BATS_TEST_TMPDIR PATH=$BUILD_DIR/bin:$PATH fish --no-config -c \
    'source $argv[1]; complete --do-complete $argv[2]' "$PACKAGING/completions/accel-ctk.fish" "$1" | cut -f1
}

offered_by_zsh() { zsh -f "$BATS_TEST_DIRNAME/zsh-offers" "$PACKAGING/completions" "$1"; }

assert_completes_everything() {
  local command word words flags
  while read -r command; do
    words=$("offered_by_$1" "accel-ctk ${command:+$command }")
    flags=$("offered_by_$1" "accel-ctk ${command:+$command }--")
    for word in $(subcommands_of $command) $(choices_of $command) $(flags_of $command); do
      grep -qxF -- "$word" <<<"$words"$'\n'"$flags" || fail "$1 does not offer $word after: accel-ctk $command"
    done
  done < <(commands_below)
}

@test "--help is understood" {
  assert_contains "$(commands_below)" configure "cdi generate"
  assert_contains "$(flags_of explain)" --help --bundle --json
  assert_contains "$(choices_of configure)" docker apptainer
}

@test "bash completes every command and flag" { assert_completes_everything bash; }
@test "zsh completes every command and flag" { assert_completes_everything zsh; }
@test "fish completes every command and flag" { assert_completes_everything fish; }

@test "the man page has a section for every command, with its flags" {
  local page command section word
  page=$(sed 's/\\-/-/g' "$PACKAGING/man/accel-ctk.1")
  while read -r command; do
    section=$(sed -n "/^\.SS $command\b/,/^\.S[SH] /p" <<<"$page")
    [[ -n $command ]] || section=$(sed '/^\.SS /q' <<<"$page")
    [[ -n $section ]] || fail "no section for $command"
    for word in $(flags_of $command | grep -vx -- --help) $(choices_of $command); do
      assert_contains "$section" " $word"
    done
  done < <(commands_below)
}

@test "the hook's man page names every stage" {
  local stages stage
  stages=$("$BUILD_DIR/bin/accel-container-hook" --help | sed -n 's/^  \([a-zA-Z]\+\(, [a-zA-Z]\+\)*\)  .*/\1/p')
  assert_contains "$stages" precreate
  for stage in ${stages//,/}; do assert_contains "$(<"$PACKAGING/man/accel-container-hook.1")" "$stage"; done
}
