#!/usr/bin/env bats
# The Slurm of Debian's unstable suite, a setuid Apptainer and an ordinary user. The devices are simulated.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154 # The job's shell expands; bats sets output and stderr.

load ../rig/helpers
load ../rig/engines/apptainer
load ../rig/engines/slurm

IMAGE=/scratch/image
CONTAINED=(accel-ctk exec -- apptainer exec --contain "$IMAGE")
TWO_TYPES=$'Name = gpu Type=a Files=/dev/nvidia[4-7]\nInclude more.conf'

teardown() { stop_sandbox; }

start_host() {
  start_sandbox --cgroup v1 --host "$1"
  use_current_hpc
  build_apptainer_image "$IMAGE" --sandbox
}

# Slurm's own cgroup is the judge: without it, a job must get the files that it could open with it.
# check_against_cgroup GRES_CONF_TEXT FILES [SRUN_OPTION...]
check_against_cgroup() {
  start_host h100-8
  write_in_sandbox /etc/slurm/more.conf <<<'Name=gpu Type=b File=/dev/nvidia[0-3]'
  # AutoDetect=nvidia reads these.
  in_sandbox sh -c 'for gpu in /sys/bus/pci/drivers/nvidia/0*; do echo 0-1 >$gpu/local_cpulist; done'
  start_slurm node1 yes "$1"
  run_as_alice srun "${@:3}" apptainer exec "$IMAGE" sh -c 'echo $(probe open /dev/nvidia[0-7] | sed -n "s/ ENXIO//p")'
  assert_output "$2"
  stop_slurm
  start_slurm node1 no "$1"
  run_as_alice srun "${@:3}" "${CONTAINED[@]}" sh -c 'echo /dev/nvidia[0-7]'
  assert_output "$2"
}

@test "types count in the order of slurm.conf" {
  SLURM_GRES=gpu:b:4,gpu:a:4 check_against_cgroup "$TWO_TYPES" "/dev/nvidia4 /dev/nvidia5" --gres=gpu:a:2
}

@test "AutoDetect=nvidia sorts the files" {
  check_against_cgroup $'AutoDetect=nvidia\nName=gpu File=/dev/nvidia[4-7]\nName=gpu File=/dev/nvidia[0-3]' /dev/nvidia0 --gres=gpu:1
}

@test "with the lines of list --gres, a job chooses a vendor and gets only that one's device" {
  start_host mixed
  gres=$(in_sandbox env SLURMD_NODENAME=node1 accel-ctk list --gres | sed 's/ Cores=[^ ]*//')
  SLURM_GRES=$(grep -oP ' Gres=\K\S+' <<<"$gres") start_slurm node1 no "$gres"
  run_as_alice srun --gres=gpu:gaudi2:1 "${CONTAINED[@]}" sh -c "$PROBE_DEVICES"
  assert_output "/dev/accel/accel0 ENXIO"
  local job=(srun --gres=gpu:nvidia_h100_80gb_hbm3:1)
  run_as_alice "${job[@]}" "${CONTAINED[@]}" sh -c 'echo /dev/nvidia[0-9] $CUDA_VISIBLE_DEVICES'
  assert_output "/dev/nvidia0 0"
  # Slurm's number counts the Gaudi cards too. /dev/nvidia0 is NVIDIA's device 1.
  run_as_alice "${job[@]}" sh -c 'echo $CUDA_VISIBLE_DEVICES; accel-ctk exec -- apptainer exec -e "$0" sh -c "$1"' \
    "$IMAGE" 'echo $CUDA_VISIBLE_DEVICES'
  assert_output 2 1
}

check_tasks_and_bundles() {
  start_host gaudi2-8
  start_slurm gaudi01 "$1"
  occupy_first_device
  run_as_alice srun -n 2 --gpus-per-task=1 "${CONTAINED[@]}" sh -c 'echo $SLURM_LOCALID /dev/accel/accel? $HLS_MODULE_ID $CUDA_VISIBLE_DEVICES'
  assert_success
  assert_equal "$(sort <<<"$output")" $'0 /dev/accel/accel1 4\n1 /dev/accel/accel2 7'

  # In the host's user namespace, ranks can still copy from each other's memory.
  run_as_alice srun -n 2 --gres=gpu:2 "${CONTAINED[@]}" sh -c 'touch /dev/shm/rank$SLURM_LOCALID; env | grep OMPI_MCA_btl || true'
  assert_output ""
  in_sandbox test -e /dev/shm/rank0 -a -e /dev/shm/rank1

  run_as_alice srun -n 2 --gpus-per-task=1 accel-ctk exec -- apptainer exec --contain --sharens "$IMAGE" echo started
  assert_failure
  assert_contains "$stderr" "only the first task's devices"

  write_in_sandbox /etc/slurm/oci.conf <"$REPO_DIR/runtime-config/slurm/oci.conf"
  in_sandbox sh -c 'chmod 666 /dev/accel/*; install -d -o alice /run/user/4242'
  as_alice sh -ec 'mkdir /scratch/bundle; cd /scratch/bundle; cp -a "$0" rootfs; /usr/sbin/runc spec --rootless
    sed -i "s/\"TERM=xterm\"/\"HABANA_VISIBLE_DEVICES=all\"/" config.json' "$IMAGE"
  run_as_alice srun --gres=gpu:2 --container /scratch/bundle /bin/sh -c 'echo /dev/accel/accel? $HABANA_VISIBLE_MODULES'
  assert_output "/dev/accel/accel1 /dev/accel/accel2 4,7"
}

@test "a card for each task, and srun --container, constrained" { check_tasks_and_bundles yes; }

@test "a card for each task, and srun --container, unconstrained" { check_tasks_and_bundles no; }

@test "configure leaves a setuid site's --nv working, and doctor finds one that was broken" {
  start_host h100-8
  run in_sandbox accel-ctk configure apptainer
  assert_failure
  assert_contains "$output" starter-suid "accel-ctk exec"
  run_as_alice apptainer exec --nv "$IMAGE" probe load libcuda.so.1
  assert_success
  run in_sandbox accel-ctk doctor
  assert_contains "$output" 'apptainer: is setuid, so start it with'

  in_sandbox sh -c 'chmod u-s "$0" && accel-ctk configure apptainer && chmod u+s "$0"' /usr/lib/x86_64-linux-gnu/apptainer/bin/starter-suid
  run_as_alice apptainer exec --nv "$IMAGE" true
  assert_failure
  run in_sandbox accel-ctk doctor
  assert_failure
  assert_contains "$output" "refuses every user's --nv" "configure apptainer --remove"
  in_sandbox accel-ctk configure apptainer --remove
  run_as_alice apptainer exec --nv "$IMAGE" true
  assert_success
}
