# Transparent huge pages in /dev/shm.
# shellcheck disable=SC2016,SC2154

load vendor-helpers

setup_file() { start_sandbox --host mixed; }
teardown_file() { stop_sandbox; }
setup() { [[ -e /sys/kernel/mm/transparent_hugepage/shmem_enabled ]] || skip "needs transparent huge pages"; }
teardown() { remove_settings; }

LOOK=(sh -c 'grep " /dev/shm " /proc/mounts | tail -n 1 | grep -o "huge=[a-z_]*" || echo plain')
LARGE=(-e ACCEL_SHM_SIZE=4g -e ACCEL_SHM_HUGE_PAGES=yes)

# assert_pages huge|plain OPTION...
assert_pages() {
  run_container -e AMD_VISIBLE_DEVICES=0 "${@:2}" -- "${LOOK[@]}"
  assert_output "${1/huge/huge=within_size}"
}

@test "they come only on request" {
  assert_pages plain -e ACCEL_SHM_SIZE=4g
  assert_pages huge -e ACCEL_SHM_SIZE=1g -e 'ACCEL_SHM_HUGE_PAGES="yes"'
  assert_pages plain --jq "$(shm_mount '{options: ["size=8g"]}')"
  assert_pages huge --jq "$(shm_mount '{options: ["size=8g"]}')" -e ACCEL_SHM_HUGE_PAGES=yes
  make_bundle -e AMD_VISIBLE_DEVICES=0 -e ACCEL_SHM_HUGE_PAGES=maybe -- true
  assert_refused ACCEL_SHM_HUGE_PAGES=maybe "is not yes or no"
}

@test "one setting permits them, and another makes them the default" {
  write_settings <<<'shm.huge_pages = true'
  assert_pages plain -e ACCEL_SHM_SIZE=4g
  write_settings <<<'shm.huge_pages_by_default = true'
  assert_pages huge
  assert_pages plain -e ACCEL_SHM_HUGE_PAGES=No
}

@test "the setting turns them off whatever a container asks" {
  write_settings <<<'shm.huge_pages = false'
  assert_pages plain "${LARGE[@]}" -e ACCEL_SHM_HUGE_PAGES=yes
  assert_contains "$stderr" shm.huge_pages
}

@test "the host's /dev/shm and a volume are never touched" {
  in_sandbox sh -c 'mkdir /run/volume; mount -t tmpfs tmpfs /run/volume'
  for source in /dev/shm /run/volume; do
    assert_pages plain -e ACCEL_SHM_HUGE_PAGES=yes --jq "$(shm_mount "{type: \"bind\", source: \"$source\", options: [\"rbind\"]}")"
    assert_contains "$stderr" "not the container's own"
  done
}

@test "the hook alone, and a pod's shared tmpfs, get them by a remount" {
  make_bundle -e AMD_VISIBLE_DEVICES=0 "${LARGE[@]}" --jq '.hooks.prestart = [{path: "/usr/local/bin/accel-container-hook", args: ["hook", "prestart"]}]' -- "${LOOK[@]}"
  run in_sandbox runc run --bundle "$BUNDLE" "$ID" </dev/null
  assert_output huge=within_size

  local id
  id=$(printf 'a%.0s' {1..64})
  in_sandbox sh -c 'mkdir -p "$0"; mount -t tmpfs -o size=64m shm "$0"' "/run/sandboxes/$id/shm"
  write_settings <<<'kubernetes.policy = "warn"'
  assert_pages huge "${LARGE[@]}" --jq "$(shm_mount "{type: \"bind\", source: \"/run/sandboxes/$id/shm\", options: [\"rbind\"]}")" \
    --jq ".annotations = {\"io.kubernetes.cri.container-type\": \"container\", \"io.kubernetes.cri.sandbox-id\": \"$id\"}"
}

@test "a kernel without them is not asked" {
  make_bundle -e AMD_VISIBLE_DEVICES=0 "${LARGE[@]}" -- "${LOOK[@]}"
  run --separate-stderr in_sandbox unshare --mount sh -c 'mount -t tmpfs tmpfs /sys/kernel/mm/transparent_hugepage; accel-container-runtime run --bundle "$@"' - "$BUNDLE" "$ID" </dev/null
  assert_output plain
}
