# A real one-node Slurm cluster in a sandbox. Load ../rig/helpers and apptainer.bash first.
# tests/engines/install-hpc installs it.

slurm_is_idle() { [[ $(in_sandbox sinfo -h -o %t 2>/dev/null) == idle ]]; }

start_munge() {
  # With 127.0.0.1 as the only address, Slurm's getaddrinfo fails.
  in_sandbox ip address add 127.0.0.2/8 dev lo
  in_sandbox mkdir -p /run/munge /var/lib/munge
  in_sandbox mungekey --create --keyfile /var/lib/munge/key
  start_daemon munged munged --foreground --key-file /var/lib/munge/key
  wait_until 60 in_sandbox test -S /run/munge/munge.socket.2 || fail "$(<"$SANDBOX/munged.log")"
}

# In place of start_apptainer: today's Slurm, a setuid Apptainer and the user alice.
use_current_hpc() {
  in_sandbox "$RIG_DIR/engines/use-current-hpc" "$CACHE_DIR/current-hpc" && add_alice
}

# start_slurm NODE yes|no [GRES_CONF_TEXT]: with the files of runtime-config/slurm, whose gres.conf knows NODE as
# gaudi01, nvidia01 or amd01. The second argument is ConstrainDevices. Slurm 22.05 needs systemd on cgroup v2.
# SLURM_CPUS and SLURM_GRES describe the node, and SLURM_CGROUP is the version of its cgroups.
start_slurm() {
  local node=$1 ready=$REPO_DIR/runtime-config/slurm
  write_in_sandbox /etc/slurm/slurm.conf <<CONF
ClusterName=rig
SlurmctldHost=rig(127.0.0.1)
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
StateSaveLocation=/var/lib/slurmctld
SlurmdSpoolDir=/var/lib/slurmd
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0
MessageTimeout=60
ProctrackType=proctrack/cgroup
TaskPlugin=task/cgroup
GresTypes=gpu
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
NodeName=$node NodeHostname=rig NodeAddr=127.0.0.1 ${SLURM_CPUS:-CPUs=8} Gres=${SLURM_GRES:-gpu:8}
PartitionName=all Nodes=$node Default=YES
CONF
  sed "s/^ConstrainDevices=yes/ConstrainDevices=$2/; \$a CgroupPlugin=cgroup/${SLURM_CGROUP:-v1}" "$ready/cgroup.conf" |
    write_in_sandbox /etc/slurm/cgroup.conf
  write_in_sandbox /etc/slurm/gres.conf <<<"${3:-$(<"$ready/gres.conf")}"

  in_sandbox test -S /run/munge/munge.socket.2 || start_munge || return
  in_sandbox mkdir -p /var/lib/{slurmctld,slurmd}
  start_daemon slurmctld slurmctld -D
  start_daemon slurmd slurmd -D -N "$node"
  wait_until 120 slurm_is_idle || fail "$(cat "$SANDBOX"/slurm{ctl,}d.log)"
}

# So that start_slurm can start a new cluster in the same sandbox.
stop_slurm() {
  in_sandbox scontrol shutdown
  # shellcheck disable=SC2016
  wait_until 120 in_sandbox sh -c '! grep -qsxE "slurm(ctl)?d" /proc/[0-9]*/comm' || fail "Slurm did not stop" || return
  in_sandbox rm -rf /var/lib/{slurmctld,slurmd}
}

# Starts a job of root's that keeps the first device of gres.conf until the sandbox ends.
occupy_first_device() {
  start_daemon other-job srun --chdir=/ --gres=gpu:1 sh -c 'touch /run/other-job && exec sleep infinity'
  wait_until 120 in_sandbox test -e /run/other-job || fail "$(<"$SANDBOX/other-job.log")"
}
