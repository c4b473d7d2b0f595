# What a request may look like, and that the rest of the spec survives our edit.
# shellcheck disable=SC2016

load helpers

setup_file() { start_sandbox --host gaudi2-8; }
teardown_file() { stop_sandbox; }
teardown() { remove_settings; }

# assert_selects CARDS OPTION...
assert_selects() {
  run_container "${@:2}" -- sh -c 'echo $(ls /dev/accel | sed -n "s/^accel\([0-9]\)/\1/p")'
  assert_output "$1"
}

@test "indices, ranges and PCI addresses, with blanks, quotes, case and repeats" {
  assert_selects "0 2" -e HABANA_VISIBLE_DEVICES=2,0
  assert_selects "1 2 3 7" -e "HABANA_VISIBLE_DEVICES= 1-3 , 7,2,"
  assert_selects "0 1" -e 'HABANA_VISIBLE_DEVICES="0,1"'
  assert_selects "1 4" -e HABANA_VISIBLE_DEVICES=0000:1A:00.0,0000:b3:00.0
  assert_selects "0 1 2 3 4 5 6 7" -e HABANA_VISIBLE_DEVICES=ALL
}

@test "the last entry of a repeated variable counts" {
  assert_selects 5 -e HABANA_VISIBLE_DEVICES=all -e HABANA_VISIBLE_DEVICES=5
}

@test "with no request the spec stays byte for byte, and the bundle gains no file" {
  for variable in UNRELATED=1 HABANA_VISIBLE_DEVICES{=,=void,_OLD=all} NVIDIA_VISIBLE_DEVICES=void; do
    assert_selects "" -e "$variable"
    cmp "$BUNDLE/config.json" "$BUNDLE.original"
    assert_equal "$(cd "$BUNDLE" && echo *)" "config.json rootfs"
  done
}

@test "none gives no card, and so no capability and no larger /dev/shm" {
  assert_selects "" -e HABANA_VISIBLE_DEVICES=none
  expected=$(jq -c '[.process.capabilities, .mounts]' "$BUNDLE.original")
  assert_prints "$expected" spec '[.process.capabilities, .mounts]'
}

@test "unknown fields, 64-bit numbers, the engine's hooks and the file's mode survive" {
  make_bundle -e HABANA_VISIBLE_DEVICES=0 --jq '.future = {big: "BIG", text: "é\t\""} | .linux.future = [null]' \
    --jq '.hooks.prestart = [{path: "/bin/true"}]' -- true
  sed -i 's/"BIG"/18446744073709551615/' "$BUNDLE/config.json"
  chmod 640 "$BUNDLE/config.json"
  runtime run --bundle "$BUNDLE" "$ID"
  assert_contains "$(<"$BUNDLE/config.json")" 18446744073709551615 /dev/accel/accel0
  assert_equal "$(spec '[.future.text, .linux.future, .hooks.prestart[0].path]')" '["é\t\"",[null],"/bin/true"]'
  assert_equal "$(stat -c %a "$BUNDLE/config.json")" 640
}

@test "editing twice equals editing once" {
  run_container -e HABANA_VISIBLE_DEVICES=2,3 -e HABANA_DRIVER_CAPABILITIES=utility -e NVIDIA_VISIBLE_DEVICES=all -- hl-smi
  assert_output "hl-smi 1.21.0"
  local once
  once=$(jq -S . "$BUNDLE/config.json")
  run --separate-stderr runtime run --bundle "$BUNDLE" "$ID"
  assert_output "hl-smi 1.21.0"
  assert_equal "$(jq -S . "$BUNDLE/config.json")" "$once"
}

@test "a spec with no resources section still gets its card, and only that" {
  run_container -e HABANA_VISIBLE_DEVICES=0 --jq 'del(.linux.resources)' -- sh -c 'probe open /dev/accel/accel0; probe mknod 261:1'
  assert_output "/dev/accel/accel0 ENXIO" "261:1 EPERM"
}

@test "a container that needs no step gets no hook" {
  run_container -e HABANA_VISIBLE_DEVICES=all -- ls /dev/accel/accel0
  assert_success
  assert_equal "$(spec '[.hooks[]?[]?]')" "[]"
}

@test "the shipped settings file, as it is, changes nothing" {
  assert_selects 0 -e HABANA_VISIBLE_DEVICES=0
  local without
  without=$(jq -S . "$BUNDLE/config.json")
  write_settings <"$REPO_DIR/runtime-config/config.toml"
  assert_selects 0 -e HABANA_VISIBLE_DEVICES=0
  assert_equal "${stderr-}" ""
  assert_equal "$(jq -S . "$BUNDLE/config.json")" "$without"
}

@test "settings can supply a request, and withhold a vendor" {
  write_settings <<<$'[gaudi]\ndefault_request = "6"'
  assert_selects 6
  write_settings <<<$'[gaudi]\nenabled = false'
  assert_selects "" -e HABANA_VISIBLE_DEVICES=all
}
