# Ways to call the runtime that no engine uses, but people and nested setups do.
# shellcheck disable=SC2016

load helpers

setup_file() { start_sandbox --host mixed; }
teardown_file() { stop_sandbox; }
teardown() { remove_settings; }

edit_spec() { jq "$1" "$BUNDLE/config.json" >"$BUNDLE/next" && mv "$BUNDLE/next" "$BUNDLE/config.json"; }

@test "a bundle that is changed by hand between starts keeps none of the last run's devices" {
  run_container -e HABANA_VISIBLE_DEVICES=0 -e NVIDIA_VISIBLE_DEVICES=0 -- "${LIST_NODES[@]}"
  assert_contains "$output" accel/accel0 nvidia1
  edit_spec "$(shm_mount '{options: ["size=1g"]}') | .process.env += [\"HABANA_VISIBLE_DEVICES=1\", \"NVIDIA_VISIBLE_DEVICES=void\"]"
  run --separate-stderr runtime run --bundle "$BUNDLE" "$ID" </dev/null
  assert_output "accel/accel1 accel/accel_controlD1 infiniband/uverbs3"
}

@test "a process or resources file that is a pipe reaches the runtime, and its link stays a link" {
  start_container -e HABANA_VISIBLE_DEVICES=0
  ln -s /proc/self/fd/0 "$BUNDLE/input"
  jq '.process | .args = ["echo", "ran"]' "$BUNDLE/config.json" >"$BUNDLE/process.json"
  run in_sandbox sh -c 'cat "$0/process.json" | accel-container-runtime exec --process "$0/input" "$1" &&
    echo {} | accel-container-runtime update --resources "$0/input" "$1"' "$BUNDLE" "$ID"
  assert_output ran
  test -L "$BUNDLE/input"
  runtime delete --force "$ID"
}

@test "a capability that the runtime itself lacks is a warning" {
  make_bundle -e HABANA_VISIBLE_DEVICES=0 -- probe open /dev/accel/accel0
  run --separate-stderr in_sandbox setpriv --bounding-set -sys_nice accel-container-runtime run --bundle "$BUNDLE" "$ID" </dev/null
  assert_output "/dev/accel/accel0 ENXIO"
  assert_contains "${stderr-}" "CAP_SYS_NICE is left out"
}

@test "a disabled vendor keeps its own hook" {
  write_settings <<<$'[nvidia]\nenabled = false'
  ln -s /bin/true "$BATS_TEST_TMPDIR/nvidia-container-runtime-hook"
  run_container -e HABANA_VISIBLE_DEVICES=0 --jq ".hooks.prestart = [{path: \"$BATS_TEST_TMPDIR/nvidia-container-runtime-hook\"}]" -- true
  assert_success
  assert_equal "$(spec '.hooks.prestart | length')" 1
}

@test "root's user namespace without device rules still gets its rules" {
  make_bundle -e NVIDIA_VISIBLE_DEVICES=0 --jq 'del(.linux.resources) | .linux.namespaces += [{type: "user"}]
    | (.linux.uidMappings, .linux.gidMappings) = [{containerID: 0, hostID: 100000, size: 65536}]' -- probe open /dev/nvidia1
  chown -R 100000:100000 "$BUNDLE/rootfs"
  run --separate-stderr runtime run --bundle "$BUNDLE" "$ID" </dev/null
  assert_output "/dev/nvidia1 ENXIO"
}

@test "a driver library that ldconfig has not seen yet is brought too" {
  local library
  library=/usr/lib/$(cc -print-multiarch)/libnvidia-new.so.580.95.05
  in_sandbox cc -shared -nostdlib -DVERSION='"new"' -o "$library" "$RIG_DIR/src/library.c"
  run_container -e NVIDIA_VISIBLE_DEVICES=0 -- sh -c 'ls /usr/.accel/lib'
  assert_contains "$output" "${library##*/}"
  local listed=$output
  in_sandbox ldconfig
  run_container -e NVIDIA_VISIBLE_DEVICES=0 -- sh -c 'ls /usr/.accel/lib'
  assert_output "$listed"
}
