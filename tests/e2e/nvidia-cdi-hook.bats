#!/usr/bin/env bats
# The verbs of nvidia-cdi-hook keep our rules, whatever the image holds.
# shellcheck disable=SC2016,SC2154 # The container's shell expands; bats sets stderr.

load vendor-helpers

LIB=/usr/lib/$(uname -m)-linux-gnu

setup_file() {
  start_sandbox --host mixed
  link_vendor_commands
}
teardown_file() { stop_sandbox; }
teardown() { remove_settings; }

# verb WORD...: prints the filter that adds that hook.
verb() { echo ".hooks.createContainer += [{path: \"/usr/bin/nvidia-cdi-hook\", args: (\"nvidia-cdi-hook $*\" | split(\" \"))}]"; }
run_bundle() { run --separate-stderr in_sandbox runc run --bundle "$BUNDLE" "$ID" </dev/null; }

new_image() {
  IMAGE=$BATS_TEST_TMPDIR/image
  make_image debian "$IMAGE"
}

with_libcuda() {
  make_bundle --jq ".root.path = \"$IMAGE\" | $(bind_mount "$LIB/libcuda.so.580.95.05" /opt/driver/libcuda.so.580.95.05)" \
    --jq "$(verb enable-cuda-compat --host-driver-version=580.95.05) | $(verb update-ldcache --folder /opt/driver --ldconfig-path /bin/false)" \
    -- sh -c 'probe load libcuda.so.1; ldconfig && probe load libcuda.so.1'
}

@test "update-ldcache makes the SONAME's link itself, and its entries survive ldconfig" {
  new_image
  with_libcuda
  run_bundle
  assert_versions "libcuda.so.1 580.95.05"{,}
}

@test "an image's newer CUDA driver wins, unless the settings forbid that" {
  new_image
  image_library "$IMAGE" /usr/local/cuda/compat/libcuda.so.590.1 590.1 -Wl,-soname,libcuda.so.1
  ln -s libcuda.so.590.1 "$IMAGE/usr/local/cuda/compat/libcuda.so.1"
  with_libcuda
  run_bundle
  assert_versions "libcuda.so.1 590.1"{,}
  write_settings <<<'nvidia.forward_compatibility = false'
  run_bundle
  assert_versions "libcuda.so.1 580.95.05"{,}
}

@test "no link or mode leaves the container, lands on a volume or replaces the image's file" {
  local outside=$BATS_TEST_TMPDIR/outside
  new_image
  mkdir -m 700 "$outside"
  ln -s "$outside" "$IMAGE/escape"
  echo mine >"$IMAGE/own"
  make_bundle --jq ".root.path = \"$IMAGE\" | .mounts += [{source: \"$outside\", destination: \"/volume\", type: \"bind\", options: [\"bind\"]}]" \
    --jq "$(verb create-symlinks --link x::/escape/a --link "x::/../../..$outside/b" --link x::/volume/c --link x::/own)" \
    --jq "$(verb chmod --mode 777 --path /volume --path /escape --path "/dev/../..$outside" --path /dev/../volume)" -- cat /own
  run_bundle
  assert_output mine
  assert_equal "$(stat -c %a "$outside")$(ls -A "$outside")" 700
}

@test "the image's own link is covered and stays, and a link to an earlier driver is replaced" {
  new_image
  image_library "$IMAGE" /opt/stubs/libcuda.so stub
  mkdir "$IMAGE/opt/driver"
  ln -s ../stubs/libcuda.so "$IMAGE/opt/driver/libcuda.so"
  touch "$IMAGE/opt/driver/libcuda.so.535.1"
  ln -s libcuda.so.535.1 "$IMAGE/opt/driver/libcuda.so.1"
  make_bundle --jq ".root.path = \"$IMAGE\" | $(bind_mount "$LIB/libcuda.so.580.95.05" /opt/driver/libcuda.so.580.95.05)" \
    --jq "$(verb create-symlinks --link libcuda.so.1::/opt/driver/libcuda.so --link libcuda.so.580.95.05::/opt/driver/libcuda.so.1)" \
    -- probe load /opt/driver/libcuda.so
  run_bundle
  assert_versions "/opt/driver/libcuda.so 580.95.05"
  assert_prints $'../stubs/libcuda.so\nlibcuda.so.580.95.05' readlink "$IMAGE"/opt/driver/libcuda.so{,.1}
}

@test "chmod changes a folder in the container's own /dev" {
  make_bundle --jq '.linux.devices += [{path: "/dev/dri/card9", type: "c", major: 1, minor: 3}]' \
    --jq "$(verb chmod --mode 711 --path /dev/dri)" -- stat -c %a /dev/dri
  run_bundle
  assert_output 711
}

@test "an unknown flag of a known verb stops the container" {
  make_bundle --jq "$(verb create-symlinks --force)" -- true
  run_bundle
  assert_failure
  assert_contains "$stderr" "unknown option --force"
}

@test "disable-device-node-modification changes the driver's parameter in the container" {
  install_show_driver
  make_bundle --jq "$SHOW_PROC_DRIVER | $(verb disable-device-node-modification)" -- grep ModifyDeviceFiles /proc/driver/nvidia/params
  run_bundle
  assert_output "ModifyDeviceFiles: 0"
}
