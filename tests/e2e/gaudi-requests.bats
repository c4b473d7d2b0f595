# Gaudi's three variables. Cards 0 to 7 of this host are modules 5, 4, 7, 6, 2, 3, 0 and 1.
# shellcheck disable=SC2016,SC2154 # The container's shell expands; bats sets stderr.

load vendor-helpers

setup_file() { start_sandbox --host gaudi2-8; }
teardown_file() { stop_sandbox; }
teardown() { remove_settings; }

assert_cards() { assert_nodes 'accel[0-9]' "$@"; }

# assert_modules VALUE OPTION...: the variable is set once, to that.
assert_modules() {
  run_container "${@:2}" -- env
  assert_success
  assert_equal "$(grep ^HABANA_VISIBLE_MODULES= <<<"$output")" "HABANA_VISIBLE_MODULES=$1"
  assert_equal "$(spec '.process.env | map(select(startswith("HABANA_VISIBLE_MODULES="))) | length')" 1
}

@test "modules and PCI addresses are requests, and narrow an image's all" {
  assert_cards "accel/accel6 accel/accel7" -e HABANA_VISIBLE_MODULES=0,1
  assert_cards "accel/accel0 accel/accel1" -e HABANA_VISIBLE_DEVICES=all -e HABANA_VISIBLE_MODULES=4,5
  assert_cards "accel/accel4" -e HABANA_VISIBLE_DEVICES=all -e HABANA_VISIBLE_MODULES=all \
    -e HABANA_VISIBLE_PCI_BUS_IDS=0000:B3:00.0
}

@test "a module list may narrow the devices but not contradict them, and modules outrank addresses" {
  run_container -e HABANA_VISIBLE_DEVICES=0,1 -e HABANA_VISIBLE_MODULES=4 -- sh -c 'echo $HABANA_VISIBLE_MODULES'
  assert_output 4
  make_bundle -e HABANA_VISIBLE_DEVICES=2 -e HABANA_VISIBLE_MODULES=0 -- true
  assert_refused "HABANA_VISIBLE_MODULES=0 names a module that the container does not get"
  assert_cards accel/accel6 -e HABANA_VISIBLE_MODULES=0 -e HABANA_VISIBLE_PCI_BUS_IDS=0000:b3:00.0
}

@test "an absent module is an error that lists the host's" {
  make_bundle -e HABANA_VISIBLE_MODULES=4,8 -- true
  assert_refused HABANA_VISIBLE_MODULES=4,8 "no Gaudi module 8" 5,4,7,6,2,3,0,1
}

@test "a variable whose name only starts like ours asks for nothing" {
  assert_cards "" -e HABANA_VISIBLE_DEVICES_OLD=all -e HABANA_VISIBLE_MODULES2=0
}

@test "a subset gets its modules in ascending order, and all cards get no list" {
  assert_modules 2,4,5 -e HABANA_VISIBLE_DEVICES=0,1,4
  run_container -e HABANA_VISIBLE_DEVICES=all -- env
  assert_success
  refute_contains "$output" HABANA_VISIBLE_MODULES
}

@test "a user's order of modules is kept, in a form that the frameworks parse" {
  assert_modules 5,2,4 -e HABANA_VISIBLE_MODULES=5,2,4
  assert_modules 5,4 -e HABANA_VISIBLE_DEVICES=0,1 -e HABANA_VISIBLE_MODULES=0 -e HABANA_VISIBLE_MODULES=5,4
  assert_modules 7,6 -e HABANA_VISIBLE_MODULES='"7, 6"'
  assert_modules 5,6,7,0,1 -e HABANA_VISIBLE_MODULES='5 - 7,00-1'
  assert_modules 0,1,2,3,4,5,6,7 -e HABANA_VISIBLE_MODULES=all
}

@test "a card that is resetting after the last job is granted" {
  echo "In reset after device release" | write_in_sandbox /sys/class/accel/accel3/device/status
  assert_cards accel/accel3 -e HABANA_VISIBLE_DEVICES=3
}

@test "a deny rule for a card's numbers does not keep its allow rule out" {
  run_container -e HABANA_VISIBLE_DEVICES=3 \
    --jq '.linux.resources.devices += [{allow: false, type: "c", major: 261, minor: 3, access: "rwm"}]' \
    -- probe open /dev/accel/accel3
  assert_output "/dev/accel/accel3 ENXIO"
  assert_equal "$(spec '[.linux.devices[].fileMode] | unique')" "[438]"
}

@test "settings withhold the cards' own nodes, or the verbs nodes" {
  write_settings <<<$'[gaudi]\ndevice_nodes = false'
  assert_nodes . infiniband/uverbs8 -e HABANA_VISIBLE_DEVICES=4
  write_settings <<<$'[gaudi]\nuverbs = false'
  assert_nodes . "accel/accel4 accel/accel_controlD4" -e HABANA_VISIBLE_DEVICES=4
}

@test "where variables need privilege, a container that asks for nothing still starts" {
  write_settings <<<$'[gaudi]\nunprivileged_variables = false'
  assert_cards ""
  assert_no_warning
  assert_cards "" -e HABANA_VISIBLE_MODULES=0
  assert_contains "$stderr" "HABANA_VISIBLE_MODULES is ignored" gaudi.unprivileged_variables
  assert_cards accel/accel6 -e HABANA_VISIBLE_MODULES=0 --jq '.process.capabilities.bounding += ["CAP_SYS_ADMIN"]'
}

@test "cards without ports get no macAddrInfo.json" {
  run_container -e HABANA_VISIBLE_DEVICES=all -- test ! -e /etc/habanalabs
  assert_success
}
