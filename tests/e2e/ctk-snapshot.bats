#!/usr/bin/env bats
# accel-ctk snapshot: a host's snapshot replays as that host, and gives away none of its ids.
# shellcheck disable=SC2016 # Quoted scripts are for the sandbox's shell.

load ../rig/helpers

teardown() { stop_sandbox; }

UUID='[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}'
MAC='([0-9a-f]{2}:){5}[0-9a-f]{2}'

# All that the toolkit makes of the sandbox's host, refusals included. A snapshot leaves out gaudinet.json's
# content on purpose.
observe() {
  in_sandbox bash -c 'accel-ctk list --topology --json
    for vendor in HABANA NVIDIA AMD; do
      accel-ctk explain --json -e "${vendor}_VISIBLE_DEVICES=all" -e "${vendor}_DRIVER_CAPABILITIES=all" \
        -e NVIDIA_MOFED=enabled
    done
    accel-ctk explain --json -e NVIDIA_VISIBLE_DEVICES=0:1
    true' 2>&1 | sed -E 's/"content": ".*NIC_NET_CONFIG.*/"content": "{}\\n",/'
}

# Numbers the ids in their order of appearance, so that two texts are equal only if ids map one to one.
number_ids() {
  python3 -c 'import re, sys
seen = {}
number = lambda match: "ID%d" % seen.setdefault(match[0], len(seen))
print(re.sub(sys.argv[1], number, sys.stdin.read()))' "$UUID|$MAC|0x[0-9A-F]{12,16}"
}

# assert_replays [ID_COUNT]: the running sandbox's host shows at least that many ids, and its snapshot none.
assert_replays() {
  local snapshot=$BATS_TEST_TMPDIR/snapshot.json original ids
  original=$(observe)
  in_sandbox accel-ctk snapshot --output "$snapshot"
  ids=$({
    grep -oE "$UUID" <<<"$original" || true
    in_sandbox sh -c 'cat /sys/bus/pci/devices/*/net/*/address 2>/dev/null' || true
    in_sandbox sh -c 'cat /sys/devices/virtual/kfd/kfd/topology/nodes/*/properties 2>/dev/null' |
      sed -nE 's/^(unique|hive)_id ([1-9].*)/\2/p'
  } | sort -u)
  (($(grep -c . <<<"$ids") >= ${1:-0})) || fail "too few ids: $ids"
  if [[ -n $ids ]]; then
    run grep -iFf <(echo "$ids") "$snapshot"
    assert_equal "$status: $output" "1: "
  fi

  stop_sandbox
  start_sandbox --host "$snapshot"
  diff -u <(number_ids <<<"$original") <(observe | number_ids)
}

replays() {
  start_sandbox --host "$1"
  assert_replays "${2-}"
}

@test "Gaudi with scale-out ports replays" { replays gaudi2-8-ports 24; }
@test "switches and adapters replay" { replays h100-8-rdma 8; }
@test "WSL2 replays" { replays wsl2; }
@test "a Jetson replays" { replays jetson-orin; }
@test "Gaudi under the old driver replays" { replays gaudi2-layout-a; }
@test "Gaudi under the vendor's accel class replays" { replays gaudi2-layout-b; }
@test "Gaudi beside another vendor's NPU replays" { replays gaudi2-12-npu; }
@test "NVIDIA with MIG replays" { replays h100-mig 12; }
@test "NVIDIA after half an upgrade replays" { replays h100-mismatch 1; }
@test "NVIDIA without nodes replays" { replays h100-missing-nodes 1; }
@test "AMD replays" { replays mi210-8 9; }
@test "AMD partitions replay" { replays mi300x-cpx 2; }
@test "AMD on an old kernel replays" { replays amd-old-kernel; }
@test "three vendors replay" { replays mixed 2; }
@test "hardware without drivers replays" { replays no-drivers; }
@test "a host without hardware replays" { replays none; }

@test "a driver container replays, with the settings that lead to it" {
  start_sandbox --host h100-driver-root
  write_settings <<'END'
[nvidia]
driver_root = "/run/nvidia/driver"
device_root = "/run/nvidia/driver"
END
  in_sandbox ln -sf /usr/bin/nvidia-debugdump /run/nvidia/driver/usr/bin/nvidia-smi
  assert_contains "$(observe)" /run/nvidia/driver/usr/lib/x86_64-linux-gnu/libcuda.so
  assert_replays 2
}

@test "settings in drop-ins replay" {
  start_sandbox --host h100-8
  in_sandbox accel-ctk config set nvidia.display_nodes no
  refute_prints /dev/dri/ in_sandbox accel-ctk explain --json -e NVIDIA_VISIBLE_DEVICES=all -e NVIDIA_DRIVER_CAPABILITIES=all
  assert_replays 8
}

@test "libraries that only the linker cache leads to replay" {
  start_sandbox --host h100-8
  in_sandbox bash -ec 'mkdir -p /opt/driver-580/lib; ln -s driver-580 /opt/driver
    cd /usr/lib/x86_64-linux-gnu; mv libcuda* libnv* lib*_nvidia.so* /opt/driver/lib
    echo /opt/driver/lib >/etc/ld.so.conf.d/driver.conf; ldconfig -X'
  assert_contains "$(observe)" /opt/driver-580/lib/libcuda.so
  assert_replays 8
}

@test "the host's name, serial numbers, comments and the site's network are left out" {
  start_sandbox --host mixed
  in_sandbox bash -ec 'echo secret-host >/proc/sys/kernel/hostname
    sed -i s/builder@host/root@secret-host.example/ /proc/driver/nvidia/version
    for file in /proc/driver/nvidia/gpus/*/information; do echo "Serial: secret-serial" >>"$file"; done'
  write_settings <<<$'# for secret-host\n[nvidia]\nmps_directory = "/run/#mps" # secret-person'
  write_in_sandbox /etc/habanalabs/gaudinet.json <<<'{"NIC_IP": "secret-address"}'
  run in_sandbox accel-ctk snapshot
  assert_success
  assert_contains "$output" '/run/#mps' gaudinet.json 'NVRM version'
  refute_contains "$output" secret
}

@test "a file gets what standard output gets, and a bad path is named" {
  start_sandbox --host gaudi2-8
  in_sandbox accel-ctk snapshot -o /run/host.json
  saved=$(in_sandbox cat /run/host.json)
  assert_prints "$saved" in_sandbox accel-ctk snapshot
  assert_prints "$saved" in_sandbox accel-ctk snapshot -o /dev/stdout
  run in_sandbox accel-ctk snapshot -o /no/such/host.json
  assert_failure
  assert_contains "$output" /no/such/host.json "No such file"
}
