#!/usr/bin/env bats
# The hook under the name nvidia-container-cli: called by real Apptainer, by real ctr, and with enroot's command line.
# shellcheck disable=SC2016,SC2154 # The container's shell expands; bats sets stderr.

load ../rig/helpers
load ../rig/engines/apptainer

IMAGE=/scratch/image.sif
CUDA="libcuda.so.1 580.95.05 /usr/.accel/lib/libcuda.so.1"

setup_file() {
  start_sandbox --host h100-8
  start_apptainer
  build_apptainer_image "$IMAGE"
  in_sandbox ln -s accel-container-hook /usr/local/bin/nvidia-container-cli
}
teardown_file() { stop_sandbox; }
teardown() { stop_sandbox; }

# What enroot does around its hook: new namespaces, a root with a /dev of its own, the call, and a change of root.
# Takes the container's script and the hook's arguments before the root.
LIKE_ENROOT='root=$0 script=$1; shift
  mount --bind "$root" "$root" && mount -t tmpfs tmpfs "$root/dev" && mount --rbind /proc "$root/proc" &&
    nvidia-container-cli "$@" "$root" && exec /usr/sbin/chroot "$root" /bin/sh -c "$script"'

make_root() {
  ROOT=$BATS_TEST_TMPDIR/root
  make_image debian "$ROOT"
  chown -R 4242:4242 "$ROOT"
}

@test "--nv --nvccli gives every GPU and a driver that loads with an empty environment, in silence" {
  run_as_alice singularity exec --nv --nvccli "$IMAGE" \
    sh -c 'probe open /dev/nvidia0 /dev/nvidia7; env -i /bin/probe load libcuda.so.1; nvidia-smi'
  assert_output /dev/nvidia{0,7}" ENXIO" "$CUDA" "nvidia-smi 580.95.05"
  assert_equal "$stderr" ""
}

@test "with --contain or --containall, a subset is all there is" {
  for flag in --contain --containall; do
    run_as_alice NVIDIA_VISIBLE_DEVICES=0,GPU-a170b338-3926-3059-f28c-105d1fb17c23 \
      singularity exec --nv --nvccli "$flag" "$IMAGE" sh -c 'probe open /dev/nvidia[0-7]; probe load libcuda.so.1'
    assert_output /dev/nvidia{2,5}" ENXIO" "$CUDA"
    assert_equal "$stderr" ""
  done
}

@test "the neutral variable's void and names count as NVIDIA's do" {
  run_as_alice NVIDIA_VISIBLE_DEVICES=all ACCEL_VISIBLE_DEVICES=void singularity exec --nv --nvccli --contain "$IMAGE" sh -c "$PROBE_DEVICES"
  assert_output ""
  run_as_alice NVIDIA_VISIBLE_DEVICES=all ACCEL_VISIBLE_DEVICES=nvidia.com/gpu=0 singularity exec --nv --nvccli --contain "$IMAGE" sh -c 'echo /dev/nvidia[0-9]'
  assert_output /dev/nvidia2
}

@test "with --contain and no variable, the driver comes without a GPU" {
  run_as_alice singularity exec --nv --nvccli --contain "$IMAGE" sh -c "$PROBE_DEVICES; probe load libcuda.so.1"
  assert_output "$CUDA"
}

@test "after \`configure apptainer\`, --nv --contain still has every GPU, unless the user says none" {
  start_sandbox --host h100-8
  start_apptainer
  build_apptainer_image "$IMAGE"
  in_sandbox accel-ctk configure apptainer
  run_as_alice singularity exec --nv --contain "$IMAGE" sh -c 'echo /dev/nvidia[0-9]'
  assert_output "$(echo /dev/nvidia{0..7})"
  run_as_alice NVIDIA_VISIBLE_DEVICES=none singularity exec --nv --contain "$IMAGE" sh -c "$PROBE_DEVICES"
  assert_output ""
}

