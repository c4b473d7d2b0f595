#!/usr/bin/env bats
# Real Slurm and Apptainer, a SIF image and an ordinary user. Another job always holds the first device.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154 # The job's shell expands; bats sets output and stderr.

load ../rig/helpers
load ../rig/engines/apptainer
load ../rig/engines/podman
load ../rig/engines/slurm
load ../rig/guide

IMAGE=/scratch/image.sif

teardown() { stop_sandbox; }

# start_cluster HOST NODE yes|no [GRES_CONF_TEXT]
start_cluster() {
  start_sandbox --cgroup v1 --host "$1"
  start_apptainer
  serve_nv_with_hook
  build_apptainer_image "$IMAGE"
  # Without flags Slurm sets every vendor's variable, as on most clusters.
  start_slurm "$2" "$3" "${4:-$(sed 's/ *Flags=.*//' "$REPO_DIR/runtime-config/slurm/gres.conf")}"
  occupy_first_device
}

# Each of these takes the vendor's main nodes as a glob, the one that the job must get, and a command and its output.
list_usable() { echo "probe open $1 | sed -n 's/ ENXIO//p'"; }

check_constrained() {
  local script
  script="$(list_usable "$1"); $3"
  run_as_alice srun -N 1 -n 1 --gres=gpu:1 singularity exec --nv --bind /scratch "$IMAGE" sh -c "$script; ls $IMAGE"
  assert_output "$2" "$4" "$IMAGE"
  assert_equal "$stderr" ""
  for flag in --no-home --contain; do
    run_as_alice srun --gres=gpu:1 accel-ctk exec -- singularity exec "$flag" "$IMAGE" sh -c "$script"
    assert_output "$2" "$4"
    assert_equal "$stderr" ""
  done
  run_as_alice srun --gres=gpu:1 accel-ctk exec -- singularity exec --containall "$IMAGE" sh -c "echo $1"
  assert_output "$2"
  run_as_alice NVIDIA_VISIBLE_DEVICES=0 srun --gres=gpu:1 singularity exec --nv --contain "$IMAGE" sh -c "echo $1"
  assert_output "$2"

  run_as_alice srun accel-ctk exec -- singularity exec "$IMAGE" sh -c "$(list_usable "$1")"
  assert_output ""
  assert_contains "$stderr" "no accelerator of this host is yours" --gres
  run_as_alice {HABANA,NVIDIA,AMD}_VISIBLE_DEVICES=void "$5=5" srun --gres=gpu:1 accel-ctk exec -- true
  assert_failure
  assert_contains "$stderr" "$5=5" "your device cgroup denies it"
}

check_unconstrained() {
  local script
  script="$(list_usable "$1"); $3; echo \$CUDA_VISIBLE_DEVICES \$ROCR_VISIBLE_DEVICES"
  run_as_alice srun --gres=gpu:1 accel-ctk exec -- singularity exec --contain "$IMAGE" sh -c "$script"
  assert_output "$2" "$4" "0 0"
  assert_equal "$stderr" ""
  run_as_alice NVIDIA_VISIBLE_DEVICES=all srun --gres=gpu:1 singularity exec --nv --contain --pid "$IMAGE" sh -c "$script"
  assert_output "$2" "$4" "0 0"
  assert_equal "$stderr" ""

  # With the host's /dev, only Slurm's variables keep a job to its device, so they must stay as they are.
  run_as_alice srun -N 1 -n 1 --gres=gpu:1 singularity exec --nv --bind /scratch "$IMAGE" \
    sh -c "$3; echo \$CUDA_VISIBLE_DEVICES"
  assert_output "$4" 1
  run_as_alice srun --gres=gpu:1 accel-ctk exec -- singularity exec --cleanenv "$IMAGE" sh -c "$3; echo \$CUDA_VISIBLE_DEVICES"
  assert_output "$4" 1

  # Under --nv alone, these flags hide the job's variables from the hook.
  for flag in --containall --cleanenv; do
    run_as_alice srun --gres=gpu:1 singularity exec --nv "$flag" "$IMAGE" echo started
    assert_failure
    assert_contains "$stderr" "its SLURM_ variables did not reach us"
  done

  run_as_alice srun accel-ctk exec -- singularity exec --contain "$IMAGE" sh -c "$(list_usable "$1")"
  assert_output ""
  assert_contains "$stderr" "no accelerator of this host is yours" --gres
  run_as_alice "$5" srun --gres=gpu:1 accel-ctk exec -- true
  assert_failure
  assert_contains "$stderr" "$5" "Slurm has not granted it to this job"
}

