# The Kubernetes policy on NVIDIA's slices and switches. The hardware is simulated.
# shellcheck disable=SC2016,SC2154

load helpers
load pod_policy

GPU='GPU-6513270e-269e-0d37-f2a7-4de452e6b438'
SLICE=MIG-0fd630f1-f29d-0da9-953f-48f1a09f76b5
OTHER_SLICE=MIG-0cb1e29c-658c-da14-95e6-0af593bd04cf
CHANNELS=(sh -c 'echo $(ls /dev/nvidia-caps-imex-channels 2>/dev/null)')

setup_file() { start_sandbox --host h100-mig; }
teardown_file() { stop_sandbox; }
setup() { reset_node; }
teardown() { stop_sandbox; }

@test "a slice's pod gets neither its sibling nor its parent" {
  write_record nvidia.com/mig-3g.40gb $SLICE
  local asked
  for asked in all 0:1 $OTHER_SLICE $GPU; do
    run_pod -e "NVIDIA_VISIBLE_DEVICES=$asked" -- sh -c 'echo $NVIDIA_VISIBLE_DEVICES /dev/nvidia[0-9] $(ls /dev/nvidia-caps)'
    assert_output "$SLICE /dev/nvidia2 nvidia-cap291 nvidia-cap292"
    assert_contains "$stderr" "=$asked is narrowed"
  done
}

@test "the parent's node in the spec does not turn a slice into the whole GPU" {
  write_record nvidia.com/mig-3g.40gb $SLICE "$(answer_node /dev/nvidia2)"
  run_pod --jq "$(node /dev/nvidia2)" -- sh -c 'echo $NVIDIA_VISIBLE_DEVICES $(ls /dev/dri 2>/dev/null)'
  assert_output $SLICE
}

@test "a DRA driver's slice gets the driver and no more nodes" {
  in_sandbox touch "$KUBELET"/plugins_registry/gpu.nvidia.com-reg.sock
  run_pod --jq "$(node /dev/nvidia2) | $(node /dev/nvidia-caps/nvidia-cap291) | $(node /dev/nvidia-caps/nvidia-cap292)" \
    -e NVIDIA_VISIBLE_DEVICES=void \
    -- sh -c 'echo $NVIDIA_VISIBLE_DEVICES $(ls /dev/dri 2>/dev/null); probe load libcuda.so.1 | cut -d" " -f2'
  assert_output "MIG-$GPU/2/0" 580.95.05
}

@test "a time-sliced replica is its GPU" {
  write_record nvidia.com/gpu.shared $GPU::3
  run_pod -- sh -c 'echo $NVIDIA_VISIBLE_DEVICES /dev/nvidia[0-9]'
  assert_output "$GPU /dev/nvidia2"
}

@test "no switch of the pod's own adds a node" {
  write_record nvidia.com/gpu $GPU
  run_pod -- "${LIST_NODES[@]}"
  local allocated=$output switch
  assert_contains "$allocated" nvidia2
  for switch in NVIDIA_{IMEX_CHANNELS=0,MIG_{CONFIG,MONITOR}_DEVICES=all,{MOFED,GDS,NVSWITCH,GDRCOPY}=enabled}; do
    run_pod -e NVIDIA_VISIBLE_DEVICES=$GPU -e "$switch" -- "${LIST_NODES[@]}"
    assert_output "$allocated"
    assert_contains "$stderr" "$switch is ignored" kubernetes.policy
  done
}

@test "the plugin's switches count, and the pod cannot change them" {
  write_record nvidia.com/gpu $GPU "$(answer_variable NVIDIA_IMEX_CHANNELS 1)$(answer_variable NVIDIA_MOFED enabled)"
  run_pod -e NVIDIA_MOFED=enabled -e NVIDIA_IMEX_CHANNELS=0,1 \
    -- sh -c 'echo $NVIDIA_IMEX_CHANNELS $(ls /dev/nvidia-caps-imex-channels); ls /dev/infiniband/uverbs0'
  assert_output "1 channel1" /dev/infiniband/uverbs0
  refute_contains "$stderr" MOFED
}

@test "a plugin that asks by mounts gets its channel, and the pod's own mounts add nothing" {
  local directory=/var/run/nvidia-container-devices
  write_settings <<<'nvidia.volume_mount_requests = true'
  write_record nvidia.com/gpu $GPU "$(answer_mount $directory/imex/1)"
  run_pod -e NVIDIA_VISIBLE_DEVICES=$directory --jq "$(bind /dev/null $directory/$GPU)" \
    --jq "$(bind /dev/null $directory/imex/1) | $(bind /dev/null $directory/imex/0)" -- "${CHANNELS[@]}"
  assert_output channel1
  refute_contains "$stderr" narrowed
  run_pod --jq "$(bind /dev/null $directory/all)" -- sh -c 'echo /dev/nvidia[0-9]'
  assert_output /dev/nvidia2
}

@test "while migrating, a switch works and is warned of" {
  write_settings <<<'kubernetes.policy = "warn"'
  write_record nvidia.com/gpu $GPU
  run_pod -e NVIDIA_VISIBLE_DEVICES=$GPU -e NVIDIA_IMEX_CHANNELS=0 -- "${CHANNELS[@]}"
  assert_output channel0
  assert_contains "$stderr" "NVIDIA_IMEX_CHANNELS=0 would be ignored"
}

@test "an allocated GPU that has gone stops the container" {
  write_record nvidia.com/gpu GPU-00000000-0000-0000-0000-000000000000
  run_pod -- true
  assert_failure
  assert_contains "$stderr" "kubelet's allocation" "has no NVIDIA device GPU-00000000"
}

@test "a pod with NVIDIA's network card starts where the GPU driver is missing" {
  start_sandbox --host no-drivers
  write_record nvidia.com/hostdev 0000:0c:00.0 "$(answer_node /dev/infiniband/uverbs0)"
  run_pod -- echo started
  assert_output started
}
