# In place of ../hardware/this-machine.bash: the real user space of $ACCEL_TEST_VENDOR over a simulated kernel driver.
# shellcheck disable=SC2034

# shellcheck source=tests/vendors/helpers.bash
source "$(dirname "${BASH_SOURCE[0]}")/helpers.bash"

MACHINE_OPTIONS=("${SHOW_SYS[@]}" --jq "$SHOW_PROC_DRIVER")

start_machine() {
  if [[ $ACCEL_TEST_VENDOR == amd ]]; then start_rocm_host; else start_nvidia_host headless; fi
  "answer_${ACCEL_TEST_VENDOR}_ioctls"
  install_show_driver
}

# This ROCm was built for a newer C library than the machine may have.
make_plain_image() {
  if [[ $ACCEL_TEST_VENDOR == amd ]]; then cp -a "$CACHE_DIR/image-trixie" "$1"; else make_image debian "$1"; fi
  add_simulated_driver "$1"
}