GAUDI=('/dev/accel/accel[0-7]' /dev/accel/accel1 'echo $HABANA_VISIBLE_MODULES' 4)
NVIDIA=('/dev/nvidia[0-7]' /dev/nvidia1 nvidia-smi "nvidia-smi 580.95.05")
AMD=('/dev/dri/renderD*' /dev/dri/renderD129 'probe open /dev/kfd' "/dev/kfd ENXIO")

@test "Gaudi, constrained" {
  start_cluster gaudi2-8 gaudi01 yes
  check_constrained "${GAUDI[@]}" HABANA_VISIBLE_DEVICES
}

@test "NVIDIA, constrained" {
  start_cluster h100-8 nvidia01 yes
  check_constrained "${NVIDIA[@]}" NVIDIA_VISIBLE_DEVICES
  run_as_alice srun --gres=gpu:1 singularity exec --nv "$IMAGE" probe load libcuda.so.1
  assert_output "libcuda.so.1 580.95.05 /usr/.accel/lib/libcuda.so.1"
  run_as_alice srun --gres=gpu:1 singularity exec --nv --containall "$IMAGE" sh -c 'echo /dev/nvidia[0-7]'
  assert_output /dev/nvidia1
}

@test "AMD, constrained" {
  start_cluster mi210-8 amd01 yes
  check_constrained "${AMD[@]}" AMD_VISIBLE_DEVICES
}

@test "Gaudi, unconstrained" {
  start_cluster gaudi2-8 gaudi01 no
  check_unconstrained "${GAUDI[@]}" HABANA_VISIBLE_DEVICES=0
}

@test "NVIDIA, unconstrained" {
  start_cluster h100-8 nvidia01 no
  check_unconstrained "${NVIDIA[@]}" NVIDIA_VISIBLE_DEVICES=2
  # A user who passes Slurm's number on has kept the job to its device.
  run_as_alice srun --gres=gpu:1 sh -c 'singularity exec --nv -e --env CUDA_VISIBLE_DEVICES=$CUDA_VISIBLE_DEVICES "$0" "$@"' \
    "$IMAGE" sh -c 'echo $CUDA_VISIBLE_DEVICES'
  assert_output 1
}

@test "AMD, unconstrained" {
  start_cluster mi210-8 amd01 no
  check_unconstrained "${AMD[@]}" AMD_VISIBLE_DEVICES=3
}

# The other job holds nvidia6.
check_shuffled_files() {
  start_cluster h100-8 nvidia01 "$1" $'Name=gpu File=/dev/nvidia[6-7]\nName=gpu File=/dev/nvidia4,/dev/nvidia5,/dev/nvidia[0-3]'
  local contained=(accel-ctk exec -- singularity exec --contain "$IMAGE" sh -c 'echo /dev/nvidia[0-7] $CUDA_VISIBLE_DEVICES')
  run_as_alice srun --gres=gpu:2 "${contained[@]}"
  assert_output "/dev/nvidia4 /dev/nvidia7 0,1"

  run_as_alice srun -n 2 --gpus-per-task=1 "${contained[@]}"
  assert_success
  assert_equal "$(sort <<<"$output")" $'/dev/nvidia4 0\n/dev/nvidia7 0'

  run_as_alice NVIDIA_VISIBLE_DEVICES=all srun -n 2 --gpus-per-task=1 singularity exec --nv --contain --sharens "$IMAGE" echo started
  assert_failure
  assert_contains "$stderr" "only the first task's devices"

  # A batch script has the job's devices, and each of its steps its own.
  write_in_sandbox /scratch/job <<<$'#!/bin/sh\n"$@"\nsrun --exact -n 1 --gres=gpu:1 "$@"'
  run_as_alice sbatch --wait --gres=gpu:2 --output=/scratch/job.out --error=/scratch/job.err /scratch/job "${contained[@]}"
  assert_success
  run in_sandbox cat /scratch/job.out
  assert_output "/dev/nvidia4 /dev/nvidia7 0,1" "/dev/nvidia7 0"
}

@test "files out of order, devices per task and a batch job, constrained" { check_shuffled_files yes; }

@test "files out of order, devices per task and a batch job, unconstrained" { check_shuffled_files no; }

