#!/usr/bin/env bats
# Real Open MPI ranks, under Docker and under Slurm with Apptainer. The devices and the adapters are simulated.
# shellcheck disable=SC2016,SC2154 # The job's shell expands; bats sets output and stderr.

load docker-podman
load ../rig/engines/apptainer
load ../rig/engines/slurm
load ../rig/guide

IMAGE=/home/alice/mpi
# Ranks that cannot share memory then fail, where they would fall back to TCP.
ONLY_SHM=(OMPI_MCA_pml=ob1 "OMPI_MCA_btl=self,vader")

setup_file() { "$RIG_DIR/make-mpi-image" "$BATS_FILE_TMPDIR/mpi"; }
teardown() { stop_sandbox; }

start_cluster() {
  start_apptainer
  in_sandbox sh -c 'cp -a "$0" "$1" && chown -R alice: "$1"' "$BATS_FILE_TMPDIR/mpi" "$IMAGE"
  start_slurm "$@"
}

on_host() {
  if [[ $1 == docker\ * ]]; then
    in_docker_environment sh -c "$1" 2>&1 | sed '/^WARNING: IPv4 forwarding/d'
  else
    as_alice "${ONLY_SHM[@]}" sh -c "$1" 2>&1 | without_queue_lines
  fi
}

@test "the guide to several ranks works word for word" {
  start_docker_on gaudi2-8 --cgroup v1
  # Open MPI would refuse a second rank on a machine with one core.
  tar -C "$BATS_FILE_TMPDIR/mpi" -c . |
    docker import --change "ENV ${ONLY_SHM[*]} OMPI_MCA_rmaps_base_oversubscribe=1" - mpi
  start_cluster gaudi01 yes
  follow_guide multi-node on_host
}

@test "ranks keep shared memory and their adapters, with the host's /dev and with their own" {
  start_sandbox --cgroup v1 --host h100-8-rdma
  start_cluster nvidia01 no
  local flags step=(srun --mpi=pmix -n 2 --gres=gpu:2 accel-ctk exec -- apptainer exec)
  for flags in --no-home --contain "--contain --sharens"; do
    # shellcheck disable=SC2086
    run_as_alice "${ONLY_SHM[@]}" "${step[@]}" $flags "$IMAGE" sh -c 'ADAPTERS=$(echo /dev/infiniband/uverbs?) exec allreduce ADAPTERS'
    assert_output "rank "{0,1}" of 2: sum 3 ADAPTERS=$(echo /dev/infiniband/uverbs{0..3})"
    refute_contains "$stderr" /dev/shm
  done

  run_as_alice ACCEL_RDMA=none "${step[@]}" --containall "$IMAGE" test ! -e /dev/infiniband
  assert_success
  assert_contains "$stderr" "each rank has a /dev/shm of its own"
}
