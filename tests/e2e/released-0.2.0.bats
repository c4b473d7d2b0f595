# Files that release 0.2.0 wrote still work. ../released/README.md describes them.
# shellcheck disable=SC2016,SC2154

load sharing
load pod_policy

RELEASED=$REPO_DIR/tests/released/0.2.0
SETTINGS=/etc/accel-container-runtime
DRIVER="libcuda.so.1 580.95.05 /usr/.accel/lib/libcuda.so.1"

setup() { start_sandbox --host mixed; }
teardown() { stop_sandbox; }

# copy_released FOLDER DESTINATION: as root's own, whoever owns the checkout and whatever the umask was.
copy_released() {
  in_sandbox sh -ec 'umask 022; mkdir -p "$1"; cp -dR --no-preserve=mode "$0/." "$1"' "$RELEASED/$1" "$2"
}

start_under_runc() {
  in_sandbox runc run --detach --bundle "$BUNDLE" "$ID" </dev/null >"$BUNDLE/output" 2>&1 3>&- || fail "$(<"$BUNDLE/output")"
}

# The container `job`, as the release had prepared and recorded it. Only today's hook runs.
start_released_job() {
  make_bundle -- true
  ID=job
  cp "$RELEASED"/bundle/{config,accel-plan}.json "$BUNDLE"
  cp "$RELEASED/bundle/unedited.json" "$BUNDLE.original"
  copy_released records "$RECORDS"
  start_under_runc
}

