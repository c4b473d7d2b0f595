# Pods of plugins that share GPUs or bring the driver themselves, as their sources describe them. The hardware is simulated.
# shellcheck disable=SC2016,SC2154

load helpers
load pod_policy

LOOK=(sh -c 'echo $(ls /dev | grep "^nvidia[0-9]")')
SHM='df -k /dev/shm | awk "END { print (\$2 > 65536 ? \"grown\" : \"small\") }"'

setup_file() {
  start_sandbox --host h100-8
  # The GPU of the minor number N is GPU_N.
  local n
  for n in 1 2; do
    export "GPU_$n=$(in_sandbox sh -c 'grep -h UUID $(grep -lE "Minor:\s+$0" /proc/driver/nvidia/gpus/*/information)' $n | grep -o 'GPU-.*')"
  done
}
teardown_file() { stop_sandbox; }
setup() {
  reset_node
  in_sandbox rm -rf /var/log/pods
}
teardown() { stop_sandbox; }

visible() { answer_variable NVIDIA_VISIBLE_DEVICES "$1"; }

@test "the plugin's answer outranks kubelet's ids under any resource, and the pod's variable outranks neither" {
  local resource answer asked
  for resource in nvidia.com/gpu volcano.sh/vgpu-number example.com/fraction; do
    for answer in "$(visible "$GPU_2")" "$(answer_mount "/var/run/nvidia-container-devices/$GPU_2")" \
      "$(answer_cdi "k8s.device-plugin.nvidia.com/gpu=$GPU_2")" "$(answer_annotation cdi.k8s.io/a "nvidia.com/gpu=$GPU_2")"; do
      [[ $resource != example.com/* || $answer == "$(visible "$GPU_2")" ]] || continue
      write_record $resource "$GPU_1-7" "$answer"
      for asked in "$GPU_1" all; do
        run_pod -e "NVIDIA_VISIBLE_DEVICES=$asked" -- "${LOOK[@]}"
        assert_output nvidia2
      done
    done
    reset_node
  done
}

@test "an answer may hold indices" {
  write_record nvidia.com/gpu "$GPU_1" "$(visible 0)"
  run_pod -- "${LOOK[@]}"
  assert_output nvidia2
}

@test "on a sharing plugin's node, a pod without an allocation gets nothing" {
  write_record volcano.sh/vgpu-number
  run_pod -e NVIDIA_VISIBLE_DEVICES=all -- "${LOOK[@]}"
  assert_output ""
  reset_node
  write_record example.com/fraction x "$(visible "$GPU_2")"
  run_container --jq "$(containerd_names default 2222)" -e NVIDIA_VISIBLE_DEVICES=all -- "${LOOK[@]}"
  assert_output ""
}

@test "KAI's fractions work once the setting names its namespace, on reserved GPUs alone" {
  fraction() { run_container --jq "$(containerd_names default 2222)" -e "NVIDIA_VISIBLE_DEVICES=$1" -- "${LOOK[@]}"; }
  write_record nvidia.com/gpu "$GPU_2" "$(visible "$GPU_2")"
  in_sandbox mkdir -p /var/log/pods/kai-resource-reservation_holder_1111
  fraction "$GPU_2"
  assert_output ""
  write_settings <<<'kubernetes.reservation_namespaces = ["kai-resource-reservation"]'
  for asked in "$GPU_2" "k8s.device-plugin.nvidia.com/gpu=$GPU_2"; do
    fraction "$asked"
    assert_output nvidia2
    assert_equal "$stderr" ""
  done
  fraction "$GPU_1,$GPU_2"
  assert_output nvidia2
  fraction all
  assert_output ""
  in_sandbox mv /var/log/pods/{kai-resource-reservation,default}_holder_1111
  fraction "$GPU_2"
  assert_output ""
}

@test "a pod whose driver comes from CDI, DRA or GKE's plugin gets no second one, even where we find none" {
  local look=(sh -c "$SHM; command -v nvidia-smi || echo no driver of ours") root
  in_sandbox install -D /dev/null /run/driver/lib64/libcuda.so.1
  for root in / /run/lock; do
    write_settings <<<"nvidia.driver_root = \"$root\""
    write_record nvidia.com/gpu nvidia2 "$(answer_node /dev/nvidia2)$(answer_mount /usr/local/nvidia)"
    run_pod --jq "$(node /dev/nvidia2) | $(bind /run/lock /usr/local/nvidia)" -- "${look[@]}"
    assert_output grown "no driver of ours"
    write_record nvidia.com/gpu
    run_pod --jq "$(node /dev/nvidia2) | $(bind /run/driver/lib64/libcuda.so.1 /usr/lib/libcuda.so.580.95.05)" \
      -e NVIDIA_VISIBLE_DEVICES=void -- "${look[@]}"
    assert_output grown "no driver of ours"
    assert_equal "$stderr" ""
  done
}

@test "a pod that mounts NVML alone still gets the driver" {
  write_record nvidia.com/gpu "$GPU_2"
  run_pod --jq "$(bind /dev/null /opt/libnvidia-ml.so.1)" -- nvidia-smi
  assert_output "nvidia-smi 580.95.05"
}

@test "a switch that the plugin set raises no warning where the node lacks its driver" {
  in_sandbox rm -f /dev/gdrdrv /dev/nvidia-fs0
  write_record nvidia.com/gpu "$GPU_2" "$(answer_variable NVIDIA_GDS enabled)$(answer_variable NVIDIA_GDRCOPY enabled)"
  run_pod -e NVIDIA_GDS=enabled -e NVIDIA_GDRCOPY=enabled -- "${LOOK[@]}"
  assert_output nvidia2
  assert_equal "$stderr" ""
}

@test "a vendor's hook cannot serve a pod to which we gave nothing" {
  printf '#!/bin/sh\necho served >/run/hook-ran\n' | write_in_sandbox /run/vendor/nvidia-container-runtime-hook
  in_sandbox chmod +x /run/vendor/nvidia-container-runtime-hook
  local hook='.hooks.prestart = [{path: "/run/vendor/nvidia-container-runtime-hook", args: ["hook", "prestart"]}]'
  write_record nvidia.com/gpu
  run_pod --jq "$hook" -e CUDA_VERSION=9.0 -- true
  assert_success
  in_sandbox test ! -e /run/hook-ran
  reset_node # With no plugin, the policy does not apply.
  run_pod --jq "$hook" -e CUDA_VERSION=9.0 -- true
  in_sandbox test -e /run/hook-ran
}

# kubelet 1.34 recorded these from NVIDIA's k8s-device-plugin (commit 1b826ac) and ROCm's (ed76468), on that simulated node.
@test "each answer of NVIDIA's and AMD's real plugins gives, by itself, the devices that kubelet chose" {
  local entry expected count=0
  start_sandbox --host "$RIG_DIR/engines/kubernetes-node.json"
  while read -r entry; do
    # A GPU's UUID starts with its minor number, and an AMD GPU's render node counts from its bus.
    expected=$(jq -r '[.DeviceIDs[][] | . as $id | if startswith("GPU-") then "nvidia" + .[11:12]
      else "renderD\(125 + ("0123456789abcdef" | index($id[6:7])))" end] | sort | join(" ")' <<<"$entry")
    jq -c '{Data: {RegisteredDevices: {}, PodDeviceEntries: [. + {PodUID: "1111", ContainerName: "main", DeviceIDs: {}}]}}' \
      <<<"$entry" | write_in_sandbox "$RECORD"
    run_pod -e NVIDIA_VISIBLE_DEVICES=all -- sh -c 'echo $(ls /dev /dev/dri | grep -E "^(nvidia[0-9]|renderD1(2|3[0-5]))")'
    assert_output "$expected"
    count=$((count + 1))
  done <"$BATS_TEST_DIRNAME/data/device-plugin-answers.jsonl"
  assert_equal $count 8
}
