# How the cluster installer writes kubernetes.policy into an administrator's settings.

load ../rig/helpers

MARK=' # set by the cluster installer'

set_policy() { busybox awk -v policy="$1" -v file=config.toml -f "$REPO_DIR/packaging/installer/set-policy.awk"; }

@test "the policy joins the table however that is written, and can be changed and taken out" {
  local row before
  for row in '[kubernetes]\n|policy|[shm]\ngrow = false\n' \
    '\xef\xbb\xbf[ "kubernetes" ] # ours\r\n|policy|#policy = "auto"\r\n' \
    'kubernetes.trusted_namespaces = [\n  "a",\n]\n|kubernetes.policy|[shm]\n'; do
    before=$(printf %b "${row%%|*}${row##*|}")
    local key=${row#*|}
    run set_policy allocations < <(set_policy warn <<<"$before")
    assert_output "$(printf %b "${row%%|*}${key%|*} = \"allocations\"$MARK\n${row##*|}")"
    assert_equal "$(set_policy '' <<<"$output")" "$before"
  done
}

@test "a file without the table gets one" {
  run set_policy allocations < <(printf '[shm]\ngrow = false')
  assert_output '[shm]' 'grow = false' '[kubernetes]' "policy = \"allocations\"$MARK"
  run set_policy allocations </dev/null
  assert_output '[kubernetes]' "policy = \"allocations\"$MARK"
}

@test "the administrator's own policy stays" {
  local settings
  for settings in $'[kubernetes]\n  policy="warn"' 'kubernetes.policy = "warn"' 'kubernetes = {policy = "warn"}'; do
    run --separate-stderr set_policy allocations <<<"$settings"
    assert_output "$settings"
    # shellcheck disable=SC2154
    assert_contains "$stderr" "the administrator's kubernetes.policy stays"
  done
}

@test "an inline table is refused" {
  run set_policy allocations <<<'kubernetes = {trusted_namespaces = []}'
  assert_failure
  assert_contains "$output" "config.toml: kubernetes is an inline table"
}