@test "a saved plan serves the hook, exec and update" {
  start_released_job
  run exec_as_engine sh -c 'probe open /dev/accel/accel1 /dev/nvidia1; probe load libcuda.so.1; echo $HABANA_VISIBLE_MODULES'
  assert_output "/dev/accel/accel1 ENXIO" "/dev/nvidia1 ENXIO" "${DRIVER/\/usr/}" 4

  echo '{"devices": [{"allow": false, "access": "rwm"}]}' >"$BUNDLE/resources.json"
  runtime update --resources "$BUNDLE/resources.json" "$ID"
  assert_contains "$(jq -r '.devices[] | "\(.major):\(.minor)"' "$BUNDLE/resources.json")" 261:1 195:1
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

@test "the wrapper's record holds its devices until its container is deleted" {
  start_released_job
  assert_contains "$(in_sandbox accel-ctk ps)" job "Gaudi 1; NVIDIA 0"
  run in_sandbox accel-ctk inspect job
  assert_success
  assert_contains "$output" /dev/nvidia1 HABANA_VISIBLE_MODULES=4 580.95.05
  assert_gets 1 NVIDIA_VISIBLE_DEVICES=free:1

  runtime delete --force job
  assert_prints_nothing in_sandbox find "$RECORDS" -name '*job@*'
  assert_gets 0,1 NVIDIA_VISIBLE_DEVICES=free:2
}

@test "the hook's record holds its devices until its process ends" {
  local pid start record=("$RELEASED"/records/hooked@*.json)
  make_bundle -- sleep 3600
  start_under_runc
  pid=$(in_sandbox runc state "$ID" | jq -e .pid)
  start=$(in_sandbox cut -d' ' -f22 "/proc/$pid/stat")
  copy_released records "$RECORDS"
  # The process that it named is long gone.
  jq -c ".process = $pid | .process_start = $start" "${record[0]}" | write_in_sandbox "$RECORDS/${record[0]##*/}"
  local first=$ID

  assert_contains "$(in_sandbox accel-ctk ps)" hooked "AMD 0"
  write_settings <<<'sharing.policy = "exclusive"'
  make_bundle -e AMD_VISIBLE_DEVICES=0 -- true
  assert_refused "AMD device 0 is held by hooked"

  in_sandbox runc delete --force "$first"
  wait_until 10 holds ""
  run_container -e AMD_VISIBLE_DEVICES=0 -- probe open /dev/dri/renderD129
  assert_output "/dev/dri/renderD129 ENXIO"
}

@test "the drop-ins apply, and config changes its own" {
  local job=(-e NVIDIA_VISIBLE_DEVICES=0 -e 'NVIDIA_REQUIRE_CUDA=cuda>=99.0')
  copy_released settings "$SETTINGS"
  assert_shm_mib 1024 "${job[@]}"
  in_sandbox accel-ctk config set shm.size 200m
  assert_shm_mib 200 "${job[@]}"

  # An imported value gives way to the administrator's.
  write_settings <<<'nvidia.unmet_requirements = "refuse"'
  make_bundle "${job[@]}" -- true
  assert_refused 'cuda>=99.0'
}

@test "an engine keeps the low-level runtime that configure noted" {
  copy_released settings "$SETTINGS"
  write_in_sandbox /usr/local/sbin/crun <<<$'#!/bin/sh\necho "crun was called"'
  in_sandbox chmod +x /usr/local/sbin/crun
  PATH=/usr/local/sbin:$PATH
  run_container --jq '.annotations["io.container.manager"] = "libpod"' -- echo "runc was called"
  assert_output "crun was called"
  in_sandbox rm "$SETTINGS/engines/podman.toml"
  run_container --jq '.annotations["io.container.manager"] = "libpod"' -- echo "runc was called"
  assert_output "runc was called"
}

@test "the scheduled markers keep a pod from devices that it was not given" {
  local job=(-e HABANA_VISIBLE_DEVICES=0 -e NVIDIA_VISIBLE_DEVICES=0 -e AMD_VISIBLE_DEVICES=0 -- "${LIST_NODES[@]}")
  reset_node
  run_pod "${job[@]}"
  assert_contains "$output" accel/accel0 nvidia1 renderD129
  copy_released scheduled /var/lib/accel-container-runtime
  run_pod "${job[@]}"
  assert_output ""
  assert_contains "$stderr" {gaudi,nvidia,amd}-is-scheduled
}

@test "a container gets its devices and driver through the CDI files" {
  local edits
  edits=$(jq -sc 'map(.containerEdits, (.devices[] | select(.name == "0") | .containerEdits))' "$RELEASED"/cdi/*.json)
  make_bundle --jq "$edits"' as $cdi | [$cdi[].deviceNodes[]?] as $nodes | .process.env += [$cdi[].env[]?]
    | .linux.devices += $nodes | .linux.resources.devices += ($nodes | map({allow: true, type, major, minor, access: "rwm"}))
    | .mounts += [$cdi[].mounts[]? | {source: .hostPath, destination: .containerPath, type, options}]
    | reduce $cdi[].hooks[]? as $hook (.; .hooks[$hook.hookName] += [$hook | del(.hookName)])' \
    -- sh -c 'probe open /dev/accel/accel0 /dev/nvidia1 /dev/dri/renderD129; probe load libcuda.so.1'
  run --separate-stderr in_sandbox runc run --bundle "$BUNDLE" "$ID" </dev/null
  assert_output /dev/{accel/accel0,nvidia1,dri/renderD129}" ENXIO" "$DRIVER"
}

@test "a committed image gets the host's driver, and without a GPU none" {
  [[ $(uname -m) == x86_64 ]] || skip "the linker cache is for x86-64"
  local image=$BATS_TEST_TMPDIR/image path target
  make_image debian "$image"
  cp -r "$RELEASED/image/etc" "$image"
  while read -r path target; do
    mkdir -p "$image/${path%/*}"
    ln -s "$target" "$image/$path"
  done <"$RELEASED/image/links.txt"

  run_container --rootfs "$image" -e HABANA_VISIBLE_DEVICES=0 -- sh -c '! probe load libcuda.so.1 && ! command -v nvidia-smi'
  assert_success
  assert_contains "$output" "libcuda.so.1 FAILED"
  run_container --rootfs "$image" -e NVIDIA_VISIBLE_DEVICES=0 -- sh -ec 'probe load libcuda.so.1; nvidia-smi
    ldconfig -p | grep -c "libcuda.so.1 "; ldconfig 2>/dev/null; probe load libcuda.so.1'
  assert_output "$DRIVER" "nvidia-smi 580.95.05" 1 "$DRIVER"
}

@test "configure --remove reads the markers and backups, also after a newer run" {
  local engine rerun folder folders=(docker containerd crio containers apptainer)
  for rerun in no yes; do
    in_sandbox rm -rf "${folders[@]/#//etc/}"
    copy_released configure/after /etc
    copy_released settings "$SETTINGS"
    for engine in docker containerd crio podman apptainer; do
      if [[ $rerun == yes ]]; then in_sandbox accel-ctk configure "$engine"; fi
      in_sandbox accel-ctk configure "$engine" --remove
    done
    for folder in "${folders[@]}"; do
      in_sandbox find "/etc/$folder" -mindepth 1 -type d -empty -delete
      in_sandbox diff -r "$RELEASED/configure/before/$folder" "/etc/$folder"
    done
    assert_absent "$SETTINGS/engines/*"
  done
}
