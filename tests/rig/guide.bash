# Runs a guide's commands and compares their output: `load ../rig/guide`, after ../rig/helpers.
# A guide's `console` blocks hold commands, after "$ ", and their output. "..." in the output stands for any text.
# shellcheck disable=SC2016 # The backquotes are Markdown's.

# check_guide_command RUNNER COMMAND EXPECTED [PART]...
check_guide_command() {
  local actual pattern part code=0 must=succeed did=succeed
  for part in "${@:4}"; do
    if [[ $2 == *"$part"* ]]; then must=fail; fi
  done
  # Runners filter the output through a pipe.
  actual=$(set -o pipefail && "$1" "$2" 2>&1 </dev/null 3>&-) || code=$? did=fail
  [[ $did == "$must" ]] || fail "\$ $2" "$actual" "-- It must $must, but its exit status is $code." || return
  # shellcheck disable=SC2001
  pattern=$(sed 's/[][*?\\()|+@!]/\\&/g' <<<"$3")
  # shellcheck disable=SC2053
  [[ $actual == ${pattern//.../*} ]] || fail "\$ $2" "$actual" "-- The guide has:" "$3"
}

# follow_guide NAME RUNNER [PART]...: RUNNER is a function that runs one line of shell.
# A command that holds a PART must fail, and any other must succeed.
follow_guide() {
  local line command='' expected='' commands='' count=0 wrong=0
  while IFS= read -r line; do
    if [[ $line != '$ '* && $line != '```'* ]]; then
      expected+=$line$'\n'
      continue
    fi
    if [[ -n $command ]]; then
      count=$((count + 1)) commands+=$command$'\n'
      check_guide_command "$2" "$command" "${expected%$'\n'}" "${@:3}" || wrong=$((wrong + 1))
    fi
    command='' expected=''
    if [[ $line == '$ '* ]]; then command=${line#'$ '}; fi
  done < <(sed -n '/^```console$/,/^```$/p' "$REPO_DIR/docs/guides/$1.md")
  ((count > 0 && wrong == 0)) || fail "$wrong of the $count commands in docs/guides/$1.md gave another result" || return
  assert_contains "$commands" "${@:3}"
}
