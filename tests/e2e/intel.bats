# Intel's GPUs, under i915 and xe.
# shellcheck disable=SC2016,SC2154

load sharing

teardown() { stop_sandbox; }

add_integrated_gpu() { in_sandbox "$RIG_DIR/simulate-host" --add "$REPO_DIR/tests/hosts/parts/intel-integrated.json"; }

@test "a GPU brings its two nodes and their links, for any user, and no other opens" {
  start_sandbox --host arc-2
  run_container -e ACCEL_VISIBLE_DEVICES=2 --user 1000 -- sh -c 'cd /dev/dri; echo * by-path/*; probe open by-path/*'
  assert_output "by-path card0 renderD128 by-path/pci-0000:07:00.0-card by-path/pci-0000:07:00.0-render" \
    by-path/pci-0000:07:00.0-{card,render}" ENXIO"
  assert_no_warning
  run_container -e ACCEL_VISIBLE_DEVICES=intel.com/gpu=0000:03:00.0 -- probe mknod 226:128 226:129 226:130
  assert_output "226:128 EPERM" "226:129 ENXIO" "226:130 EPERM"
  assert_nodes dri "" -e INTEL_VISIBLE_DEVICES=1
}

@test "free:N and --gpus take the cards, and never the integrated GPU" {
  start_sandbox --host arc-2
  link_gpus_hook
  assert_nodes renderD "dri/renderD128 dri/renderD129" -e NVIDIA_VISIBLE_DEVICES=all "${GPUS_FLAG[@]}"
  assert_nodes renderD dri/renderD129 -e NVIDIA_VISIBLE_DEVICES=0 "${GPUS_FLAG[@]}"
  start_container -e ACCEL_VISIBLE_DEVICES=free:2
  holds 1,2
  make_bundle -e ACCEL_VISIBLE_DEVICES=free:1 -- true
  assert_refused "0: an integrated GPU"
  stop_sandbox
  start_sandbox --host none
  add_integrated_gpu
  link_gpus_hook
  make_bundle -e NVIDIA_VISIBLE_DEVICES=all "${GPUS_FLAG[@]}" -- true
  assert_refused "no accelerator"
}

@test "list, explain, doctor, CDI and a snapshot cover it" {
  start_sandbox --host arc-2
  local listed
  listed=$(in_sandbox accel-ctk list --json)
  assert_prints "intel 0 0000:00:02.0 intel 1 0000:03:00.0 intel 2 0000:07:00.0" jq -r '[.devices[] | .vendor, .index, .pci_address] | join(" ")' <<<"$listed"
  assert_contains "$(in_sandbox accel-ctk explain -e ACCEL_VISIBLE_DEVICES=1)" /dev/dri/renderD129
  assert_contains "$(in_sandbox accel-ctk doctor)" "Intel: 3 devices"
  in_sandbox accel-ctk cdi generate
  run_plain --jq "$(by_cdi intel 0000-03-00-0-0x56a0)" --user 1000 -- probe open /dev/dri/by-path/pci-0000:03:00.0-render
  assert_output "/dev/dri/by-path/pci-0000:03:00.0-render ENXIO"
  in_sandbox accel-ctk snapshot >"$BATS_TEST_TMPDIR/snapshot.json"
  stop_sandbox
  start_sandbox --host "$BATS_TEST_TMPDIR/snapshot.json"
  assert_prints "$listed" in_sandbox accel-ctk list --json
}

@test "the kind is left to Intel's own CDI file" {
  start_sandbox --host arc-2
  write_in_sandbox /etc/cdi/intel.com-gpu.yaml <<<$'cdiVersion: 0.5.0\nkind: intel.com/gpu\ndevices: [{name: card0, containerEdits: {deviceNodes: [{path: /dev/dri/card0}]}}]'
  assert_contains "$(in_sandbox accel-ctk cdi generate --defer)" "Skipped intel.com/gpu"
  assert_absent /run/cdi/accel-intel.json
}

@test "an integrated GPU changes nothing for doctor, --gpus or a vendor's variable" {
  start_sandbox --host mi210-8
  link_gpus_hook
  complaints() { in_sandbox accel-ctk doctor --json | jq -c '[.. | objects | select(.severity? and .severity != "ok" and .severity != "note")]' || true; }
  local before
  before=$(complaints)
  add_integrated_gpu
  in_sandbox chmod 600 /dev/dri/renderD140
  assert_equal "$(complaints)" "$before"
  assert_nodes 'renderD1(35|40)' dri/renderD135 -e AMD_VISIBLE_DEVICES=all
  assert_nodes 'renderD1(35|40)' dri/renderD135 -e NVIDIA_VISIBLE_DEVICES=all "${GPUS_FLAG[@]}"
}

@test "our links do not hide a GPU that was passed with --device, and a pod keeps the nodes of its own plugin" {
  start_sandbox --host mixed
  add_integrated_gpu
  local passed='{type: "c", major: 226, minor: 140} as $node | .linux.devices += [$node + {path: "/dev/dri/renderD140"}]
    | .linux.resources.devices += [$node + {allow: true, access: "rwm"}]'
  run_container -e NVIDIA_VISIBLE_DEVICES=0 -e NVIDIA_DRIVER_CAPABILITIES=all --jq "$passed" -- sh -c 'cd /dev/dri/by-path; probe open *-render'
  assert_output pci-0000:{00:02,18:00}".0-render ENXIO"
  assert_nodes renderD dri/renderD140 --jq "$passed" --jq '.annotations = ({"container-type": "container",
    "sandbox-namespace": "lab", "sandbox-name": "media", "container-name": "job"} | with_entries(.key |= "io.kubernetes.cri." + .))'
}

@test "--gpus device=N counts as list does, so two numbers never mean one card" {
  start_sandbox --host arc-2
  link_gpus_hook
  make_dockers_bundle "$(gpus_request '"Count": 0, "DeviceIDs": ["1"]')" -e NVIDIA_VISIBLE_DEVICES=1 "${GPUS_FLAG[@]}"
  assert_gets_nodes renderD129
  make_dockers_bundle "$(gpus_request '"Count": 0, "DeviceIDs": ["0"]')" -e NVIDIA_VISIBLE_DEVICES=0 "${GPUS_FLAG[@]}"
  assert_refused "no Intel device 0" "it has 1,2"
}

@test "ps shows who has a GPU, and accel-ctk exec binds one" {
  start_sandbox --host arc-2
  start_container -e ACCEL_VISIBLE_DEVICES=free:1
  assert_contains "$(in_sandbox accel-ctk ps)" "$ID" "Intel 1"
  capture in_sandbox env ACCEL_VISIBLE_DEVICES=free:1 APPTAINER_CONTAIN=1 accel-ctk exec -- printenv APPTAINER_BIND
  assert_contains "$printed" /dev/dri/renderD128
  refute_contains "$printed" renderD129
}
