# What the real NVML must agree with, whatever its version. The kernel module is simulated.
# shellcheck disable=SC2016,SC2154

# shellcheck source=tests/vendors/helpers.bash
source "$(dirname "${BASH_SOURCE[0]}")/helpers.bash"

# Prints "INDEX UUID" for each GPU and slice that `nvidia-smi -L` has on its input.
indices_and_uuids() {
  awk '/^GPU/ { gpu = $2 + 0; print gpu, $NF } /^  MIG/ { print gpu ":" ($4 + 0), $NF }' | tr -d ')'
}

assert_indices_agree() {
  local theirs
  theirs=$( (in_sandbox nvidia-smi -L || true) | indices_and_uuids)
  assert_contains "$theirs" " GPU-"
  # We keep a GPU that is lost, and nvidia-smi prints an error in its place.
  assert_prints "$theirs" jq -r '.devices[] | select(.not_free != "NVML cannot reach it") | "\(.index) \(.id)"' \
    <<<"$(in_sandbox accel-ctk list --json)"
}

# assert_nvml_judges_gpus: on h100-8, with GPUs in each of the states that the simulated module can show.
assert_nvml_judges_gpus() {
  local uuids
  mapfile -t uuids < <(in_sandbox awk '/^gpu/ { print $2 }' /run/rig/nvml)
  assert_indices_agree
  tell_nvml lost 0
  tell_nvml process 1 4242
  tell_nvml process-error 2 2
  in_sandbox sed -i "/^gpu ${uuids[3]}/s/mig=0/mig=1/" /run/rig/nvml
  tell_nvml nvlink 5 0000:db:00.0
  assert_prints "0: NVML cannot reach it
1: used by process 4242
2: NVML cannot tell whether it is busy: Invalid Argument
3: in MIG mode, without slices" jq -r '.devices[] | select(.not_free) | "\(.index): \(.not_free)"' <<<"$(in_sandbox accel-ctk list --json)"
  in_image image-gcc -e NVIDIA_VISIBLE_DEVICES=free:2 -- nvidia-smi --query-gpu=uuid --format=csv,noheader
  assert_output "${uuids[5]}" "${uuids[7]}"

  tell_nvml failed 4
  in_sandbox sed -i 's/96\.00\.74\.00\.01/??.??.??.??.??/' /proc/driver/nvidia/gpus/0000:9a:00.0/information
  assert_indices_agree
}
