# accel-ctk shows what the runtime would find and do.

load helpers

setup_file() { start_sandbox --host mixed; }
teardown_file() { stop_sandbox; }
teardown() { stop_sandbox; }

@test "list shows every vendor's devices, to any user" {
  run --separate-stderr in_sandbox setpriv --reuid 1000 accel-ctk list --json
  assert_success
  run jq -r '.devices[] | "\(.vendor) \(.index) \(.pci_address) \(.nodes[0])"' <<<"$output"
  assert_output "gaudi 0 0000:19:00.0 /dev/accel/accel0" "gaudi 1 0000:1a:00.0 /dev/accel/accel1" \
    "nvidia 0 0000:18:00.0 /dev/nvidia1" "nvidia 1 0000:2a:00.0 /dev/nvidia0" \
    "amd 0 0000:43:00.0 /dev/dri/renderD129" "amd 1 0000:63:00.0 /dev/dri/renderD128"
  assert_contains "$(in_sandbox accel-ctk list | grep -e ^NVIDIA -e 0000:18:00.0)" H100 GPU- 580.95.05
}

@test "list on a host with no accelerator says so, and succeeds" {
  start_sandbox --host none
  assert_contains "$(in_sandbox accel-ctk list)" "No accelerators"
  assert_equal "$(in_sandbox accel-ctk list --json | jq -c .devices)" "[]"
}

@test "explain names, each with a reason, the nodes that the runtime then gives, and changes nothing" {
  make_bundle -e HABANA_VISIBLE_DEVICES=1 -e NVIDIA_VISIBLE_DEVICES=0 -e AMD_VISIBLE_DEVICES=0 -- true
  local plan
  plan=$(in_sandbox accel-ctk explain --json --bundle "$BUNDLE")
  cmp "$BUNDLE/config.json" "$BUNDLE.original"
  assert_equal "$(cd "$BUNDLE" && echo *)" "config.json rootfs"
  jq -e '[.. | objects | select(has("reason")).reason] | length > 20 and all(. != "")' <<<"$plan"

  runtime run --bundle "$BUNDLE" "$ID"
  expected=$(spec '[.linux.devices[].path] | sort')
  assert_prints "$expected" jq -c '[.nodes[].path] | sort' <<<"$plan"
}

@test "explain needs no bundle, and -e outranks a bundle's variable" {
  run in_sandbox accel-ctk explain -e HABANA_VISIBLE_DEVICES=1
  assert_success
  assert_contains "$output" /dev/accel/accel1 CAP_SYS_NICE /dev/shm get_mempolicy

  make_bundle -e HABANA_VISIBLE_DEVICES=1 -- true
  run in_sandbox accel-ctk explain --bundle "$BUNDLE" -e HABANA_VISIBLE_DEVICES=0
  assert_contains "$output" /dev/accel/accel0
  refute_contains "$output" /dev/accel/accel1
}

@test "explain refuses what the runtime would refuse" {
  run in_sandbox accel-ctk explain -e AMD_VISIBLE_DEVICES=5
  assert_failure
  assert_contains "$output" AMD_VISIBLE_DEVICES=5
  run in_sandbox accel-ctk explain --bundle /no/such/bundle
  assert_failure
  assert_contains "$output" /no/such/bundle
}
