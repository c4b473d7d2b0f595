# shellcheck shell=bash
# Paths and small helpers for every script and test. Source it; it runs nothing.

REPO_DIR=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd -P)
BUILD_DIR=${ACCEL_BUILD_DIR:-$REPO_DIR/build}
CACHE_DIR=${XDG_CACHE_HOME:-${HOME:-/root}/.cache}/accel-container-toolkit
export REPO_DIR BUILD_DIR CACHE_DIR

# Debian keeps runc and ldconfig off an ordinary user's PATH.
[[ :$PATH: == *:/usr/sbin:* ]] || PATH=$PATH:/usr/sbin:/sbin

die() {
  echo "${0##*/}: $*" >&2
  exit 1
}

# wait_until SECONDS CMD...: polls until CMD succeeds; fails if it never does.
wait_until() {
  local deadline=$((SECONDS + $1))
  until "${@:2}"; do
    ((SECONDS < deadline)) || return 1
    sleep 0.05
  done
}

# timed_stage NAME CMD...: runs CMD between a heading and the time that it took.
timed_stage() {
  local start=$SECONDS status=0
  printf '\n== %s\n' "$1"
  "${@:2}" || status=$?
  printf '== %s took %d s\n' "$1" $((SECONDS - start))
  return "$status"
}
