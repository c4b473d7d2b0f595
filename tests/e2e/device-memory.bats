# ACCEL_DEVICE_MEMORY, against the stand-in NVML. tests/slow/dmem.bats has the kernel's real controller.
# shellcheck disable=SC2016,SC2154

load sharing

GPU_0=GPU-6513270e-269e-0d37-f2a7-4de452e6b438
GPU_1=GPU-d23f0824-128b-2f33-0c5c-7fd0a6a3a450
GIB=$((1 << 30))

setup() {
  # shellcheck source=tests/rig/cgroups.sh
  source "$RIG_DIR/cgroups.sh"
  has_cgroup_version v2 || skip "needs cgroup v2"
  start_sandbox --host mixed --cgroup v2
}
teardown() { stop_sandbox; }

tell_nvml() { printf '%s\n' "$@" | in_sandbox tee -a /run/rig/nvml >/dev/null; }
allow_limits() { tell_nvml "limits $GPU_0" "limits $GPU_1"; }

# assert_limit SOFT HARD: the last call to NVML gave these to GPU 0, for the container's own cgroup.
assert_limit() { assert_prints "$GPU_0 $ID $1 $2" in_sandbox sed -n '$s| /sys/fs/cgroup.*/| |p' /run/rig/nvml-limits; }

@test "the limit is set through our runtime, the hook alone and CDI, and a container without one needs no NVML" {
  allow_limits
  in_sandbox accel-ctk cdi generate
  change_host '{"file": "/run/rig/nvml-loads"}'
  run_container -e NVIDIA_VISIBLE_DEVICES=0 -- true
  assert_prints_nothing nvml_loads
  run_container -e NVIDIA_VISIBLE_DEVICES=0 -e ACCEL_DEVICE_MEMORY=20g -- true
  assert_output ""
  assert_limit 0 $((20 * GIB))
  run_plain -e NVIDIA_VISIBLE_DEVICES=0 -e ACCEL_DEVICE_MEMORY=50% "${HOOK_ALONE[@]}" -- true
  assert_limit 0 $((40 * GIB))
  run_plain -e "ACCEL_DEVICE_MEMORY= 1.5 GiB" --jq "$(by_cdi nvidia 0)" -- true
  assert_limit 0 $((3 * GIB / 2))
}

@test "four 18 GiB jobs share one GPU, the fifth takes the next, and a plain free:N gets neither" {
  allow_limits
  tell_nvml "used $GPU_0 512"
  for _ in 1 2 3 4 5; do start_container -e NVIDIA_VISIBLE_DEVICES=free:1 -e ACCEL_DEVICE_MEMORY=18g; done
  local last=$ID
  holds "0 0 0 0 1"
  tell_nvml "process $GPU_0 4242"
  assert_gets 0 NVIDIA_VISIBLE_DEVICES=free:1 -e ACCEL_DEVICE_MEMORY=8g
  assert_gets 1 NVIDIA_VISIBLE_DEVICES=free:1 -e ACCEL_DEVICE_MEMORY=9g
  for request in "free:1" "free:1 -e ACCEL_DEVICE_MEMORY=63g" "1 -e ACCEL_DEVICE_MEMORY=1g"; do
    # shellcheck disable=SC2086
    make_bundle -e NVIDIA_VISIBLE_DEVICES=$request -- true
    assert_refused "held by"
  done
  in_sandbox accel-ctk wait --timeout 60 free:1 -- env NVIDIA_VISIBLE_DEVICES=free:1 ACCEL_DEVICE_MEMORY=62g true
  run -124 in_sandbox accel-ctk wait --timeout 0 free:1 -- env NVIDIA_VISIBLE_DEVICES=free:1 ACCEL_DEVICE_MEMORY=63g true
  assert_contains "$(in_sandbox accel-ctk list)" "80 GiB, 72 GiB reserved" "80 GiB, 18 GiB reserved"
  assert_prints 4 grep -c "512 MiB of 18 GiB" < <(in_sandbox accel-ctk ps)
  assert_contains "$(in_sandbox accel-ctk inspect "$last")" "of 18 GiB"
  assert_prints 5 grep -c "^accel_container_memory_limit_bytes.* $((18 * GIB))$" < <(in_sandbox accel-ctk metrics)
}

