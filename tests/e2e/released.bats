# Files that a released version wrote still work. ../released/README.md describes them.
# shellcheck disable=SC2016,SC2154

load helpers

RELEASED=$REPO_DIR/tests/released/0.1.0
JOB='probe open /dev/accel/accel1 /dev/nvidia1; probe load libcuda.so.1; cat /etc/habanalabs/gaudinet.json'
GETS=("/dev/accel/accel1 ENXIO" "/dev/nvidia1 ENXIO" "libcuda.so.1 580.95.05 /.accel/lib/libcuda.so.1" '{"NIC_NET_CONFIG": []}')

setup() { start_sandbox --host mixed; }
teardown() { stop_sandbox; }

# start_released FILE...: plain runc starts a bundle that the release had prepared, so only today's hook runs.
start_released() {
  make_bundle -- true
  cp "$@" "$BUNDLE"
  cp "$RELEASED/bundle/unedited.json" "$BUNDLE.original"
  in_sandbox runc run --detach --bundle "$BUNDLE" "$ID" </dev/null >"$BUNDLE/output" 2>&1 3>&- || fail "$(<"$BUNDLE/output")"
}

@test "the settings are valid, and apply" {
  write_settings <"$RELEASED/config.toml"
  assert_shm_mib 1024 -e HABANA_VISIBLE_DEVICES=0
  assert_equal "$stderr" ""
}

@test "a snapshot still lays out its host" {
  local expected filter='[.devices[] | [.vendor, .index, .pci_address, .model]]'
  expected=$(in_sandbox accel-ctk list --json | jq -c "$filter")
  assert_equal "$(jq length <<<"$expected")" 6
  assert_equal "$("$RIG_DIR/sandbox" --host "$RELEASED/snapshot.json" -- accel-ctk list --json | jq -c "$filter")" "$expected"
}

@test "a saved plan serves the hook, exec and update" {
  start_released "$RELEASED"/bundle/{config,accel-plan}.json
  run exec_as_engine sh -c "$JOB"'; echo $HABANA_VISIBLE_MODULES'
  assert_output "${GETS[@]}" 4

  echo '{"devices": [{"allow": false, "access": "rwm"}]}' >"$BUNDLE/resources.json"
  runtime update --resources "$BUNDLE/resources.json" "$ID"
  assert_contains "$(jq -r '.devices[] | "\(.major):\(.minor)"' "$BUNDLE/resources.json")" 261:1 195:1
  runtime delete --force "$ID"
  assert_prints_nothing in_sandbox runc list --quiet
}

@test "a saved plan's edits are undone when its bundle asks for other devices" {
  make_bundle -- true
  cp "$RELEASED/bundle/accel-plan.json" "$BUNDLE"
  sed 's/HABANA_VISIBLE_DEVICES=1/HABANA_VISIBLE_DEVICES=0/; s/NVIDIA_VISIBLE_DEVICES=0/UNRELATED=0/' \
    "$RELEASED/bundle/config.json" | jq '.process.args = ["ls", "/dev/accel"]' >"$BUNDLE/config.json"
  run --separate-stderr runtime run --bundle "$BUNDLE" "$ID" </dev/null
  assert_output accel0 accel_controlD0
  refute_prints nvidia spec .linux.devices
}

@test "the hook reads the steps that precreate put in its argument" {
  start_released "$RELEASED/precreate/config.json"
  run runtime exec "$ID" sh -c "$JOB"
  assert_output "${GETS[@]}"
}

@test "a container gets its device and driver through the CDI files" {
  local edits
  edits=$(jq -c '.containerEdits as $all | $all + {deviceNodes: ($all.deviceNodes + (.devices[] | select(.name == "0")
    | .containerEdits.deviceNodes))}' "$RELEASED/cdi/accel-nvidia.json")
  make_bundle --jq "$edits"' as $cdi | .process.env += $cdi.env | .linux.devices += $cdi.deviceNodes
    | .linux.resources.devices += ($cdi.deviceNodes | map({allow: true, type, major, minor, access: "rwm"}))
    | .hooks.createRuntime = $cdi.hooks' -- sh -c 'probe open /dev/nvidia1; probe load libcuda.so.1'
  run --separate-stderr in_sandbox runc run --bundle "$BUNDLE" "$ID" </dev/null
  assert_output "${GETS[1]}" "${GETS[2]/\/.accel//usr/.accel}"
}

@test "configure --remove reads the markers and backups, also after a newer run" {
  local engine rerun folder folders=(docker containerd crio containers apptainer)
  for rerun in no yes; do
    in_sandbox rm -rf "${folders[@]/#//etc/}"
    in_sandbox cp -a "$RELEASED/configure/after/." /etc
    for engine in docker containerd crio podman apptainer; do
      if [[ $rerun == yes ]]; then in_sandbox accel-ctk configure "$engine"; fi
      in_sandbox accel-ctk configure "$engine" --remove
    done
    for folder in "${folders[@]}"; do
      in_sandbox find "/etc/$folder" -mindepth 1 -type d -empty -delete
      in_sandbox diff -r "$RELEASED/configure/before/$folder" "/etc/$folder"
    done
  done
}
