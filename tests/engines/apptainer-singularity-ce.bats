#!/usr/bin/env bats
# Real SingularityCE, run by an ordinary user. Without a setuid starter this version runs only directories.
# shellcheck disable=SC2016,SC2154 # The container's shell expands; bats sets stderr.

load ../rig/helpers
load ../rig/engines/apptainer

IMAGE=/scratch/image

setup_file() {
  start_sandbox --host mixed
  start_singularity_ce
  build_apptainer_image "$IMAGE" --sandbox
}
teardown_file() { stop_sandbox; }

@test "accel-ctk exec gives a subset of each vendor and NVIDIA's driver" {
  run_as_alice HABANA_VISIBLE_DEVICES=1 NVIDIA_VISIBLE_DEVICES=0 AMD_VISIBLE_DEVICES=0 accel-ctk exec -- \
    singularity exec --contain "$IMAGE" sh -c "$PROBE_DEVICES"'; nvidia-smi; echo $HABANA_VISIBLE_MODULES'
  assert_output /dev/{accel/accel1,nvidia1,dri/renderD129,dri/renderD131}" ENXIO" "nvidia-smi 580.95.05" 4
  assert_equal "$stderr" ""
}

@test "accel-ctk exec works without --contain, and with --nv left in" {
  run_as_alice accel-ctk exec -- singularity exec --nv "$IMAGE" sh -c 'probe open /dev/nvidia0; probe load libcuda.so.1'
  assert_output "/dev/nvidia0 ENXIO" "libcuda.so.1 580.95.05 /.singularity.d/libs/libcuda.so.1"
  assert_equal "$stderr" ""
}

@test "shell syntax in a warning stays text, although this version ignores SINGULARITY_NO_EVAL" {
  local text='$(>/scratch/ran)`>/scratch/ran`'
  run_as_alice "NVIDIA_DRIVER_CAPABILITIES=$text" SINGULARITY_NO_EVAL=1 accel-ctk exec -- \
    singularity exec --bind /scratch "$IMAGE" sh -c 'printf "%s\n" "$ACCEL_WARNINGS"'
  assert_success
  assert_contains "$output" "unknown capability $text;"
  in_sandbox test ! -e /scratch/ran
}

@test "--nv --nvccli is served by the hook that singularity.conf names" {
  in_sandbox ln -s accel-container-hook /usr/local/bin/nvidia-container-cli
  in_sandbox sed -i '$a nvidia-container-cli path = /usr/local/bin/nvidia-container-cli' /etc/singularity/singularity.conf
  run_as_alice NVIDIA_VISIBLE_DEVICES=0 singularity exec --nv --nvccli --contain --writable "$IMAGE" \
    sh -c "$PROBE_DEVICES; probe load libcuda.so.1"
  assert_output /dev/{nvidia1,dri/renderD131}" ENXIO" "libcuda.so.1 580.95.05 /usr/.accel/lib/libcuda.so.1"
}
