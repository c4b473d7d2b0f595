#!/usr/bin/env bats
# `accel-ctk exec` before real Apptainer, run by an ordinary user on a simulated host with all three vendors.
# shellcheck disable=SC2016,SC2154 # The container's shell expands; bats sets stderr.

load ../rig/helpers
load ../rig/engines/apptainer

IMAGE=/scratch/image.sif
ONLY_GAUDI=(NVIDIA_VISIBLE_DEVICES=void AMD_VISIBLE_DEVICES=void)
ONLY_NVIDIA=(HABANA_VISIBLE_DEVICES=void AMD_VISIBLE_DEVICES=void)
ONLY_AMD=(HABANA_VISIBLE_DEVICES=void NVIDIA_VISIBLE_DEVICES=void)
EVERY_DEVICE=(/dev/accel/accel{0,1}" ENXIO" /dev/nvidia{0,1}" ENXIO" /dev/dri/renderD{128..131}" ENXIO")

setup_file() {
  start_sandbox --host mixed
  start_apptainer
  build_apptainer_image "$IMAGE"
  in_sandbox cp /etc/apptainer/apptainer.conf /scratch/apptainer.conf
}
teardown_file() { stop_sandbox; }
teardown() { in_sandbox cp /scratch/apptainer.conf /etc/apptainer/apptainer.conf; }

@test "with nothing set, every device opens and NVIDIA's driver loads, with and without --contain, in silence" {
  for flag in --no-home --contain --containall --compat -ec; do
    run_as_alice accel-ctk exec -- singularity exec "$flag" "$IMAGE" sh -c "$PROBE_DEVICES
      probe open /dev/kfd /dev/nvidiactl; probe load libcuda.so.1; nvidia-smi"
    assert_output "${EVERY_DEVICE[@]}" "/dev/kfd ENXIO" "/dev/nvidiactl ENXIO" \
      "libcuda.so.1 580.95.05 /.singularity.d/libs/libcuda.so.1" "nvidia-smi 580.95.05"
    assert_equal "$stderr" ""
  done
}

@test "with --contain, a Gaudi subset is all there is, and its modules are named" {
  run_as_alice "${ONLY_GAUDI[@]}" HABANA_VISIBLE_DEVICES=1 accel-ctk exec -- apptainer exec --contain "$IMAGE" \
    sh -c 'probe open /dev/accel/* /dev/infiniband/uverbs*; echo "modules $HABANA_VISIBLE_MODULES"'
  assert_output /dev/accel/{accel1,accel_controlD1}" ENXIO" "/dev/infiniband/uverbs3 ENXIO" "modules 4"
  assert_equal "$stderr" ""
}

@test "with --contain, an NVIDIA subset is all there is" {
  run_as_alice "${ONLY_NVIDIA[@]}" NVIDIA_VISIBLE_DEVICES=0 accel-ctk exec -- apptainer exec -c "$IMAGE" \
    sh -c "$PROBE_DEVICES"
  assert_output "/dev/nvidia1 ENXIO" "/dev/dri/renderD131 ENXIO"
  assert_equal "$stderr" ""
}

@test "with APPTAINER_CONTAIN and a script between, an AMD subset is all there is" {
  run_as_alice "${ONLY_AMD[@]}" AMD_VISIBLE_DEVICES=0 APPTAINER_CONTAIN=1 accel-ctk exec -- \
    sh -c 'exec apptainer exec "$0" sh -c "$1"' "$IMAGE" "$PROBE_DEVICES; probe open /dev/kfd"
  assert_output "/dev/dri/renderD129 ENXIO" "/dev/kfd ENXIO"
  assert_equal "$stderr" ""
}

@test "a site's minimal /dev needs no --contain" {
  in_sandbox sed -i 's/^mount dev = yes/mount dev = minimal/' /etc/apptainer/apptainer.conf
  run_as_alice "${ONLY_AMD[@]}" AMD_VISIBLE_DEVICES=1 accel-ctk exec -- singularity exec "$IMAGE" sh -c "$PROBE_DEVICES"
  assert_output "/dev/dri/renderD128 ENXIO"
  assert_equal "$stderr" ""
}

