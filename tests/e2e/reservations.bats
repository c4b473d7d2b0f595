# What free:N gave is that container's alone.
# shellcheck disable=SC2016,SC2153,SC2154

load sharing

setup() { start_sandbox --host mixed; }
teardown() { stop_sandbox; }

# as_docker_29 FIELDS: Docker has resolved `--gpus` to GPU 0 of our CDI file.
as_docker_29() {
  in_sandbox accel-ctk cdi generate
  make_dockers_bundle "$(gpus_request "$1")" --jq "$(by_cdi nvidia 0)"
}

@test "under every policy a name is refused, and all says what it left out, until nothing is left" {
  start_container -e AMD_VISIBLE_DEVICES=free:1
  local first=$ID
  for policy in shared warn exclusive; do
    write_settings <<<"sharing.policy = '$policy'"
    make_bundle -e AMD_VISIBLE_DEVICES=0 -- true
    assert_refused "held by $first" "reserved with free:N" AMD_VISIBLE_DEVICES=free:1
    assert_nodes renderD dri/renderD128 -e AMD_VISIBLE_DEVICES=all
    assert_contains "$stderr" "leaves out" "AMD device 0 is held by $first"
  done
  remove_settings
  start_container -e AMD_VISIBLE_DEVICES=free:1
  local second=$ID
  make_bundle -e AMD_VISIBLE_DEVICES=all -- true
  assert_refused "$first" "$second"
  end_container "$first"
  assert_gets 0 AMD_VISIBLE_DEVICES=0
}

@test "only an administrator's monitor sees a reserved device" {
  start_container -e AMD_VISIBLE_DEVICES=free:1
  assert_nodes renderD dri/renderD128 -e AMD_VISIBLE_DEVICES=all -e ACCEL_MONITOR=yes
  assert_contains "$stderr" "ACCEL_MONITOR is ignored"
  assert_nodes renderD "dri/renderD128 dri/renderD129" -e AMD_VISIBLE_DEVICES=all -e ACCEL_MONITOR=yes "${ADMINISTRATOR[@]}"
}

@test "a node passed with --device is held and never refused, and --privileged alone holds nothing" {
  start_container "${PRIVILEGED[@]}" --jq '.linux.devices = [{path: "/dev/dri/renderD129", type: "c", major: 226, minor: 129}]'
  holds ""
  start_container --jq "$(passed_device /dev/dri/renderD129 226 129)"
  assert_prints "$(cksum <"$BUNDLE.original")" cksum <"$BUNDLE/config.json"
  holds 0
  write_settings <<<'sharing.policy = "exclusive"'
  start_container -e AMD_VISIBLE_DEVICES=free:1
  start_container --jq "$(passed_device /dev/dri/renderD128 226 128)"
  holds "0 1 1"
}

@test "a container that sees every device is steered to its own" {
  start_container -e NVIDIA_VISIBLE_DEVICES=0 -e AMD_VISIBLE_DEVICES=1
  local asks=(-e NVIDIA_VISIBLE_DEVICES=free:1 -e AMD_VISIBLE_DEVICES=free:1) show=(sh -c 'echo $CUDA_VISIBLE_DEVICES $ROCR_VISIBLE_DEVICES')
  run_container "${asks[@]}" "${PRIVILEGED[@]}" -- "${show[@]}"
  assert_output "GPU-d23f0824-128b-2f33-0c5c-7fd0a6a3a450 GPU-922766581e27a1c0"
  run_container "${asks[@]}" -- "${show[@]}"
  assert_output ""
}

@test "keep_for_named keeps devices from free:N, and not from a name or all" {
  write_settings <<<'amd.keep_for_named = ["0"]'
  assert_gets 1 AMD_VISIBLE_DEVICES=free:1
  make_bundle -e AMD_VISIBLE_DEVICES=free:2 -- true
  assert_refused "0: kept for requests by name" "at most 1"
  assert_gets 0 AMD_VISIBLE_DEVICES=0
  assert_nodes renderD "dri/renderD128 dri/renderD129" -e AMD_VISIBLE_DEVICES=all
}

