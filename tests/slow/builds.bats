#!/usr/bin/env bats
# Builds from source, as docs/reference/install.md gives them. Each compiles the three programs once more.
# shellcheck disable=SC2154 # bats sets stderr.

load ../rig/helpers

setup() {
  if command -v ccache >/dev/null; then export CMAKE_CXX_COMPILER_LAUNCHER=ccache; fi
  CMAKE_BUILD_PARALLEL_LEVEL=$(nproc)
  export CMAKE_GENERATOR=Ninja CMAKE_BUILD_PARALLEL_LEVEL
}

teardown() { stop_sandbox; }

@test "a fresh clone builds, installs and runs the main job" {
  local clone=$BATS_TEST_TMPDIR/clone prefix=$BATS_TEST_TMPDIR/prefix
  git -c safe.directory='*' clone --quiet "$REPO_DIR" "$clone"
  cmake -S "$clone" -B "$clone/build" -DBUILD_TESTING=OFF -DACCEL_WERROR=ON
  CCACHE_BASEDIR=$clone cmake --build "$clone/build"
  cmake --install "$clone/build" --prefix "$prefix"
  rm -rf "$clone"

  start_sandbox --host h100-8
  in_sandbox sh -c 'rm /usr/local/bin/accel-*'
  run in_sandbox "$prefix/bin/accel-ctk" configure docker --dry-run
  assert_contains "$output" "\"$prefix/bin/accel-container-runtime\""
  make_bundle -e NVIDIA_VISIBLE_DEVICES=0 -- probe load libcuda.so.1
  run --separate-stderr in_sandbox "$prefix/bin/accel-container-runtime" run --bundle "$BUNDLE" "$ID" </dev/null
  assert_success
  assert_contains "$output" libcuda.so.1
}

@test "the programs cross-compile for arm64 and start under emulation" {
  local build=$BATS_TEST_TMPDIR/build libraries=$CACHE_DIR/arm64-libraries program
  # Without optimisation, which would double the time.
  cmake -S "$REPO_DIR" -B "$build" --toolchain "$REPO_DIR/packaging/arm64.cmake" \
    -DACCEL_ARM64_LIBRARIES="$libraries" -DBUILD_TESTING=OFF -DACCEL_WERROR=ON \
    -DCMAKE_BUILD_TYPE=Debug -DCMAKE_CXX_FLAGS_DEBUG=-O0
  cmake --build "$build"
  for program in accel-container-runtime accel-container-hook accel-ctk; do
    assert_contains "$(file "$build/bin/$program")" "ARM aarch64"
  done
  for program in accel-container-hook accel-ctk; do
    run qemu-aarch64 -L /usr/aarch64-linux-gnu -E LD_LIBRARY_PATH="/lib:$libraries/usr/lib/aarch64-linux-gnu" \
      "$build/bin/$program" --version
    assert_output "$("$BUILD_DIR/bin/$program" --version)"
  done
}
