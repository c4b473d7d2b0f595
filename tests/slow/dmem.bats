# Limits on device memory, against the kernel's real dmem controller. The GPUs are simulated, and a stand-in driver
# does the charging, so this says nothing of how the vendors' drivers count.
# shellcheck disable=SC2016,SC2154

load ../rig/helpers

vm() { "$RIG_DIR/vm" run "$VM" "$@"; }

setup_file() {
  export VM=$BATS_FILE_TMPDIR/vm
  mkdir -p "$VM/bin"
  cp "$BUILD_DIR"/bin/accel-* "$VM/bin"
  make_image debian "$VM/image"
  "$RIG_DIR/sandbox" --host mi210-8 -- true # Compiles the host's stand-ins.
  jq -n --arg part "$REPO_DIR/tests/hosts/parts/intel-gpu.json" '{format: 1, entries: [{include: $part,
    let: {bus: "07", slot: "00", device: "e20b", driver: "xe", card: 10, render: 141}}]}' >"$VM/xe.json"
  "$RIG_DIR/vm" start "$VM" "$("$RIG_DIR/dmem-kernel")" 3>&-
  vm sh -ec 'cp "$0"/bin/* /usr/local/bin; cp -a "$0/image" /image' "$VM"
  vm env ACCEL_BUILD_DIR="$BUILD_DIR" "$RIG_DIR/vm-simulate-host" mi210-8
  vm "$RIG_DIR/simulate-host" --add "$VM/xe.json"
}

teardown_file() { "$RIG_DIR/vm" stop "$VM"; }

teardown() { vm sh -c 'for runtime in runc crun; do $runtime list -q | xargs -rn1 $runtime delete --force; done'; }

AMD=/dev/dri/renderD130
INTEL=/dev/dri/renderD141

# start NAME 'PROGRAM [FLAG]' OPTION...: a container that sleeps.
start() {
  local path=/jobs/$1
  if [[ $2 == *systemd* ]]; then path=system.slice:job:$1; fi
  rm -rf "${VM:?}/$1"
  "$RIG_DIR/make-bundle" "$VM/$1" --rootfs /image --jq ".linux.cgroupsPath = \"$path\" | .linux.resources |= {devices}" "${@:3}" -- sleep 3600
  vm sh -c "$2 run --detach --bundle $VM/$1 $1 >/run/$1.log 2>&1 || { cat /run/$1.log; exit 1; }"
}

# assert_limit RUNTIME NAME NODE MIB: the container can allocate that much, and no more.
assert_limit() {
  assert_prints "yes no" vm "$1" exec "$2" sh -c 'echo $(for mib in $1 $(($1 + 1)); do echo $mib 2>/dev/null >"$0" && echo yes || echo no; done)' "$3" "$4"
}

use_runtime() { vm accel-ctk config set runtimes "[\"$1\"]"; }

@test "an allocation past the limit is refused and a neighbour is unharmed, under runc and crun" {
  for runtime in crun runc; do
    use_runtime $runtime
    start small accel-container-runtime -e AMD_VISIBLE_DEVICES=0 -e ACCEL_DEVICE_MEMORY=1g
    start large accel-container-runtime -e AMD_VISIBLE_DEVICES=0 -e ACCEL_DEVICE_MEMORY=25%
    assert_limit $runtime small $AMD 1024
    vm sh -c "$runtime exec --detach small sh -c 'exec 3>$AMD; echo 1024 >&3; sleep 3600' >/dev/null 2>&1"
    wait_until 60 vm sh -c 'accel-ctk ps | grep -q "1 GiB of 1 GiB"'
    assert_limit $runtime large $AMD 16384
    teardown
  done
}

@test "under systemd's cgroup driver, the limit survives an update, a reload and a restart" {
  for runtime in runc crun; do
    use_runtime $runtime
    for _ in first restarted; do
      start job "accel-container-runtime --systemd-cgroup" -e ACCEL_VISIBLE_DEVICES=intel.com/gpu=0 -e ACCEL_DEVICE_MEMORY=2g
      vm sh -ec 'accel-container-runtime --systemd-cgroup update --pids-limit 100 job; systemctl daemon-reload'
      assert_limit $runtime job $INTEL 2048
      vm accel-container-runtime --systemd-cgroup delete --force job
    done
  done
}

@test "the hook alone sets it too, and so does the administrator's maximum" {
  local hook=(--jq '.hooks.prestart = [{path: "/usr/local/bin/accel-container-hook", args: ["hook", "prestart"]}]')
  vm accel-ctk config set amd.max_device_memory 8g
  start hooked runc -e AMD_VISIBLE_DEVICES=0 "${hook[@]}"
  assert_limit runc hooked $AMD 8192
  vm accel-ctk config unset amd.max_device_memory
}

@test "free:N fills the GPU that can be limited before it takes another" {
  use_runtime runc
  vm accel-ctk config set amd.keep_for_named '["2-7"]'
  for name in a b c; do start $name accel-container-runtime -e AMD_VISIBLE_DEVICES=free:1 -e ACCEL_DEVICE_MEMORY=30g; done
  assert_prints "0 0 1" jq -r '[.containers[].devices[].index] | sort | join(" ")' < <(vm accel-ctk ps --json)
  assert_contains "$(vm accel-ctk doctor)" "AMD 0: limits can be set" "Intel: limits can be set"
}