@test "a refusal advises waiting only if that can help" {
  make_bundle -e AMD_VISIBLE_DEVICES=free:3 -- true
  assert_refused "at most 2"
  refute_contains "$stderr" wait
  start_container -e AMD_VISIBLE_DEVICES=1
  make_bundle -e AMD_VISIBLE_DEVICES=free:2 -- true
  assert_refused "accel-ctk wait free:2"
}

@test "a container that starts again gets the same devices if they are free, and else others" {
  start_container -e AMD_VISIBLE_DEVICES=0
  local blocker=$ID
  start_container -e AMD_VISIBLE_DEVICES=free:1
  local service=$ID bundle=$BUNDLE
  start_again() {
    cp "$bundle.original" "$bundle/config.json"
    runtime run --detach --bundle "$bundle" "$service" </dev/null &>/dev/null 3>&-
  }
  end_container "$blocker"
  end_container "$service"
  start_again
  holds 1
  end_container "$service"
  start_container -e AMD_VISIBLE_DEVICES=1
  start_again
  holds "0 1"
}

@test "a count that Docker 29 has resolved by CDI is chosen anew by our runtime, and refused by the hook if reserved" {
  start_container -e NVIDIA_VISIBLE_DEVICES=free:1
  local holder=$ID
  as_docker_29 '"Count": 1, "DeviceIDs": null'
  run --separate-stderr in_sandbox runc run --bundle "$BUNDLE" "$ID" </dev/null
  assert_failure
  assert_contains "$stderr" "held by $holder" "--gpus device=free:1"
  assert_gets_nodes "renderD130 nvidia0" # Those of GPU 1.
  as_docker_29 '"Count": 0, "DeviceIDs": ["0"]'
  assert_refused "held by $holder"
}

@test "the system log says how long a container held its devices, once, even without a delete" {
  start_system_log
  start_container -e AMD_VISIBLE_DEVICES=free:2
  local deleted=$ID
  end_container "$ID"
  make_bundle -e NVIDIA_VISIBLE_DEVICES=1 "${HOOK_ALONE[@]}" -- true
  in_sandbox runc run --bundle "$BUNDLE" "$ID" </dev/null
  holds ""
  holds ""
  wait_until 60 grep -q "released.*$ID" "$SANDBOX/syslog.log"
  assert_prints 2 grep -cE "released container ($deleted: amd 0,1|$ID: nvidia 1).* [0-9]+ s" "$SANDBOX/syslog.log"
}

@test "ps shows who computes, who is idle and what the host runs, and tables fit the terminal" {
  start_container -e NVIDIA_VISIBLE_DEVICES=0
  local busy=$ID
  start_container -e AMD_VISIBLE_DEVICES=0
  change_host '{"file": "/run/rig/nvml", "append": true, "lines": ["process GPU-6513270e-269e-0d37-f2a7-4de452e6b438 4242"]}' \
    '{"file": "/sys/class/kfd/kfd/proc/1/queues/0/gpuid", "lines": ["20074"]}'
  run in_sandbox accel-ctk ps
  assert_contains "$(grep "$busy" <<<"$output")" computing
  assert_contains "$(grep "$ID" <<<"$output")" idle
  assert_contains "$(grep "process 1 " <<<"$output")" root "AMD 1"
  for command in ps list; do
    assert_prints 0 in_sandbox sh -c "NO_COLOR=1 script -qec 'stty cols 60; accel-ctk $command' /dev/null | awk '/  .*  / && length > 61' | wc -l" </dev/null
  done
}

