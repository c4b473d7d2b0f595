# Real Apptainer and SingularityCE in a sandbox with a simulated host. Load ../rig/helpers first.
# tests/engines/install-hpc installs them.

# She is in the groups that own the simulated nodes.
add_alice() {
  in_sandbox bash -euc '
    mkdir -p /scratch /home/alice
    sed -i /^alice/d /etc/passwd /etc/group
    echo alice:x:4242:4242::/home/alice:/bin/bash >>/etc/passwd
    echo alice:x:4242: >>/etc/group
    find /dev -type c ! -gid 0 -printf "alice%G:x:%G:alice\n" | sort -u >>/etc/group
    chown 4242:4242 /scratch /home/alice'
}

# Gives the sandbox its own copy of a conda package's configuration, at /etc/NAME, and the user alice.
use_engine_package() {
  local prefix=$CACHE_DIR/conda/$1 name=$2
  [[ -x $prefix/bin/$name ]] || fail "$1 is not installed; run tests/engines/install-hpc" || return
  in_sandbox bash -eus "$prefix" "$name" <<'SCRIPT'
prefix=$1 name=$2
rm -rf "/etc/$name"
cp -r "$prefix/etc/$name" /etc
mount --bind "/etc/$name" "$prefix/etc/$name"
sed -i 's/^systemd cgroups = yes/systemd cgroups = no/' "/etc/$name/$name.conf"
mkdir -p "/var/lib/$name/mnt/session"
mount --bind "/var/lib/$name" "$prefix/var/$name"
SCRIPT
  add_alice
}

# start_apptainer: puts `apptainer` and `singularity` on the sandbox's PATH, set by /etc/apptainer/apptainer.conf.
start_apptainer() {
  local bin=$CACHE_DIR/conda/apptainer/bin
  use_engine_package apptainer apptainer || return
  in_sandbox ln -sft /usr/local/bin "$bin"/{apptainer,singularity,squashfuse_ll,fuse-overlayfs}
  # A simulated host has no udev to give its /dev/fuse the usual mode, and users mount SIF images through it.
  [[ $(in_sandbox stat -c %d /dev) != "$(stat -c %d /dev)" ]] || fail "Apptainer needs a sandbox with --host" || return
  in_sandbox chmod 666 /dev/fuse
}

# start_singularity_ce: makes `singularity` SingularityCE, set by /etc/singularity/singularity.conf.
start_singularity_ce() {
  use_engine_package singularityce singularity || return
  in_sandbox ln -sft /usr/local/bin "$CACHE_DIR/conda/singularityce/bin/singularity"
}

# build_apptainer_image PATH [BUILD_OPTION...]: a SIF file, or with --sandbox a directory, that alice owns.
build_apptainer_image() {
  local tree
  tree=$(mktemp -d "${BATS_TEST_TMPDIR:-$BATS_FILE_TMPDIR}/image-XXXXXX")
  make_image debian "$tree"
  in_sandbox env APPTAINER_DISABLE_CACHE=1 SINGULARITY_DISABLE_CACHE=1 singularity --silent build "${@:2}" "$1" "$tree"
  in_sandbox chown -R alice: "$1"
}

# as_alice [VAR=VALUE]... CMD...: as an ordinary user who has just logged in.
as_alice() {
  in_sandbox setpriv --reuid alice --regid alice --init-groups env --ignore-environment --chdir=/home/alice \
    HOME=/home/alice USER=alice PATH=/usr/local/bin:/usr/bin:/bin "$@"
}

# Has --nv served by our hook, with the lines of runtime-config/apptainer.
serve_nv_with_hook() {
  local others
  others=$(in_sandbox grep -v '^use nvidia-container-cli' /etc/apptainer/apptainer.conf)
  cat "$REPO_DIR/runtime-config/apptainer/apptainer.conf" - <<<"$others" | write_in_sandbox /etc/apptainer/apptainer.conf
  in_sandbox mkdir -p /etc/apptainer/accel
  in_sandbox ln -sf /usr/local/bin/accel-container-hook /etc/apptainer/accel/nvidia-container-cli
}

# srun prints these when the job before it is still completing.
without_queue_lines() { sed -E '/^srun: job [0-9]+ (queued and waiting for|has been allocated) resources$/d'; }

# run_as_alice [VAR=VALUE]... CMD...: sets status, output, and stderr without the engine's and Slurm's progress lines.
run_as_alice() {
  run --separate-stderr as_alice "$@" </dev/null
  stderr=$(sed '/^INFO:/d' <<<"$stderr" | without_queue_lines)
}

# For `sh -c` in a container: those accelerators' main nodes that are there, with the probe's verdict on each.
# shellcheck disable=SC2034
PROBE_DEVICES='probe open /dev/accel/accel[0-9] /dev/nvidia[0-9] /dev/dri/renderD* | grep -v ENOENT || true'
