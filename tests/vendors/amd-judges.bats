# The real rocminfo in our containers, over a simulated kernel driver.
# shellcheck disable=SC2016,SC2154

load routes

teardown() { stop_sandbox; }

@test "on each route rocminfo lists exactly the granted GPUs, by their names, for root and for a user" {
  start_rocm_host
  answer_amd_ioctls
  write_in_sandbox /etc/accel-container-runtime/config.d/tools.toml <<<'amd.driver_capabilities = ["utility"]'
  prepare_routes
  for route in runtime hook gpus-flag precreate cdi apptainer; do
    for user in 0 1000; do
      echo "$route as $user"
      run_on_route $route $user amd 0,5 image-trixie rocminfo
      assert_success
      assert_prints $'GPU-084cafeae17e7696\nGPU-18f135d25f557203' grep -o 'GPU-[0-9a-f]*' <<<"$output"
      assert_prints 2 grep -c 'Marketing Name: *AMD Instinct MI210' <<<"$output"
      refute_contains "$stderr" amdgpu.ids
    done
  done
}
