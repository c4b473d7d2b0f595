# Granted devices open, and nothing else does. ENXIO is an open that was allowed, as no driver is behind the node.

# bats file_tags=cgroups

load helpers

teardown() { stop_sandbox; }

@test "Gaudi: a card brings its compute, control and uverbs nodes, and its neighbour's are denied" {
  start_sandbox --host gaudi2-8
  run_container -e HABANA_VISIBLE_DEVICES=4 -- "${LIST_NODES[@]}"
  assert_output "accel/accel4 accel/accel_controlD4 infiniband/uverbs8"
  run_container -e HABANA_VISIBLE_DEVICES=4 -- sh -c 'probe open /dev/accel/* /dev/infiniband/*
    probe mknod 261:4 261:5 508:5 231:201'
  assert_output /dev/{accel/accel4,accel/accel_controlD4,infiniband/uverbs8}" ENXIO" \
    "261:4 ENXIO" {261:5,508:5,231:201}" EPERM"
}

@test "Gaudi: all is every card, and no other adapter's RDMA node" {
  start_sandbox --host gaudi2-8
  run_container -e HABANA_VISIBLE_DEVICES=all -- "${LIST_NODES[@]}"
  assert_output "$(echo accel/accel{0..7} accel/accel_controlD{0..7} infiniband/uverbs{2..9})"
}

@test "NVIDIA: index 0 is the first GPU on the bus, not minor 0" {
  start_sandbox --host h100-8
  run_container -e NVIDIA_VISIBLE_DEVICES=0 -- "${LIST_NODES[@]}"
  assert_output "dri/card3 dri/renderD130 nvidia-modeset nvidia-uvm nvidia-uvm-tools nvidia2 nvidiactl"
  run_container -e NVIDIA_VISIBLE_DEVICES=0 -- sh -c 'probe open /dev/nvidia2 /dev/nvidiactl /dev/nvidia-uvm
    probe mknod 195:2 195:0 226:128'
  assert_output /dev/{nvidia2,nvidiactl,nvidia-uvm}" ENXIO" "195:2 ENXIO" {195:0,226:128}" EPERM"
}

@test "NVIDIA: all is every GPU, without loading NVML" {
  start_sandbox --host h100-8
  run_container -e NVIDIA_VISIBLE_DEVICES=all -- sh -c 'probe open /dev/nvidia[0-9]'
  assert_output /dev/nvidia{0..7}" ENXIO"
  assert_prints_nothing in_sandbox cat /run/rig/nvml-loads
}

@test "AMD: indices follow the PCI bus, and each GPU brings its own card node" {
  start_sandbox --host mi210-8
  local index=0 minor
  for minor in 130 131 129 128 134 135 133 132; do
    run_container -e AMD_VISIBLE_DEVICES=$index -- "${LIST_NODES[@]}"
    assert_output "dri/card$((minor - 127)) dri/renderD$minor kfd"
    index=$((index + 1))
  done
}

@test "AMD: granted nodes open, and a neighbour's and the management controller's are denied" {
  start_sandbox --host mi210-8
  run_container -e AMD_VISIBLE_DEVICES=0 -- sh -c 'probe open /dev/kfd /dev/dri/*; probe mknod 226:130 226:131 226:4 226:0'
  assert_output /dev/{kfd,dri/card3,dri/renderD130}" ENXIO" "226:130 ENXIO" 226:{131,4,0}" EPERM"
}

@test "three vendors in one container" {
  start_sandbox --host mixed
  run_container -e HABANA_VISIBLE_DEVICES=1 -e NVIDIA_VISIBLE_DEVICES=1 -e AMD_VISIBLE_DEVICES=1 -- \
    sh -c 'probe open /dev/accel/accel1 /dev/nvidia0 /dev/dri/renderD*; probe mknod 261:0 195:1 226:129 226:131; nvidia-smi'
  assert_output /dev/{accel/accel1,nvidia0,dri/renderD128,dri/renderD130}" ENXIO" \
    {261:0,195:1,226:129,226:131}" EPERM" "nvidia-smi 580.95.05"
}

@test "one vendor's request brings nothing of the others'" {
  start_sandbox --host mixed
  run_container -e AMD_VISIBLE_DEVICES=all -- "${LIST_NODES[@]}"
  assert_output "dri/card1 dri/card2 dri/renderD128 dri/renderD129 kfd"
}

@test "any user opens the nodes, whatever their mode on the host, which stays as it was" {
  start_sandbox --host mixed
  run_container --user 1000 -e HABANA_VISIBLE_DEVICES=0 -e AMD_VISIBLE_DEVICES=0 -- \
    probe open /dev/accel/accel0 /dev/kfd /dev/dri/renderD129
  assert_output /dev/{accel/accel0,kfd,dri/renderD129}" ENXIO"
  assert_equal "$(in_sandbox stat -c '%a %u:%g' /dev/kfd)" "660 0:109"
}

@test "the cgroup gets one exact rule for each node, and no wildcard" {
  start_sandbox --host mi210-8
  run_container -e AMD_VISIBLE_DEVICES=0,0 -- true
  assert_success
  assert_equal "$(spec '[.linux.resources.devices[8:][] | "\(.allow) \(.type) \(.major):\(.minor)"] | sort')" \
    '["true c 226:130","true c 226:3","true c 510:0"]'
}

@test "a node that the engine already lists is not listed twice" {
  start_sandbox --host gaudi2-8
  run_container -e HABANA_VISIBLE_DEVICES=2 \
    --jq '.linux.devices = [{path: "/dev/accel/accel2", type: "c", major: 261, minor: 2, fileMode: 432}]' \
    --jq '.linux.resources.devices += [{allow: true, type: "c", major: 261, minor: 2, access: "rw"}]' \
    -- probe open /dev/accel/accel2 /dev/infiniband/uverbs4
  assert_output /dev/{accel/accel2,infiniband/uverbs4}" ENXIO"
  assert_equal "$(spec '[.linux.devices[].path] | length')" 3
}

@test "a broken card neither affects nor renumbers the others, and is seen at the next start" {
  start_sandbox --host mi210-8
  run_container -e AMD_VISIBLE_DEVICES=0 -- true
  assert_success
  in_sandbox rm /dev/dri/renderD130
  run_container -e AMD_VISIBLE_DEVICES=1 -- "${LIST_NODES[@]}"
  assert_output "dri/card4 dri/renderD131 kfd"
  make_bundle -e AMD_VISIBLE_DEVICES=0 -- true
  assert_refused AMD_VISIBLE_DEVICES /dev/dri/renderD130
}

@test "all only warns on a host with no such hardware, on stderr and in the container" {
  start_sandbox --host none
  for variable in {HABANA,NVIDIA,AMD}_VISIBLE_DEVICES; do
    # shellcheck disable=SC2016
    run_container -e "$variable=all" -- sh -c 'echo "$ACCEL_WARNINGS"'
    assert_success
    assert_contains "$output" "$variable"
    assert_contains "${stderr-}" warning "$variable"
  done
}