@test "of 12 that ask for 30 GiB at once, exactly four start" {
  allow_limits
  make_bundle -e NVIDIA_VISIBLE_DEVICES=free:1 -e ACCEL_DEVICE_MEMORY=30g -- sleep 3600
  in_sandbox bash -c 'for n in {1..12}; do mkdir "/run/b$n"; jq ".root.path = \"$0/rootfs\"" "$0/config.json" >"/run/b$n/config.json"; done
    for n in {1..12}; do accel-container-runtime run --detach --bundle "/run/b$n" "c$n" & done; wait' "$BUNDLE" </dev/null &>/dev/null 3>&-
  holds "0 0 1 1"
}

@test "where no limit can be set, free:N gives a whole device of that size, and a name is refused with the cause" {
  tell_nvml "memory $GPU_0 24576"
  start_container -e NVIDIA_VISIBLE_DEVICES=free:1 -e ACCEL_DEVICE_MEMORY=40g
  holds 1
  make_bundle -e NVIDIA_VISIBLE_DEVICES=free:1 -e ACCEL_DEVICE_MEMORY=30g -- true
  assert_refused "0: too small" "1: held by"
  assert_gets gaudi ACCEL_VENDORS= -e ACCEL_VISIBLE_DEVICES=free:1 -e ACCEL_DEVICE_MEMORY=90g
  refused_because() {
    make_bundle -e "$1" -e ACCEL_DEVICE_MEMORY=1g -- true
    assert_refused "cannot limit the memory" "$2" free:N
  }
  refused_because HABANA_VISIBLE_DEVICES=0 "no way to limit"
  refused_because AMD_VISIBLE_DEVICES=0 "kernel"
  refused_because NVIDIA_VISIBLE_DEVICES=0 "no memory limits"
  assert_contains "$(in_sandbox accel-ctk doctor)" "NVIDIA: no limit can be set, because this driver's NVML"
  allow_limits
  assert_contains "$(in_sandbox accel-ctk doctor)" "NVIDIA: limits can be set"
  tell_nvml "no-persistence $GPU_0"
  refused_because NVIDIA_VISIBLE_DEVICES=0 "persistence mode"
}

@test "too much, or a mistyped value, is refused with the sizes that exist" {
  allow_limits
  tell_nvml "memory $GPU_0 24576"
  for request in 0 free:1; do
    for size in 81g 20gigs 101% 0 -1g 20; do
      make_bundle -e NVIDIA_VISIBLE_DEVICES=$request -e ACCEL_DEVICE_MEMORY=$size -- true
      assert_refused "ACCEL_DEVICE_MEMORY=$size" "24 GiB or 80 GiB"
    done
  done
}

@test "NVIDIA's names and the setting count too, and the lowest wins" {
  allow_limits
  run_container -e NVIDIA_VISIBLE_DEVICES=0 -e NVIDIA_GPU_MEMORY_LIMIT=2048 -- true
  assert_limit 0 $((2 * GIB))
  run_container -e NVIDIA_VISIBLE_DEVICES=0 -e NVIDIA_GPU_MEMORY_LIMIT=4096 -e NVIDIA_GPU_MEMORY_REQUEST=1024 -e ACCEL_DEVICE_MEMORY=3g -- true
  assert_limit $GIB $((3 * GIB))
  run_container -e NVIDIA_VISIBLE_DEVICES=0 -e NVIDIA_GPU_MEMORY_LIMIT=4096 -e NVIDIA_GPU_MEMORY_REQUEST=0 -- true
  assert_limit 0 $((4 * GIB))
  make_bundle -e NVIDIA_VISIBLE_DEVICES=0 -e NVIDIA_GPU_MEMORY_LIMIT=1 -e NVIDIA_GPU_MEMORY_REQUEST=2 -- true
  assert_refused "is more than NVIDIA_GPU_MEMORY_LIMIT=1"
  write_settings <<<'nvidia.max_device_memory = "10g"'
  run_container -e NVIDIA_VISIBLE_DEVICES=0 -- true
  assert_limit 0 $((10 * GIB))
  run_container -e NVIDIA_VISIBLE_DEVICES=0 -e ACCEL_DEVICE_MEMORY=50g -- true
  assert_limit 0 $((10 * GIB))
  assert_contains "$stderr" "is cut to 10 GiB"
}

