# The check that keeps dependencies pointing one way.

load ../../rig/helpers

# check_include FILE HEADER
check_include() {
  cd "$BATS_TEST_TMPDIR" || return
  mkdir -p "${1%/*}" lib/app
  touch lib/app/vendors.hpp
  echo "#include $2" >"$1"
  run "$REPO_DIR/scripts/lib/check-includes" "$1"
}

@test "a layer may include itself, those below it and the system's headers" {
  for header in '"vendors/amd/kfd.hpp"' '"sys/file.hpp"' '<sys/stat.h>'; do
    check_include lib/vendors/amd/inventory.cpp "$header"
    assert_success
  done
}

@test "an include that points up or sideways is reported, however it is spelt" {
  for header in '"vendors/gaudi/inventory.hpp"' '"deliver/spec.hpp"' '"vendors/amd/ctk/tools.hpp"' '<app/vendors.hpp>' '"sys/../app/vendors.hpp"'; do
    check_include lib/vendors/amd/inventory.cpp "$header"
    assert_failure
    assert_contains "$output" "lib/vendors/amd/inventory.cpp:1: may not include"
  done
}

@test "a new folder must be given a layer" {
  check_include lib/extras/a.cpp '<string>'
  assert_failure
}

@test "the planner may do no I/O, and only the lists may name a vendor" {
  for header in '"sys/file.hpp"' '<fstream>' '<unistd.h>' $'<string>\nauto file = ::open(path, 0);' $'<string>\nauto name = "NVIDIA";'; do
    check_include lib/plan/make_plan.cpp "$header"
    assert_failure
  done
  check_include lib/plan/make_plan.cpp $'<string>\nauto name = std::string();  // As NVIDIA does with ::open(path).'
  assert_success
}