@test "a subset without --contain hides nothing, and the user is told" {
  local warning="the container shares the host's /dev, so it can also open /dev/accel/accel0; add --contain"
  run_as_alice HABANA_VISIBLE_DEVICES=1 accel-ctk exec -- apptainer exec "$IMAGE" \
    sh -c "$PROBE_DEVICES"'; echo "$ACCEL_WARNINGS"'
  assert_output "${EVERY_DEVICE[@]}" "$warning"
  assert_equal "$stderr" "accel-ctk: warning: $warning"
}

@test "the -c of the container's command is not the engine's, whatever the image is called" {
  build_apptainer_image /scratch/plain --sandbox
  run_as_alice accel-ctk exec -- apptainer exec /scratch/plain sh -c "$PROBE_DEVICES"
  assert_output "${EVERY_DEVICE[@]}"
}

@test "Gaudi's and AMD's libraries and tools come on request" {
  run_as_alice HABANA_DRIVER_CAPABILITIES=all AMD_DRIVER_CAPABILITIES=all accel-ctk exec -- \
    apptainer exec "$IMAGE" sh -ec 'hl-smi; rocminfo; test -f "$GC_KERNEL_PATH"'
  assert_success
  assert_contains "$output" "hl-smi 1.21.0" "rocminfo 1."
  assert_contains "$stderr" "the host's gaudi libraries will outrank" "the host's amd libraries will outrank"
}

@test "--nv and --rocm may stay, as flags, variables or the site's default" {
  local check=(sh -c "$PROBE_DEVICES; nvidia-smi") expected=(/dev/{nvidia1,dri/renderD131}" ENXIO" "nvidia-smi 580.95.05")
  run_as_alice "${ONLY_NVIDIA[@]}" NVIDIA_VISIBLE_DEVICES=0 accel-ctk exec -- \
    apptainer exec --nv --rocm -c "$IMAGE" "${check[@]}"
  assert_output "${expected[@]}"
  in_sandbox sed -i 's/^\(always use .*\) = no/\1 = yes/' /etc/apptainer/apptainer.conf
  run_as_alice "${ONLY_NVIDIA[@]}" NVIDIA_VISIBLE_DEVICES=0 APPTAINER_NV=1 accel-ctk exec -- \
    apptainer exec -c "$IMAGE" "${check[@]}"
  assert_output "${expected[@]}"
  assert_equal "$stderr" ""
}

@test "--rocm still brings the host's ROCm" {
  run_as_alice accel-ctk exec -- apptainer exec --rocm "$IMAGE" probe load libamdhip64.so.6
  assert_success
  assert_contains "$stderr" "--rocm puts the host's AMD libraries before"
}

@test "a --writable directory gets the driver, and keeps no trace of it" {
  build_apptainer_image /scratch/writable --sandbox
  run_as_alice accel-ctk exec -- apptainer exec --writable /scratch/writable nvidia-smi
  assert_output "nvidia-smi 580.95.05"
  assert_contains "$stderr" "with --writable, the driver's sockets and configuration files are left out"
  assert_prints_nothing in_sandbox find /scratch/writable -iname '*nvidia*'
}

@test "the user's binds, libraries and variables are kept in either spelling, and win" {
  as_alice sh -c 'mkdir -p /scratch/own && echo mine | tee /scratch/own/libcuda.so.1 >/scratch/own/file'
  for prefix in APPTAINER SINGULARITY; do
    run_as_alice HABANA_VISIBLE_DEVICES=1 "${prefix}_BIND=/scratch/own:/a,/scratch/own/file:/usr/bin/nvidia-smi" \
      "${prefix}_BINDPATH=/scratch/own:/b" "${prefix}_CONTAINLIBS=/scratch/own/libcuda.so.1" \
      "${prefix}ENV_HABANA_VISIBLE_MODULES=7" "${prefix}ENV_OTHER=kept" accel-ctk exec -- \
      apptainer exec --contain --bind /scratch/own:/c "$IMAGE" sh -c 'cat /[abc]/file /usr/bin/nvidia-smi \
        /.singularity.d/libs/libcuda.so.1; echo $HABANA_VISIBLE_MODULES $OTHER; probe open /dev/accel/accel1'
    assert_output mine mine mine mine mine "7 kept" "/dev/accel/accel1 ENXIO"
    assert_equal "$stderr" ""
  done
}

