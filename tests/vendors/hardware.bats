# The tests for real accelerators must not fail for their own reasons, so all but the computations run here too.
# shellcheck disable=SC2154

load helpers

# assert_hardware_tests_pass VENDOR TITLE COUNT
assert_hardware_tests_pass() {
  ((EUID == 0)) || skip "needs root"
  # Without this run's variables, which another bats would take for its own.
  run env -i PATH="${PATH#"$BATS_LIBEXEC":}" XDG_CACHE_HOME="${CACHE_DIR%/*}" ACCEL_BUILD_DIR="$BUILD_DIR" \
    ACCEL_TEST_MACHINE="$BATS_TEST_DIRNAME/simulated-machine.bash" ACCEL_TEST_VENDOR="$1" \
    bats --tap --filter "^(the machine|$2)" --filter-tags '!computes' "$REPO_DIR/tests/hardware" 3>&-
  assert_success
  refute_contains "$output" "# skip"
  assert_equal "${lines[0]}" "1..$3"
}

@test "the hardware tests pass with NVIDIA's user space" { assert_hardware_tests_pass nvidia NVIDIA 5; }

@test "the hardware tests pass with AMD's user space" { assert_hardware_tests_pass amd AMD 2; }
