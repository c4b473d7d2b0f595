# Bad input gives one clear error where the engine shows it, no container, and an intact config.json.
# shellcheck disable=SC2016

load helpers

setup_file() { start_sandbox --host mixed; }
teardown_file() { stop_sandbox; }
teardown() {
  remove_settings
  stop_sandbox
}

@test "an absent or mistyped device" {
  for variable in {HABANA,NVIDIA,AMD}_VISIBLE_DEVICES; do
    for item in 2 al -1 0000:ff:00.0 1-0 0-4294967295; do
      make_bundle --rootfs /nonexistent -e "$variable=0,$item" -- true
      assert_refused "$variable" "$item"
    done
  done
}

@test "one vendor's bad request stops the container although another's is good" {
  make_bundle -e HABANA_VISIBLE_DEVICES=all -e AMD_VISIBLE_DEVICES=7 -- true
  assert_refused AMD_VISIBLE_DEVICES
}

@test "a request's control characters and quotes stay text in the log" {
  make_bundle -e $'HABANA_VISIBLE_DEVICES=x\e[2J"}\n{"level":"info' -- true
  assert_refused HABANA_VISIBLE_DEVICES
  refute_contains "${stderr-}" $'\e'
}

@test "hardware without its driver, even for all" {
  start_sandbox --host no-drivers
  for pair in HABANA:habanalabs NVIDIA:nvidia AMD:amdgpu; do
    make_bundle -e "${pair%:*}_VISIBLE_DEVICES=all" -- true
    assert_refused "${pair%:*}_VISIBLE_DEVICES" "${pair#*:}"
  done
}

@test "a named device on a host with no such hardware" {
  start_sandbox --host none
  for variable in {HABANA,NVIDIA,AMD}_VISIBLE_DEVICES; do
    make_bundle -e "$variable=0" -- true
    assert_refused "$variable"
  done
}

@test "a spec that is cut short, empty or not an object" {
  for length in 2000 0; do
    make_bundle -e HABANA_VISIBLE_DEVICES=0 -- true
    truncate -s "$length" "$BUNDLE/config.json"
    assert_refused config.json
  done
  make_bundle -e HABANA_VISIBLE_DEVICES=0 --jq '[.]' -- true
  assert_refused config.json
}

@test "a spec with a field of the wrong type" {
  for filter in '.process.env += [7]' '.mounts = "none"' '.linux.devices = 1' '.process.user.uid = "root"'; do
    make_bundle -e HABANA_VISIBLE_DEVICES=0 --jq "$filter" -- true
    assert_refused config.json
  done
}

@test "a missing bundle, and a bundle with no spec" {
  make_bundle -- true
  rm "$BUNDLE/config.json"
  assert_refused "$BUNDLE/config.json" "No such file"
  rm -r "$BUNDLE"
  assert_refused "$BUNDLE" "No such file"
}

@test "malformed settings, and a wrong value, name the file and the line" {
  for text in '[shm' 'size = "plenty"' 'grow = "yes"'; do
    write_settings <<<$'[shm]\n\n'"$text"
    make_bundle -e HABANA_VISIBLE_DEVICES=0 -- true
    assert_refused /etc/accel-container-runtime/config.toml:3
  done
}

@test "a size that is not one" {
  make_bundle -e HABANA_VISIBLE_DEVICES=0 -e ACCEL_SHM_SIZE=lots -- true
  assert_refused ACCEL_SHM_SIZE lots
}

@test "a full disk, however little is missing, and a retry once there is room" {
  make_bundle -e NVIDIA_VISIBLE_DEVICES=0 -- true
  local source=$BUNDLE page
  BUNDLE=$BATS_TEST_TMPDIR/small
  mkdir "$BUNDLE"
  in_sandbox mount -t tmpfs -o size=1m tmpfs "$BUNDLE"
  jq --arg root "$source/rootfs" '.root.path = $root' "$source/config.json" | write_in_sandbox "$BUNDLE/config.json"
  run in_sandbox dd if=/dev/zero of="$BUNDLE/filler" bs=4k
  assert_refused "No space left on device"

  for ((page = 0; page < 200; page += 2)); do
    in_sandbox truncate -s -8K "$BUNDLE/filler"
    run runtime run --bundle "$BUNDLE" "$ID"
    ((status != 0)) || break
    assert_contains "$output" "No space left on device"
    assert_equal "$(in_sandbox jq -c .linux.devices "$BUNDLE/config.json")" null
  done
  assert_success
}

@test "settings behind a link that leads nowhere refuse a request, because they may restrict it" {
  make_bundle -e HABANA_VISIBLE_DEVICES=0 -- true
  in_sandbox ln -s /away /etc/accel-container-runtime
  assert_refused "/etc/accel-container-runtime is a link to /away"
  in_sandbox sh -c 'cd /etc && rm accel-container-runtime && mkdir accel-container-runtime && ln -s /away accel-container-runtime/config.toml'
  assert_refused "config.toml: it is a link to /away"
}

@test "thousands of warnings still let the container start" {
  printf 'unknown_%s = 1\n' {1..3000} | write_settings
  run_container -e HABANA_VISIBLE_DEVICES=0 -- sh -c 'echo "${ACCEL_WARNINGS##* | }"'
  assert_success
  assert_contains "$output" "more warnings"
}