@test "--env wins without a complaint, and accel-ctk exec twice is as good as once" {
  run_as_alice HABANA_VISIBLE_DEVICES=1 accel-ctk exec -- accel-ctk exec -- \
    apptainer exec -c --env HABANA_VISIBLE_MODULES=7 "$IMAGE" sh -c 'echo $HABANA_VISIBLE_MODULES; nvidia-smi'
  assert_output 7 "nvidia-smi 580.95.05"
  assert_equal "$stderr" ""
}

@test "shell syntax in a warning stays text" {
  local text='$(>/scratch/ran)`>/scratch/ran`\$(>/scratch/ran)'\\
  for flag in --no-home --no-eval --compat; do
    run_as_alice "NVIDIA_DRIVER_CAPABILITIES=$text" accel-ctk exec -- \
      apptainer exec "$flag" --bind /scratch "$IMAGE" sh -c 'printf "%s\n" "$ACCEL_WARNINGS"'
    assert_contains "$stderr" "unknown capability $text;"
    # Apptainer's own shell loses a backslash before a dollar sign.
    assert_equal "accel-ctk: warning: ${output//\\/}" "${stderr//\\/}"
  done
  in_sandbox test ! -e /scratch/ran
}

@test "a request that cannot be met starts nothing" {
  run_as_alice 'AMD_VISIBLE_DEVICES=$(touch /scratch/ran)' accel-ctk exec -- apptainer exec "$IMAGE" echo started
  assert_failure
  assert_equal "$output" ""
  assert_contains "$stderr" 'AMD_VISIBLE_DEVICES=$(touch /scratch/ran): this host has no AMD device'
  in_sandbox test ! -e /scratch/ran
}

@test "a user outside the nodes' group is told which node to look at" {
  run --separate-stderr in_sandbox setpriv --reuid alice --regid alice --clear-groups \
    env HABANA_VISIBLE_DEVICES=0 accel-ctk exec -- true
  assert_failure
  assert_contains "$stderr" "you may not open it; join the group that owns /dev/accel/accel0"
}

@test "the container's input and exit status are the caller's" {
  run --separate-stderr as_alice accel-ctk exec -- apptainer exec "$IMAGE" sh -c 'cat; exit 7' <<<hello
  assert_equal "$status $output" "7 hello"
}

@test "an instance keeps its devices, and holds them until it stops" {
  holders_are() { in_sandbox accel-ctk ps --json | jq -e ".containers | length == $1" >/dev/null; }
  run_as_alice "${ONLY_GAUDI[@]}" HABANA_VISIBLE_DEVICES=free:1 accel-ctk exec -- apptainer instance start -c "$IMAGE" one 3>&-
  assert_success
  run_as_alice apptainer exec instance://one sh -c "$PROBE_DEVICES"
  assert_output "/dev/accel/accel0 ENXIO"
  holders_are 1
  as_alice apptainer --silent instance stop one
  wait_until 60 holders_are 0
}

# Apptainer 1.5 is not on conda-forge. For --device it turns each mount into such a bind, and runs no hook.
@test "the mounts of our CDI file, as plain binds, make the libraries load" {
  in_sandbox accel-ctk cdi generate --output-dir /scratch/cdi
  binds=$(in_sandbox sh -c 'cat /scratch/cdi/*nvidia*' | jq -r '[.containerEdits.mounts[] |
    "\(.hostPath):\(.containerPath)\(if .options | index("ro") then ":ro" else "" end)"] | join(",")')
  run_as_alice apptainer exec --bind "$binds" "$IMAGE" probe load libcuda.so.1 libnvidia-ml.so.1
  assert_output "libcuda.so.1 580.95.05 /.singularity.d/libs/libcuda.so.1" \
    "libnvidia-ml.so.1 580.95.05 /.singularity.d/libs/libnvidia-ml.so.1"
  assert_equal "$stderr" ""
}
