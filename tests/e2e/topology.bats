# RDMA adapters and CPUs near the devices. tests/slow/vm.bats sends real traffic.
# shellcheck disable=SC2016,SC2154

load vendor-helpers

setup_file() { start_sandbox --host h100-8-rdma; }
teardown_file() { stop_sandbox; }

teardown() {
  remove_settings
  stop_sandbox
}

# assert_adapters 'NODES NAMES' GPUS OPTION...
assert_adapters() {
  run_container -e NVIDIA_VISIBLE_DEVICES="$2" "${@:3}" -- sh -c 'echo $(ls /dev/infiniband 2>/dev/null) $NCCL_IB_HCA'
  assert_output "$1"
}

@test "nearest gives each GPU its switch's adapter, and an active one on its node where that is down" {
  assert_adapters "" 0
  assert_adapters "rdma_cm uverbs1 =mlx5_0" 0,1 -e ACCEL_RDMA=nearest
  assert_adapters "rdma_cm uverbs0 uverbs2 =mlx5_1,mlx5_10" 2,7 -e ACCEL_RDMA=Nearest
  run_container -e NVIDIA_VISIBLE_DEVICES=0 -e ACCEL_RDMA=nearest -- probe mknod 231:193 231:192
  refute_contains "${lines[0]}" EPERM
  assert_equal "${lines[1]}" "231:192 EPERM"
}

@test "nearest keeps to the link layer that is closer to the devices, and to InfiniBand on a tie" {
  start_sandbox --host h100-8-rdma
  change_host '{"include": "parts/rdma-adapter.json", "let": {"pci": "0000:d1:00.0", "P": "/sys/devices/pci0000:d0/0000:d0:01.0/${pci}",
    "numa": 1, "cpus": "1,3,5,7", "adapter": "storage", "n": 4, "state": "4: ACTIVE"}}'
  write_in_sandbox /sys/class/infiniband/storage/ports/1/link_layer <<<Ethernet
  assert_adapters "rdma_cm uverbs2 =mlx5_10" 7 -e ACCEL_RDMA=nearest
  for adapter in mlx5_0 mlx5_1; do write_in_sandbox /sys/class/infiniband/$adapter/ports/1/link_layer <<<Ethernet; done
  assert_adapters "rdma_cm uverbs0 uverbs1 uverbs4 =mlx5_0,mlx5_1,storage" all -e ACCEL_RDMA=nearest
}

@test "all and names give those, the container's own NCCL_IB_HCA stays, and none comes without an accelerator" {
  assert_adapters "rdma_cm uverbs0 uverbs1 uverbs2 uverbs3 =mlx5_0,mlx5_1,mlx5_10,mlx5_11" 0 -e ACCEL_RDMA=all
  assert_adapters "rdma_cm uverbs0 uverbs3 mine" 0 -e 'ACCEL_RDMA=mlx5_11, mlx5_1' -e NCCL_IB_HCA=mine
  assert_adapters "" none -e ACCEL_RDMA=all
  make_bundle -e NVIDIA_VISIBLE_DEVICES=0 -e ACCEL_RDMA=neerest -- true
  assert_refused "no RDMA adapter neerest" mlx5_0,mlx5_1,mlx5_10,mlx5_11 "nearest, all or none"
}

@test "settings give a default, forbid requests, and decide for pods" {
  local pod=(--jq '.annotations = {"io.kubernetes.cri.container-type": "container"}' -e ACCEL_RDMA=mlx5_1)
  write_settings <<<$'[rdma]\ndefault_request = "nearest"\nallow_requests = false'
  assert_adapters "rdma_cm uverbs1 =mlx5_0" 0 -e ACCEL_RDMA=all
  assert_contains "$stderr" rdma.allow_requests
  assert_adapters "" 0 -e ACCEL_RDMA=none
  write_settings <<<'kubernetes.policy = "warn"'
  assert_adapters "" 0 "${pod[@]}"
  assert_contains "$stderr" rdma.allow_pod_requests
  write_settings <<<$'kubernetes.policy = "warn"\nrdma.allow_pod_requests = true'
  assert_adapters "rdma_cm uverbs0 =mlx5_1" 0 "${pod[@]}"
}

@test "little lockable memory and another network namespace get warnings" {
  start_sandbox --host h100-8-rdma
  local little='.process.rlimits = [{type: "RLIMIT_MEMLOCK", soft: 65536, hard: 65536}]'
  run_container -e NVIDIA_VISIBLE_DEVICES=0 -e ACCEL_RDMA=nearest --jq "$little" -- true
  assert_contains "$stderr" "can lock only 64 KiB"
  refute_contains "$stderr" namespace
  change_host '{"file": "/sys/module/ib_core/parameters/netns_mode", "lines": ["N"]}'
  run_container -e NVIDIA_VISIBLE_DEVICES=0 -e ACCEL_RDMA=nearest -- true
  assert_contains "$stderr" "mlx5_0 belongs to another network namespace"
  run_container -e NVIDIA_VISIBLE_DEVICES=0 -e ACCEL_RDMA=nearest --jq '.linux.namespaces -= [{type: "network"}]' -- true
  refute_contains "$stderr" namespace
}

@test "on a tie all adapters come, and a Gaudi's own verbs device is not one" {
  start_sandbox --host mixed
  change_host '{"for": "adapter n", "in": [["rxe0", 0], ["rxe1", 1], ["hbl_0", 2]], "entries": [
    {"file": "/sys/class/infiniband_verbs/uverbs${n}/ibdev", "lines": ["${adapter}"]},
    {"file": "/sys/class/infiniband/${adapter}/ports/1/state", "lines": ["4: ACTIVE"]}]}' \
    '{"link": "/sys/class/infiniband/hbl_0/device", "target": "/sys/devices/pci0000:19/0000:19:00.0"}'
  for variable in {HABANA,AMD}_VISIBLE_DEVICES=0; do
    run_container -e "$variable" -e ACCEL_RDMA=nearest -- sh -c 'echo $NCCL_IB_HCA'
    assert_output "=rxe0,rxe1"
  done
}

@test "list --topology and explain show it" {
  assert_equal "$(in_sandbox accel-ctk list --topology | grep '^NVIDIA 2' | xargs)" "NVIDIA 2 NODE PIX SYS SYS 0 0,2,4,6"
  assert_equal "$(in_sandbox accel-ctk list --topology --json | jq -c '[.devices[7] | .distances.mlx5_11, .cpus], [.adapters[].active]' | xargs)" \
    "[PIX,1,3,5,7] [true,true,true,false]"
  assert_contains "$(in_sandbox accel-ctk explain -e NVIDIA_VISIBLE_DEVICES=4 -e ACCEL_RDMA=nearest -e ACCEL_SHM_HUGE_PAGES=yes)" \
    "mlx5_10: ACCEL_RDMA=nearest" "/dev/shm in huge pages"
  make_bundle -e NVIDIA_VISIBLE_DEVICES=0 -e ACCEL_NUMA=near -- true
  assert_refused ACCEL_NUMA=near "is not local or none"
}

@test "one Ethernet adapter that is closest to a single GPU does not displace InfiniBand for the others" {
  start_sandbox --host h100-8-rdma
  write_in_sandbox /sys/class/infiniband/mlx5_0/ports/1/link_layer <<<Ethernet
  assert_adapters "rdma_cm uverbs1 =mlx5_0" 0 -e ACCEL_RDMA=nearest
  run_container -e NVIDIA_VISIBLE_DEVICES=all -e ACCEL_RDMA=nearest -- sh -c 'echo $NCCL_IB_HCA'
  assert_output "=mlx5_1,mlx5_10"
}
