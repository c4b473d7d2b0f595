# What `cmake --install` gives.

load ../../rig/helpers

setup_file() {
  export BIN=$BATS_FILE_TMPDIR/opt/accel/bin
  DESTDIR=$BATS_FILE_TMPDIR cmake --install "$BUILD_DIR" --prefix /opt/accel
}

@test "the three programs are installed in bin, under DESTDIR and the prefix" {
  for program in accel-container-runtime accel-container-hook accel-ctk; do [[ -x $BIN/$program ]]; done
  "$BIN/accel-ctk" list --json | jq -e '.devices | type == "array"'
}

@test "the programs that run at every container start need no shared library" {
  for program in accel-container-runtime accel-container-hook; do
    run readelf --dynamic "$BIN/$program"
    assert_success
    refute_contains "$output" NEEDED
  done
}

@test "all three programs are position-independent, with full RELRO" {
  for program in accel-container-runtime accel-container-hook accel-ctk; do
    run readelf --wide --file-header --program-headers --dynamic "$BIN/$program"
    assert_contains "$output" "DYN (Position-Independent" GNU_RELRO BIND_NOW
  done
}