@test "a warning reaches the user although Apptainer keeps the hook's output" {
  run_as_alice NVIDIA_VISIBLE_DEVICES=0 singularity exec --nv --nvccli "$IMAGE" true
  assert_success
  assert_contains "$stderr" "warning: the container shares the host's /dev" "and 6 more; add --contain"
}

@test "a request that cannot be met says why, and nothing runs" {
  run_as_alice NVIDIA_VISIBLE_DEVICES=8 singularity exec --nv --nvccli "$IMAGE" echo started
  assert_failure
  assert_equal "$output" ""
  assert_contains "$stderr" "this host has no NVIDIA device 8"
}

@test "a user's directory at /etc is refused, and left as it was" {
  as_alice mkdir /scratch/etc
  run_as_alice singularity exec --nv --nvccli --bind /scratch/etc:/etc "$IMAGE" true
  assert_failure
  assert_contains "$stderr" "/etc is bound from the host"
  assert_prints_nothing in_sandbox find /scratch/etc -mindepth 1 ! -name localtime # That one is Apptainer's.
}

@test "a --writable directory works again later, with the driver and without" {
  build_apptainer_image /scratch/writable --sandbox
  for _ in 1 2; do
    run_as_alice singularity exec --nv --nvccli --writable /scratch/writable probe load libcuda.so.1
    assert_output "$CUDA"
  done
  run_as_alice singularity exec /scratch/writable probe load libc.so.6 libcuda.so.1
  assert_contains "$output" "libcuda.so.1 FAILED"
  refute_contains "$output" "libc.so.6 FAILED"
}

@test "root's Apptainer, outside any user namespace, works and leaves the host's mounts and cgroup alone" {
  local state='cat /proc/self/mountinfo /sys/fs/cgroup/devices/devices.list /etc/ld.so.cache 2>&1 | sha256sum' before
  before=$(in_sandbox sh -c "$state")
  run --separate-stderr in_sandbox env NVIDIA_VISIBLE_DEVICES=1 singularity exec --drop-caps CAP_SYS_RESOURCE \
    --nv --nvccli --contain "$IMAGE" sh -c 'probe open /dev/nvidia[0-7]; probe load libcuda.so.1'
  assert_output "/dev/nvidia3 ENXIO" "$CUDA"
  assert_equal "$(in_sandbox sh -c "$state")" "$before"
}

@test "enroot's command line, from an ordinary user's namespaces" {
  make_root
  run_as_alice unshare --map-root-user --mount sh -c "$LIKE_ENROOT" "$ROOT" \
    'probe open /dev/nvidia[0-7]; probe load libcuda.so.1' \
    --user --debug=/dev/stderr configure --no-cgroups --ldconfig=@/sbin/ldconfig --device=1,2 --compute --utility \
    '--require=cuda>=12.0'
  assert_output /dev/nvidia{0,3}" ENXIO" "$CUDA"
  assert_equal "$stderr" ""
}

@test "as root, no flag or variable chooses a program, a log, a user, settings or the driver" {
  local own=$BATS_TEST_TMPDIR/own
  make_root
  mkdir "$own"
  printf '#!/bin/sh\ntouch %s/ran\n' "$own" >"$own/ldconfig"
  chmod +x "$own/ldconfig"
  printf '[nvidia]\nenabled = false\n' >"$own/config.toml"
  echo 'Name=gpu File=/dev/nvidia[0-7]' >"$own/gres.conf"
  run --separate-stderr in_sandbox env SLURM_JOB_ID=1 SLURM_CONF="$own/slurm.conf" XDG_CONFIG_HOME="$own" HOME="$own" \
    NVIDIA_DRIVER_ROOT="$own" NVC_DEBUG_FILE="$own/log" NVIDIA_VISIBLE_DEVICES=all PATH="$own:/usr/local/bin:/usr/bin" \
    unshare --mount sh -c "$LIKE_ENROOT" "$ROOT" 'probe open /dev/nvidia[0-7]; probe load libcuda.so.1' \
    --root="$own" --debug="$own/log" --ldcache="$own/cache" --user=4242:4242 \
    configure --no-cgroups --ldconfig="@$own/ldconfig" --device=0 --compute
  assert_output "/dev/nvidia2 ENXIO" "$CUDA"
  assert_equal "$(ls "$own")" $'config.toml\ngres.conf\nldconfig'
}

