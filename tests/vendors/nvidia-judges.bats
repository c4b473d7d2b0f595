# The real nvidia-smi, NVML and cuInit in our containers, over a simulated kernel module.
# shellcheck disable=SC2016,SC2154

load routes
load nvml

teardown() { stop_sandbox; }

uuid_of() { in_sandbox accel-ctk list --json | jq -r --arg index "$1" '.devices[] | select(.index == $index) | .id'; }

@test "on each route nvidia-smi lists exactly the granted GPUs, for root and for a user" {
  start_nvidia_host headless
  answer_nvidia_ioctls
  prepare_routes
  local expected
  expected="0 $(uuid_of 1)"$'\n'"1 $(uuid_of 6)"
  for route in runtime hook gpus-flag precreate cdi apptainer; do
    for user in 0 1000; do
      echo "$route as $user"
      run_on_route $route $user nvidia 1,6 image-gcc sh -c 'nvidia-smi -L && echo /dev/nvidia[0-9]'
      assert_success
      assert_prints "$expected" indices_and_uuids <<<"$output"
      assert_equal "${lines[*]:2}" "/dev/nvidia3 /dev/nvidia4"
    done
  done
}

@test "the device cgroup alone hides a GPU from nvidia-smi, and cuInit counts the granted ones" {
  start_nvidia_host headless
  answer_nvidia_ioctls
  in_image image-gcc -e NVIDIA_VISIBLE_DEVICES=2,3,7 -- bash -c 'nvidia-smi -L | grep -c ^GPU; ls /dev/nvidia[0-9] | grep -c .
    echo "int cuInit(int), cuDeviceGetCount(int*), n; int main() { int s = cuInit(0); cuDeviceGetCount(&n); __builtin_printf(\"%d %d\n\", s, n); }" |
      gcc -xc -o /cuda - -lcuda && /cuda'
  # This container's /proc has no file for us to cover, so NVML makes every GPU's node.
  assert_output 3 8 "0 3"
}

@test "slices have nvidia-smi's indices, and a container sees only its own" {
  start_nvidia_host headless h100-mig
  answer_nvidia_ioctls
  install_show_driver
  assert_indices_agree
  in_image image-gcc -e NVIDIA_VISIBLE_DEVICES=0:1 --user 1000 --jq "$SHOW_PROC_DRIVER" -- nvidia-smi -L
  assert_success
  assert_prints "0 $(uuid_of 0)"$'\n'"0:0 $(uuid_of 0:1)" indices_and_uuids <<<"$output"
}

@test "free:N and the indices agree with NVML on GPUs that are lost, busy, linked or failed" {
  start_nvidia_host headless
  answer_nvidia_ioctls
  assert_nvml_judges_gpus
}

@test "the stand-in NVML gives the real one's report, and makes the same nodes" {
  # Prints the report and the nodes, for one GPU of each state. The simulated module knows no brands, nor a slice's size.
  report() {
    tell_nvml lost 2
    tell_nvml process 3 4242
    tell_nvml nvlink 4 0000:db:00.0
    tell_nvml fabric 5 2
    tell_nvml no-persistence 6
    in_sandbox sh -c 'rm /dev/nvidia[0-9] /dev/nvidiactl /dev/nvidia-uvm* /dev/nvidia-modeset
      accel-ctk nvml | jq "del(.gpus[].brand, .gpus[].slices[].memory) | .gpus"; stat -c "%n %t:%T %a" /dev/nvidia*'
  }
  local real
  start_nvidia_host headless h100-mig
  answer_nvidia_ioctls
  real=$(report)
  assert_contains "$real" MIG- '"waits_for_fabric": true' "/dev/nvidia7 c3:7"
  stop_sandbox
  start_sandbox --host h100-mig
  assert_prints "$real" report
}
