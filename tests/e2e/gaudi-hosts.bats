# The driver's layouts, and hosts that mislead a careless reader of /dev.

# bats file_tags=cgroups

load vendor-helpers

teardown() { stop_sandbox; }

@test "the old driver's /dev/hlN, with and without module ids" {
  start_sandbox --host gaudi2-layout-a
  assert_nodes . "hl2 hl_controlD2 infiniband/uverbs4" -e HABANA_VISIBLE_MODULES=7
  run_container -e HABANA_VISIBLE_DEVICES=2 -- probe mknod 508:{4,5,6}
  assert_output "508:4 ENXIO" "508:5 ENXIO" "508:6 EPERM"

  in_sandbox sh -c 'rm /sys/class/habanalabs/hl?/module_id'
  run_container -e HABANA_VISIBLE_DEVICES=2 -- sh -c 'probe open /dev/hl2; env | grep -c ^HABANA_VISIBLE_MODULES= || true'
  assert_output "/dev/hl2 ENXIO" 0
  make_bundle -e HABANA_VISIBLE_MODULES=7 -- true
  assert_refused "no module ids" HABANA_VISIBLE_DEVICES
}

@test "an AMD NPU, which has a device_type too, is no Gaudi and lends no card its model" {
  start_sandbox --host gaudi2-layout-a
  change_host '{"file": "/sys/class/accel/accel0/device/device_type", "lines": ["0"]}' \
    '{"node": "/dev/accel/accel0", "major": 261, "minor": 0}'
  assert_nodes 'accel|hl[0-9]' "$(echo hl{0..3})" -e HABANA_VISIBLE_DEVICES=all
  assert_equal "$(in_sandbox accel-ctk list --json | jq -c '[.devices[].model] | unique')" '["GAUDI2"]'
}

@test "a card whose model cannot be read is still granted" {
  start_sandbox --host gaudi2-8
  in_sandbox rm /sys/class/accel/accel3/device/device_type
  assert_nodes 'accel[0-9]' accel/accel3 -e HABANA_VISIBLE_DEVICES=3
  assert_no_warning
}

@test "the vendor's own accel class, where a card has no link to its PCI device" {
  start_sandbox --host gaudi2-layout-b
  assert_nodes . "accel/accel1 accel/accel_controlD1 infiniband/uverbs3" -e HABANA_VISIBLE_PCI_BUS_IDS=0000:1a:00.0
  run_container -e HABANA_VISIBLE_DEVICES=1 -- probe mknod 508:{1,2,3}
  assert_output "508:1 EPERM" "508:2 ENXIO" "508:3 ENXIO"
}

@test "two-digit indices are whole numbers, and another vendor's NPU is no Gaudi" {
  start_sandbox --host gaudi2-12-npu
  assert_nodes 'accel[0-9]' accel/accel1 -e HABANA_VISIBLE_DEVICES=1
  assert_nodes 'accel[0-9]' "accel/accel10 accel/accel12" -e HABANA_VISIBLE_DEVICES=10,12
  assert_nodes 'accel[0-9]' "$(echo accel/accel{1..12})" -e HABANA_VISIBLE_DEVICES=all
  run_container -e HABANA_VISIBLE_DEVICES=all -- probe mknod 261:0
  assert_output "261:0 EPERM"
  make_bundle -e HABANA_VISIBLE_DEVICES=0 -- true
  assert_refused "no Gaudi device 0" "it has 1,2,"
}