@test "as root for a user, a node keeps the host's owner and mode" {
  make_root
  in_sandbox chmod 600 /dev/nvidia5
  run --separate-stderr in_sandbox unshare --mount sh -c "$LIKE_ENROOT" "$ROOT" \
    'su user -c "probe open /dev/nvidia4 /dev/nvidia5"' configure --no-cgroups --device=6,7
  in_sandbox chmod 666 /dev/nvidia5
  assert_output "/dev/nvidia4 ENXIO" "/dev/nvidia5 EACCES"
}

@test "a node that the user may not open is refused by name" {
  in_sandbox chmod 600 /dev/nvidia5
  run_as_alice NVIDIA_VISIBLE_DEVICES=7 singularity exec --nv --nvccli --contain "$IMAGE" true
  in_sandbox chmod 666 /dev/nvidia5
  assert_failure
  assert_contains "$stderr" "you may not open it; join the group that owns /dev/nvidia5"
}

@test "the host's root is refused, however it is spelled" {
  for root in / /tmp/.. //; do
    run in_sandbox unshare --mount nvidia-container-cli configure --device=0 "$root"
    assert_failure
    assert_contains "$output" "uses the host's / as its root filesystem"
  done
}

@test "--nv gives Gaudi cards where there are no others, and names their modules unless the user does" {
  start_sandbox --host gaudi2-8
  start_apptainer
  serve_nv_with_hook
  build_apptainer_image "$IMAGE"
  local script="$PROBE_DEVICES"'; echo $HABANA_VISIBLE_MODULES'
  run_as_alice NVIDIA_VISIBLE_DEVICES=1 singularity exec --nv --containall "$IMAGE" sh -c "$script"
  assert_output "/dev/accel/accel1 ENXIO" 4
  run_as_alice NVIDIA_VISIBLE_DEVICES=1 singularity exec --nv -c --env HABANA_VISIBLE_MODULES=7 "$IMAGE" sh -c "$script"
  assert_output "/dev/accel/accel1 ENXIO" 7
}

@test "accel-ctk configure writes the lines of runtime-config/apptainer" {
  run in_sandbox accel-ctk configure apptainer --dry-run
  assert_success
  assert_contains "$output" "$(sed '/^#/d; s/^/+/' "$REPO_DIR/runtime-config/apptainer/apptainer.conf")"
}

# check_ctr HOST SCRIPT: runs it under `ctr run --gpus 1`, on a containerd of its own.
check_ctr() {
  start_sandbox --host "$1"
  in_sandbox ln -s accel-container-hook /usr/local/bin/nvidia-container-cli
  write_in_sandbox /etc/containerd/config.toml <<<$'version = 2\ndisabled_plugins = ["io.containerd.grpc.v1.cri"]'
  start_daemon containerd containerd
  wait_until 60 in_sandbox test -S /run/containerd/containerd.sock
  make_image debian "$BATS_TEST_TMPDIR/root"
  run --separate-stderr in_sandbox ctr run --rm --cpu-shares 0 --gpus 1 \
    --rootfs "$BATS_TEST_TMPDIR/root" one /bin/sh -c "$2" </dev/null
}

@test "ctr run --gpus gives one GPU and denies the others" {
  check_ctr h100-8 'probe open /dev/nvidia[0-7]; probe mknod 195:0; probe load libcuda.so.1'
  assert_output "/dev/nvidia3 ENXIO" "195:0 EPERM" "$CUDA"
}

@test "ctr run --gpus selects AMD's GPUs where there are no others, on cgroup v2" {
  RIG_CGROUP=v2 check_ctr mi210-8 'probe open /dev/dri/renderD* /dev/kfd; probe mknod 226:128'
  assert_output "/dev/dri/renderD131 ENXIO" "/dev/kfd ENXIO" "226:128 EPERM"
}
