# Today's Slurm on cgroup v2, which needs systemd and a machine without cgroup v1. The accelerators are simulated.
# shellcheck disable=SC2016,SC2154

load ../rig/helpers
load ../rig/engines/apptainer
load ../rig/engines/slurm

# The rig's Slurm and Apptainer functions then work on the virtual machine.
in_sandbox() { "$RIG_DIR/vm" run "$SANDBOX" "$@"; }
write_in_sandbox() { cat >"$SANDBOX/text" && in_sandbox install -D -m 644 "$SANDBOX/text" "$1"; }
start_daemon() { in_sandbox systemd-run --quiet -p Delegate=yes -p "StandardOutput=append:$SANDBOX/$1.log" "${@:2}"; }

setup_file() {
  export SANDBOX=$BATS_FILE_TMPDIR/vm SLURM_CGROUP=v2
  "$RIG_DIR/sandbox" --host h100-8 -- true # Compiles the host's stand-ins.
  make_image debian "$SANDBOX/image"
  "$RIG_DIR/vm" start "$SANDBOX" 3>&-
  in_sandbox cp "$BUILD_DIR"/bin/accel-{ctk,container-hook,container-runtime} /usr/local/bin
  in_sandbox env ACCEL_BUILD_DIR="$BUILD_DIR" "$RIG_DIR/vm-simulate-host" h100-8
  use_current_hpc
  in_sandbox cp -a "$SANDBOX/image" /scratch/image
}

teardown_file() { "$RIG_DIR/vm" stop "$SANDBOX"; }

CONTAINED=(accel-ctk exec -- apptainer exec --contain /scratch/image sh -c 'echo /dev/nvidia[0-7] $CUDA_VISIBLE_DEVICES')

@test "each task gets its own GPU with and without the cgroup, and a job that has lost its variables is known by it" {
  start_slurm nvidia01 yes
  run_as_alice srun --gres=gpu:1 sh -c 'cat /proc/self/cgroup; /scratch/image/usr/bin/probe open /dev/nvidia[01]'
  assert_contains "$output" 0::/system.slice/ /step_0/ "/dev/nvidia0 ENXIO" "/dev/nvidia1 EPERM"
  run_as_alice srun -n 2 --gpus-per-task=1 "${CONTAINED[@]}"
  assert_equal "$(sort <<<"$output")" $'/dev/nvidia0 0\n/dev/nvidia1 0'
  run_as_alice srun --gres=gpu:8 env -i /usr/local/bin/accel-ctk exec -- /bin/true
  assert_success

  stop_slurm
  start_slurm nvidia01 no
  run_as_alice srun -n 2 --gpus-per-task=1 "${CONTAINED[@]}"
  assert_equal "$(sort <<<"$output")" $'/dev/nvidia0 0\n/dev/nvidia1 0'
  run_as_alice srun --gres=gpu:1 env -i /usr/local/bin/accel-ctk exec -- /bin/true
  assert_failure
  assert_contains "$stderr" "its SLURM_ variables did not reach us"
}
