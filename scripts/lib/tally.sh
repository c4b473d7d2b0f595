# shellcheck shell=bash
# Runs test programs, several at a time, and counts their results. Source common.sh first.

passed=0 failed=0 skipped=0
failures=() skips=()

record_failure() {
  failed=$((failed + 1))
  failures+=("$1")
}

# record_skip COUNT WHAT
record_skip() {
  skipped=$((skipped + $1))
  skips+=("$2")
}

count_ctest_line() {
  [[ $2 =~ ^\ *[0-9]+/[0-9]+\ Test\ +#[0-9]+:\ ([^ ]+) ]] || return 0
  case $2 in
    *'***Skipped'* | *'(Disabled)'*) record_skip 1 "$1: ${BASH_REMATCH[1]}" ;;
    *'***'*) record_failure "$1: ${BASH_REMATCH[1]}" ;;
    *) passed=$((passed + 1)) ;;
  esac
}

count_tap_line() {
  case $2 in
    'ok '*' # skip'*) record_skip 1 "$1: ${2#ok * }" ;;
    'ok '*) passed=$((passed + 1)) ;;
    'not ok '*) record_failure "$1: ${2#not ok * }" ;;
  esac
}

# count_log LABEL COUNTER LOG STATUS: a runner that fails without naming a test counts as one failure.
count_log() {
  local before=$failed line
  while IFS= read -r line; do "$2" "$1" "$line"; done <"$3"
  if (($4 != 0 && failed == before)); then record_failure "$1: exit status $4"; fi
}

run_ctest() {
  local log=$BUILD_DIR/ctest-output.txt status=0
  ctest --test-dir "$BUILD_DIR" --parallel "$(nproc)" --output-on-failure --no-tests=error </dev/null >"$log" 2>&1 ||
    status=$?
  if ((status == 0)); then grep 'tests passed' "$log"; else cat "$log"; fi
  count_log unit count_ctest_line "$log" "$status"
}

# run_bats_job FILE[:CGROUP_VERSION] LOG: prints one line, and all of the output unless every test passed.
run_bats_job() {
  local start=$SECONDS status=0 version=
  [[ $1 != *:* ]] || version=${1#*:}
  RIG_CGROUP=$version bats --tap "${1%:*}" </dev/null >"$2" 2>&1 || status=$?
  echo "$status" >"$2.status"
  printf '%4d s  %s: %d of %d\n' $((SECONDS - start)) "$1" "$(grep -c '^ok ' "$2")" "$(grep -cE '^(not )?ok ' "$2")"
  ((status == 0)) || cat "$2"
}

# run_bats FILE[:CGROUP_VERSION]...: each file has sandboxes of its own, so several can run at once.
run_bats() {
  local logs index jobs=("$@") running=0
  logs=$(mktemp -d)
  for index in "${!jobs[@]}"; do
    # One more than there are processors, because the tests spend part of their time waiting for daemons.
    if ((running++ >= ${ACCEL_TEST_JOBS:-$(($(nproc) + 1))})); then wait -n; fi
    run_bats_job "${jobs[index]}" "$logs/$index" &
  done
  wait
  for index in "${!jobs[@]}"; do
    count_log "${jobs[index]}" count_tap_line "$logs/$index" "$(<"$logs/$index.status")"
  done
  rm -rf "$logs"
}

# skip_bats LABEL REASON FILE...
skip_bats() {
  local count
  count=$(cat "${@:3}" | grep -c '^@test ')
  record_skip "$count" "$1: $count tests, which $2"
}

# report MAY_SKIP: fails if a test failed, or was skipped although MAY_SKIP is 0.
report() {
  if ((skipped)); then printf '\n== Skipped\n' && printf '%s\n' "${skips[@]}"; fi
  if ((failed)); then printf '\n== Failed\n' && printf '%s\n' "${failures[@]}"; fi
  printf '\n%d passed, %d failed, %d skipped, in %d s\n' "$passed" "$failed" "$skipped" "$SECONDS"
  ((failed == 0 && (skipped == 0 || $1)))
}