@test "nvidia-cdi-hook applies the limits for NVIDIA's own CDI file, or stops the container" {
  link_vendor_commands
  local hook=(--jq ".hooks.createRuntime = [{path: \"/usr/bin/nvidia-cdi-hook\",
    args: [\"nvidia-cdi-hook\", \"apply-cuda-memory-limits\", \"--driver-root\", \"/\", \"--gpu-id\", \"$GPU_0\"]}]")
  run_plain "${hook[@]}" -- true
  assert_output ""
  assert_no_warning
  run_plain "${hook[@]}" -e NVIDIA_GPU_MEMORY_LIMIT=2048 -- true
  assert_failure
  allow_limits
  run_plain "${hook[@]}" -e NVIDIA_GPU_MEMORY_LIMIT=2048 -e NVIDIA_GPU_MEMORY_REQUEST=1024 -- true
  assert_limit $GIB $((2 * GIB))
}

@test "no variable lifts the setting where no limit can be set" {
  write_settings <<<'nvidia.max_device_memory = "10g"'
  make_bundle -e NVIDIA_VISIBLE_DEVICES=free:1 -e ACCEL_DEVICE_MEMORY=1g -- true
  assert_refused nvidia.max_device_memory "cannot limit"
}

@test "the limits of a monitor and of a passed device count towards a device's memory" {
  allow_limits
  start_container -e NVIDIA_VISIBLE_DEVICES=0 -e ACCEL_DEVICE_MEMORY=50g -e ACCEL_MONITOR=yes
  make_bundle -e ACCEL_DEVICE_MEMORY=50g --jq "$(passed_device /dev/nvidia1 195 1)" -- true
  assert_refused "leave only 30 GiB"
}

@test "a count takes a device that has room, and all leaves out an integrated GPU" {
  allow_limits
  start_container -e NVIDIA_VISIBLE_DEVICES=0 -e ACCEL_DEVICE_MEMORY=70g
  for _ in 1 2; do start_container -e NVIDIA_VISIBLE_DEVICES=1; done
  in_sandbox accel-ctk cdi generate
  make_dockers_bundle "$(gpus_request '"Count": 1')" --jq "$(by_cdi nvidia 0)" -e ACCEL_DEVICE_MEMORY=20g
  assert_gets_nodes "renderD130 nvidia0" # Those of GPU 1.
  in_sandbox "$RIG_DIR/simulate-host" --add "$REPO_DIR/tests/hosts/parts/intel-integrated.json"
  write_settings <<<$'amd.enabled = false\ngaudi.enabled = false'
  assert_gets nvidia ACCEL_VENDORS= -e ACCEL_VISIBLE_DEVICES=all -e ACCEL_DEVICE_MEMORY=1g
}

@test "a privileged container gets a limit on the devices that it asks for, and is refused if it asks for none" {
  allow_limits
  run_container "${PRIVILEGED[@]}" -e NVIDIA_VISIBLE_DEVICES=0 -e ACCEL_DEVICE_MEMORY=1g -- true
  assert_limit 0 $GIB
  make_bundle "${PRIVILEGED[@]}" -e ACCEL_DEVICE_MEMORY=1g -- true
  assert_refused "asks for no device"
}

@test "two containers that both pass precreate before either starts cannot overbook a GPU" {
  allow_limits
  local bundles=() each
  for _ in 1 2; do
    make_bundle -e NVIDIA_VISIBLE_DEVICES=0 -e ACCEL_DEVICE_MEMORY=50g -- sleep 3600
    in_sandbox accel-container-hook precreate <"$BUNDLE.original" >"$BUNDLE/config.json"
    bundles+=("$BUNDLE")
  done
  for each in "${bundles[@]}"; do
    in_sandbox runc run --detach --bundle "$each" "${each##*/}" </dev/null &>"$each/output" 3>&- || true
  done
  holds 0
  assert_contains "$(<"$each/output")" "other containers' limits leave only 30 GiB"
}
