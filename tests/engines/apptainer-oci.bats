#!/usr/bin/env bats
# `singularity oci` with the hook in the bundle. Both engines call it after the root has changed, with no PATH:
# Apptainer at createRuntime alone, and SingularityCE at prestart alone.
# shellcheck disable=SC2016,SC2154 # jq and the container's shell expand; bats sets stderr.

load ../rig/helpers
load ../rig/engines/apptainer

teardown() { stop_sandbox; }

# `oci run` loses the status of a container that ends at once, so this polls for what the container wrote.
has_finished() { in_sandbox test -e /scratch/out/finished; }

# create_container SCRIPT VAR=VALUE...: a bundle from a SIF image, with the hooks of runtime-config/apptainer.
create_container() {
  build_apptainer_image /scratch/image.sif
  in_sandbox ln -s /usr/local/bin/accel-container-hook /usr/bin
  in_sandbox mkdir /scratch/out
  in_sandbox singularity oci mount /scratch/image.sif /var/lib/bundle
  local spec
  spec=$(in_sandbox cat /var/lib/bundle/config.json)
  jq --slurpfile ready "$REPO_DIR/runtime-config/apptainer/oci-hooks.json" --arg script "$1" '. + $ready[0] |
    .process.terminal = false | .process.env += $ARGS.positional |
    .process.args = ["/bin/sh", "-c", "{ \($script); } >/mnt/log 2>&1; touch /mnt/finished"] |
    .linux.resources.devices = [{allow: false, access: "rwm"}] |
    .mounts += [{source: "/scratch/out", destination: "/mnt", type: "none", options: ["bind"]}]' \
    --args "${@:2}" <<<"$spec" | write_in_sandbox /var/lib/bundle/config.json
  status=0
  in_sandbox env HOME=/root singularity oci create --bundle /var/lib/bundle one \
    </dev/null >"$BATS_TEST_TMPDIR/create.log" 2>&1 3>&- || status=$?
  output=$(<"$BATS_TEST_TMPDIR/create.log")
}

check_all_vendors() {
  create_container "$PROBE_DEVICES; probe mknod 261:0; probe load libcuda.so.1; nvidia-smi; probe shm 100" \
    HABANA_VISIBLE_DEVICES=1 NVIDIA_VISIBLE_DEVICES=0 AMD_VISIBLE_DEVICES=0
  assert_success
  in_sandbox env HOME=/root singularity oci start one
  wait_until 60 has_finished
  run in_sandbox cat /scratch/out/log
  assert_output /dev/{accel/accel1,nvidia1,dri/renderD129,dri/renderD131}" ENXIO" "261:0 EPERM" \
    "libcuda.so.1 580.95.05 /usr/.accel/lib/libcuda.so.1" "nvidia-smi 580.95.05" "wrote 100 MiB"
}

@test "Apptainer: devices of all three vendors, the driver and a large /dev/shm" {
  start_sandbox --host mixed
  start_apptainer
  check_all_vendors
}

@test "SingularityCE: the same" {
  start_sandbox --host mixed
  start_singularity_ce
  check_all_vendors
}

@test "Apptainer: a request that cannot be met says why, and nothing runs" {
  start_sandbox --host mixed
  start_apptainer
  create_container true HABANA_VISIBLE_DEVICES=9
  assert_failure
  assert_contains "$output" "this host has no Gaudi device 9"
  run ! has_finished
}
