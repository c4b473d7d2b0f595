#!/usr/bin/env bats
# `configure enroot`, and the hook as enroot runs it. Neither Debian nor conda-forge has enroot, so a script takes its steps.
# shellcheck disable=SC2016,SC2154 # The container's shell expands; bats sets stderr.

load helpers

HOOKS=/etc/enroot/hooks.d
THEIRS=$'#! /usr/bin/env bash\necho their hook ran'

# New namespaces, a root with a /dev of its own, each hook, and then the command with the variables of the file.
LIKE_ENROOT='mount --bind "$ENROOT_ROOTFS" "$ENROOT_ROOTFS" && mount -t tmpfs tmpfs "$ENROOT_ROOTFS/dev" &&
  mount --rbind /proc "$ENROOT_ROOTFS/proc" && for hook in /etc/enroot/hooks.d/*.sh; do "$hook" || exit; done &&
  mapfile -t variables <"$ENROOT_ENVIRON" && exec /usr/sbin/chroot "$ENROOT_ROOTFS" /usr/bin/env -i "${variables[@]}" /bin/sh -c "$0"'

setup() {
  start_sandbox --host mixed
  write_in_sandbox "$HOOKS/98-nvidia.sh" <<<"$THEIRS"
  in_sandbox chmod 755 "$HOOKS/98-nvidia.sh"
  in_sandbox accel-ctk configure enroot
}
teardown() { stop_sandbox; }

# start_like_enroot IMAGES_VARIABLE SCRIPT [CALLERS_VARIABLE...]
start_like_enroot() {
  local root=$BATS_TEST_TMPDIR/root
  [[ -d $root ]] || make_image debian "$root"
  printf '%s\n' PATH=/usr/bin:/bin "$1" >"$root.environ"
  chown -R 4242:4242 "$root" "$root.environ"
  run --separate-stderr in_sandbox setpriv --reuid 4242 --regid 4242 --groups 44,109 env ENROOT_ROOTFS="$root" \
    ENROOT_ENVIRON="$root.environ" "${@:3}" unshare --map-root-user --mount bash -c "$LIKE_ENROOT" "$2" </dev/null
}

@test "each vendor is served, and the caller's variable outranks the image's" {
  start_like_enroot NVIDIA_VISIBLE_DEVICES=all 'echo /dev/nvidia[0-9] /dev/accel/accel[0-9] /dev/kfd; nvidia-smi; echo $HABANA_VISIBLE_MODULES' \
    NVIDIA_VISIBLE_DEVICES=1 HABANA_VISIBLE_DEVICES=1 AMD_VISIBLE_DEVICES=0
  assert_success
  assert_equal "${lines[*]:0:2}" "/dev/nvidia0 /dev/accel/accel1 /dev/kfd nvidia-smi 580.95.05"
  [[ ${lines[2]} =~ ^[0-7]$ ]] || fail "$output"
}

@test "a container that asks for nothing gets nothing, and a wrong request stops it" {
  start_like_enroot A=b 'ls /dev | wc -l'
  assert_output 0
  start_like_enroot HABANA_VISIBLE_DEVICES=9 'echo started'
  assert_failure
  assert_contains "$stderr" HABANA_VISIBLE_DEVICES
}

# As Pyxis calls the hook for `srun -n 2 --gpus-per-task=1`, in the first task only.
PYXIS_TASK=(PYXIS_VERSION=0.24.0 SLURM_JOB_ID=1 SLURM_STEP_GPUS=1 CUDA_VISIBLE_DEVICES=1 SLURM_GPUS_ON_NODE=2 SLURM_STEP_TASKS_PER_NODE=2)

@test "tasks that share a container are not all given the first task's device" {
  write_in_sandbox /etc/slurm/gres.conf <<<'Name=gpu File=/dev/nvidia[0-1]'
  start_like_enroot NVIDIA_VISIBLE_DEVICES=all 'echo started' "${PYXIS_TASK[@]}"
  assert_failure
  assert_contains "$stderr" "only the first task's devices" --gpus-per-node
  start_like_enroot NVIDIA_VISIBLE_DEVICES=all 'echo /dev/nvidia[0-9]' "${PYXIS_TASK[@]}" SLURM_STEP_GPUS=0,1
  assert_output "/dev/nvidia0 /dev/nvidia1"

  LIKE_ENROOT=${LIKE_ENROOT/-t tmpfs tmpfs/--rbind /dev}
  start_like_enroot NVIDIA_VISIBLE_DEVICES=all 'echo "${CUDA_VISIBLE_DEVICES-left to Slurm}"' "${PYXIS_TASK[@]}"
  assert_output "left to Slurm"
  write_in_sandbox /etc/slurm/gres.conf <<<'Name=gpu File=/dev/accel/accel[0-1]'
  start_like_enroot HABANA_VISIBLE_DEVICES=all 'echo started' "${PYXIS_TASK[@]}"
  assert_failure
  assert_contains "$stderr" "none can be told which Gaudi device is its own"
}

@test "a second run changes nothing, and --remove gives enroot its own hook back" {
  assert_equal "$(in_sandbox accel-ctk configure enroot)" "Nothing to change."
  in_sandbox accel-ctk configure enroot --remove
  assert_equal "$(in_sandbox sh -c "find /etc/enroot ! -type d; $HOOKS/98-nvidia.sh; cat $HOOKS/*")" \
    "$HOOKS/98-nvidia.sh"$'\ntheir hook ran\n'"$THEIRS"
}
