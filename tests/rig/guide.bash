# Runs a guide's commands and compares their output: `load ../rig/guide`, after ../rig/helpers.
# A guide's `console` blocks hold commands, after "$ ", and their output. "..." in the output stands for any text.
# shellcheck disable=SC2016 # The backquotes are Markdown's.

# check_guide_command RUNNER COMMAND EXPECTED
check_guide_command() {
  local actual pattern
  actual=$("$1" "$2" 2>&1 </dev/null 3>&-) || true
  # shellcheck disable=SC2001
  pattern=$(sed 's/[][*?\\()|+@!]/\\&/g' <<<"$3")
  # shellcheck disable=SC2053
  [[ $actual == ${pattern//.../*} ]] || fail "\$ $2" "$actual" "-- The guide has:" "$3"
}

# follow_guide NAME RUNNER: RUNNER is a function that runs one line of shell.
follow_guide() {
  local line command='' expected='' count=0 wrong=0
  while IFS= read -r line; do
    if [[ $line != '$ '* && $line != '```'* ]]; then
      expected+=$line$'\n'
      continue
    fi
    if [[ -n $command ]]; then
      count=$((count + 1))
      check_guide_command "$2" "$command" "${expected%$'\n'}" || wrong=$((wrong + 1))
    fi
    command='' expected=''
    if [[ $line == '$ '* ]]; then command=${line#'$ '}; fi
  done < <(sed -n '/^```console$/,/^```$/p' "$REPO_DIR/docs/guides/$1.md")
  ((count > 0 && wrong == 0)) || fail "$wrong of the $count commands in docs/guides/$1.md gave other output"
}