@test "--gpus 0 and a CDI file without hooks leave the image's variables nothing to add" {
  make_dockers_bundle "$(gpus_request '"Count": 0')" -e HABANA_VISIBLE_DEVICES=all -e AMD_VISIBLE_DEVICES=0
  assert_gets_nodes ""
  make_dockers_bundle '{"Driver": "cdi", "DeviceIDs": ["amd.com/gpu=0"]}' -e HABANA_VISIBLE_DEVICES=all \
    --jq "$(passed_device /dev/dri/renderD129 226 129)"
  assert_gets_nodes renderD129
  make_dockers_bundle '{"Driver": "cdi", "DeviceIDs": ["example.com/fpga=0"]}' -e HABANA_VISIBLE_DEVICES=0
  assert_gets_nodes accel0
}

@test "an image cannot undo free:N by calling itself a monitor, or a Podman container a pod" {
  start_container -e AMD_VISIBLE_DEVICES=free:1 -e ACCEL_MONITOR=yes
  holds 0
  make_bundle -e AMD_VISIBLE_DEVICES=0 \
    --jq '.annotations = {"io.container.manager": "libpod", "io.kubernetes.cri.container-type": "sandbox"}' -- true
  assert_refused "reserved with free:N"
}

@test "a device that is reserved between precreate and the container's creation is refused" {
  make_bundle -e AMD_VISIBLE_DEVICES=0 -- true
  local late=$ID bundle=$BUNDLE
  in_sandbox accel-container-hook precreate <"$BUNDLE.original" >"$BUNDLE/config.json"
  start_container -e AMD_VISIBLE_DEVICES=free:2
  run in_sandbox runc run --bundle "$bundle" "$late" </dev/null
  assert_failure
  assert_contains "$output" "has just been taken by container $ID"
}

@test "a command that starts an instance passes on its exit status, and holds nothing if it fails" {
  run -7 in_sandbox env AMD_VISIBLE_DEVICES=free:1 accel-ctk exec -- sh -c 'exit 7' instance start
  wait_until 60 holds ""
}

@test "a count passes over a Gaudi that its driver has given up" {
  change_host '{"file": "/sys/class/accel/accel0/device/status", "lines": ["Disabled"]}'
  in_sandbox accel-ctk cdi generate
  make_dockers_bundle "$(gpus_request '"Count": 1')" --jq "$(by_cdi gaudi 0)"
  assert_gets_nodes accel1
}

@test "accel-ctk exec with no variable is refused when every device of a vendor is taken" {
  start_container -e AMD_VISIBLE_DEVICES=free:1
  in_sandbox accel-ctk exec -- true
  start_container -e AMD_VISIBLE_DEVICES=free:1
  run in_sandbox accel-ctk exec -- true
  assert_failure
  assert_contains "$output" "reserved with free:N"
}

@test "ps shows every host process that computes on a device" {
  change_host '{"file": "/sys/class/kfd/kfd/proc/1/queues/0/gpuid", "lines": ["20074"]}' \
    '{"file": "/sys/class/kfd/kfd/proc/99999/queues/0/gpuid", "lines": ["20074"]}'
  assert_contains "$(in_sandbox accel-ctk ps)" "process 1 " "process 99999 "
}

@test "doctor names an entry of keep_for_named that keeps nothing" {
  write_settings <<<'nvidia.keep_for_named = ["0", "GPU-mistyped"]'
  assert_contains "$(in_sandbox accel-ctk doctor)" "nvidia.keep_for_named names GPU-mistyped,"
}

@test "after precreate, the exclusive policy refuses a container whose record cannot be written" {
  write_settings <<<'sharing.policy = "exclusive"'
  make_bundle -e AMD_VISIBLE_DEVICES=0 -- true
  in_sandbox accel-container-hook precreate <"$BUNDLE.original" >"$BUNDLE/config.json"
  in_sandbox mount -t tmpfs -o ro,mode=755,X-mount.mkdir full "$RECORDS"
  run in_sandbox runc run --bundle "$BUNDLE" "$ID" </dev/null
  assert_failure
  assert_contains "$output" "cannot note who holds which device"
}
