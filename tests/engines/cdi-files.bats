# `accel-ctk cdi generate`, and what keeps its files current. Each test has a simulated host of its own.
# shellcheck disable=SC2016,SC2154

load docker-podman

teardown() { stop_sandbox; }

generate() { run --separate-stderr in_sandbox accel-ctk cdi generate "$@"; }
names_in() { in_sandbox jq -r '[.devices[].name] | join(" ")' "$1"; }

@test "each vendor gets one readable file under its own kind, and nothing else is touched" {
  start_sandbox --host mixed
  write_in_sandbox /etc/cdi/other.json <<<'{}'
  in_sandbox sh -c 'umask 077 && accel-ctk cdi generate --output-dir /etc/cdi && accel-ctk cdi generate'
  run in_sandbox sh -c 'ls -A /etc/cdi; stat -c %a /run/cdi /run/cdi/*; jq -r ".kind + \" \" + .cdiVersion" /run/cdi/*'
  assert_output accel-{amd,gaudi,nvidia}.json other.json 755 644 644 644 {amd.com/gpu,intel.com/gaudi,nvidia.com/gpu}" 0.5.0"
}

@test "a file is replaced whole, so a reader keeps the one that it opened" {
  start_sandbox --host mixed
  generate
  run in_sandbox sh -c 'exec 5</run/cdi/accel-gaudi.json; rm /dev/accel/accel0; accel-ctk cdi generate >/dev/null 2>&1
    jq ".devices | length" - /run/cdi/accel-gaudi.json <&5'
  assert_output 7 4
}

@test "on every kind of host, Podman takes the file and gives what the variable gives" {
  local host kind variable name expected
  while read -r host kind variable name; do
    echo "$host"
    start_sandbox --host "$host" </dev/null
    if [[ $host == *driver-root ]]; then
      printf '[nvidia]\ndriver_root = "%s"\ndevice_root = "%s"\n' /run/nvidia/driver{,} | write_settings
    fi
    set_up_podman </dev/null
    podman_import debian </dev/null
    generate </dev/null
    assert_success
    for name in "$name" all; do
      expected=$(podman run --rm --runtime /usr/local/bin/accel-container-runtime -e "${variable}_VISIBLE_DEVICES=$name" \
        debian sh -c "probe open \$($LIST_DEVICES); ldconfig -p | md5sum" </dev/null)
      assert_contains "$expected" ENXIO
      podman_run --device "$kind=$name" debian sh -c "probe open \$($LIST_DEVICES); ldconfig -p | md5sum" </dev/null
      assert_output "$expected"
    done
    stop_sandbox
  done <<'HOSTS'
gaudi2-layout-a intel.com/gaudi HABANA 2
gaudi2-12-npu intel.com/gaudi HABANA 12
h100-mig nvidia.com/gpu NVIDIA 0:1
h100-driver-root nvidia.com/gpu NVIDIA 1
h100-missing-nodes nvidia.com/gpu NVIDIA 1
mi300x-cpx amd.com/gpu AMD 62
HOSTS
}

@test "a GPU that is cut into slices is named only by them" {
  start_sandbox --host h100-mig
  generate
  local names
  names=" $(names_in /run/cdi/accel-nvidia.json) "
  assert_contains "$names" " 0:0 " " 0:2 " " 1:0 " " MIG-" " 2 " " all "
  refute_contains "$names" " 0 "
}

@test "a vendor's file goes when its driver breaks, and the others stay current" {
  start_sandbox --host mixed
  generate
  in_sandbox sh -c 'rm /usr/lib/*/libcuda.so.* /usr/lib/*/libnvidia-* /usr/lib/*/libGLX_nvidia* /dev/accel/accel0 /dev/kfd'
  generate
  assert_failure
  assert_contains "$stderr" /dev/kfd
  assert_equal "$(in_sandbox ls -A /run/cdi)" accel-gaudi.json
  assert_equal "$(names_in /run/cdi/accel-gaudi.json)" "1 accel1 0000-1a-00-0-0x1020 all"
}

@test "a host without accelerators gets no file, and a folder that cannot be written is named" {
  start_sandbox --host none
  generate
  assert_output "No accelerators found."
  stop_sandbox
  start_sandbox --host mi210-8
  generate --output-dir /etc/passwd/cdi
  assert_failure
  assert_contains "$stderr" "cannot create /etc/passwd/cdi: Not a directory"
}

@test "a read-only folder is no obstacle while it holds nothing to remove" {
  start_sandbox --host none
  in_sandbox sh -c 'mkdir -p /etc/cdi && mount --bind -o ro /etc/cdi /etc/cdi'
  generate --output-dir /etc/cdi
  assert_success
  assert_output "No accelerators found."
}

@test "a file that loses its MIG names, because NVML fails, comes with a warning" {
  start_sandbox --host h100-mig
  in_sandbox sh -c 'for library in /usr/lib/*/libnvidia-ml.so.*.*; do echo broken >"$library"; done'
  generate
  assert_contains "$stderr" "lacks the names of MIG slices"
}

@test "a kind that another file in the same directory defines is left to that file" {
  start_sandbox --host mixed
  generate
  write_in_sandbox /run/cdi/nvidia.yaml <<<'kind: nvidia.com/gpu'
  generate
  assert_contains "$output" "Skipped nvidia.com/gpu, which /var/run/cdi/nvidia.yaml defines"
  assert_equal "$(in_sandbox ls /run/cdi | xargs)" "accel-amd.json accel-gaudi.json nvidia.yaml"
}

@test "systemd accepts the unit, and its command writes the files" {
  start_sandbox --host gaudi2-8
  install_programs
  run in_sandbox systemd-analyze verify --man=no "$READY/cdi/accel-cdi-refresh.service"
  assert_output ""
  in_sandbox env -i /bin/sh -c "$(sed -n 's/^ExecStart=//p' "$READY/cdi/accel-cdi-refresh.service")"
  assert_equal "$(in_sandbox ls /run/cdi)" accel-gaudi.json
}

# would_refresh ACTION SYSFS_PATH: prints 1 or 0. `udevadm test` runs nothing.
would_refresh() {
  in_sandbox udevadm test --action "$1" "$2" >"$BATS_TEST_TMPDIR/udev" 2>&1 || cat "$BATS_TEST_TMPDIR/udev"
  grep "90-accel-cdi.rules:.*[Ii]nvalid" "$BATS_TEST_TMPDIR/udev" || true
  grep -c "^run: .*restart accel-cdi-refresh.service" "$BATS_TEST_TMPDIR/udev" || true
}

@test "udev would start the unit when an accelerator comes or goes, and not for other devices" {
  start_sandbox --host mixed
  in_sandbox rm -rf /etc/udev/rules.d /lib/udev/rules.d
  write_in_sandbox /etc/udev/rules.d/90-accel-cdi.rules <"$READY/cdi/90-accel-cdi.rules"
  for action in add remove; do
    for device in class/accel/accel0 class/drm/renderD128 module/nvidia; do
      assert_equal "$device $(would_refresh $action /sys/$device)" "$device 1"
    done
    assert_equal "$(would_refresh $action /sys/class/drm/card0)" 0
  done
  assert_equal "$(would_refresh bind /sys/bus/pci/devices/0000:18:00.0)" 1
  assert_equal "$(would_refresh change /sys/class/accel/accel0)" 0
}