# start_podman_cluster yes|no: sets PODMAN_JOB to a job with one GPU that runs a rootless container through our runtime.
start_podman_cluster() {
  start_sandbox --cgroup v1 --host h100-8
  set_up_podman
  ROOTLESS=1 podman_import debian
  start_slurm nvidia01 "$1"
  occupy_first_device
  PODMAN_JOB=(srun --gres=gpu:1 podman --runtime /usr/local/bin/accel-container-runtime run --rm)
}

@test "rootless Podman's all is the job's GPU, constrained" {
  start_podman_cluster yes
  ROOTLESS=1 run --separate-stderr as_podman_user "${PODMAN_JOB[@]}" -e NVIDIA_VISIBLE_DEVICES=all debian sh -c 'echo /dev/nvidia[0-7]'
  assert_output /dev/nvidia1
}

@test "rootless Podman gets the job's GPU or does not start, unconstrained" {
  start_podman_cluster no
  local look=(debian sh -c 'echo /dev/nvidia[0-7] $CUDA_VISIBLE_DEVICES')
  ROOTLESS=1 run --separate-stderr as_podman_user "${PODMAN_JOB[@]}" -e NVIDIA_VISIBLE_DEVICES=all -e 'SLURM*' -e CUDA_VISIBLE_DEVICES "${look[@]}"
  assert_output "/dev/nvidia1 0"
  ROOTLESS=1 run --separate-stderr as_podman_user "${PODMAN_JOB[@]}" -e NVIDIA_VISIBLE_DEVICES=2 -e 'SLURM*' "${look[@]}"
  assert_failure
  assert_contains "$stderr" "Slurm has not granted it to this job"
  # Whether the runtime inherits the job's variables depends on Podman's version.
  ROOTLESS=1 run --separate-stderr as_podman_user "${PODMAN_JOB[@]}" -e NVIDIA_VISIBLE_DEVICES=all "${look[@]}"
  if ((status == 0)); then assert_output /dev/nvidia1; else assert_contains "$stderr" "--env 'SLURM*'"; fi
}

@test "Slurm accepts the lines of list --gres, and explain shows the job's view" {
  start_sandbox --cgroup v1 --host h100-8-rdma
  start_apptainer
  local type=nvidia_h100_80gb_hbm3
  gres=$(in_sandbox env SLURMD_NODENAME=node1 accel-ctk list --gres)
  assert_contains "$gres" "Gres=gpu:$type:8" "NodeName=node1 Name=gpu Type=$type File=/dev/nvidia"{"3 Cores=0-1","4 Cores=2-3"}" Flags=nvidia_gpu_env"
  SLURM_GRES=gpu:$type:8 SLURM_CPUS='Sockets=2 CoresPerSocket=2 ThreadsPerCore=2' start_slurm node1 yes "$gres"
  assert_contains "$(in_sandbox scontrol show node node1)" "Gres=gpu:$type:8(S:0-1)"
  occupy_first_device
  run_as_alice srun --gres=gpu:1 accel-ctk explain --full
  assert_contains "$output" "In Slurm job"
  local explained
  explained=$(grep -o '/dev/nvidia[0-9]' <<<"$output")
  run_as_alice srun --gres=gpu:1 sh -c 'for node in /dev/nvidia[0-9]; do cat "$node" 2>&1 | grep -q "not permitted" || echo "$node"; done'
  assert_output "$explained"
}

@test "Slurm hands out the Gaudi cards of list --gres" {
  start_sandbox --cgroup v1 --host gaudi2-8
  start_apptainer
  start_slurm node1 yes "$(in_sandbox env SLURMD_NODENAME=node1 accel-ctk list --gres)"
  run_as_alice srun --gres=gpu:2 accel-ctk explain --json
  assert_equal "$(jq -r '[.. | strings | select(test("^/dev/accel/accel[0-9]$"))] | unique | length' <<<"$output")" 2
}

@test "the guide for an HPC cluster works word for word" {
  start_sandbox --cgroup v1 --host gaudi2-8
  start_apptainer
  build_apptainer_image /home/alice/image.sif
  start_slurm node1 yes "$(in_sandbox env SLURMD_NODENAME=node1 accel-ctk list --gres)"
  on_node() {
    if [[ $1 == sudo\ * ]]; then in_sandbox sh -c "${1#sudo }"; else as_alice sh -c "$1" 2>&1 | without_queue_lines; fi
  }
  follow_guide hpc on_node
}
