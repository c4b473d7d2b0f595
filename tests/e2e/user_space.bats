# The host's Gaudi and AMD user space, for images that have none.
# shellcheck disable=SC2154 # bats sets stderr.

load vendor-helpers

setup_file() { start_sandbox --host mixed; }
teardown_file() { stop_sandbox; }

setup() {
  IMAGE=$BATS_TEST_TMPDIR/image
  make_image debian "$IMAGE"
}

teardown() { remove_settings; }

gaudi() { run_container --rootfs "$IMAGE" -e HABANA_VISIBLE_DEVICES=0 "$@"; }
amd() { run_container --rootfs "$IMAGE" -e AMD_VISIBLE_DEVICES=0 "$@"; }

@test "nothing comes unless it is asked for" {
  gaudi -e AMD_VISIBLE_DEVICES=0 -- sh -c 'which hl-smi rocminfo; ldconfig -p | grep -c -e libhl -e libhsa; true'
  assert_output 0
}

@test "utility runs hl-smi and rocminfo in a plain image, without the compute libraries" {
  gaudi -e HABANA_DRIVER_CAPABILITIES=utility -e AMD_VISIBLE_DEVICES=0 -e AMD_DRIVER_CAPABILITIES=utility --user 1000 \
    -- sh -c 'hl-smi; rocminfo; probe load libSynapse.so libamdhip64.so.6 | cut -d" " -f1,2'
  assert_output "hl-smi 1.21.0" "rocminfo 1.15.60401" {libSynapse.so,libamdhip64.so.6}" FAILED"
  assert_no_warning
}

@test "Gaudi's compute brings Synapse, its firmware and their variables, at every start of one container" {
  for _ in first second; do
    # shellcheck disable=SC2016
    gaudi -e HABANA_DRIVER_CAPABILITIES=compute -e HABANA_PLUGINS_LIB_PATH=/mine -- sh -c \
      'env -i /bin/probe load libSynapse.so $GC_KERNEL_PATH; cat $HABANA_SCAL_BIN_PATH/*; echo $HABANA_PLUGINS_LIB_PATH'
    assert_versions "libSynapse.so 1.21.0" "/usr/lib/habanalabs/libtpc_kernels.so 1.21.0" firmware /mine
    assert_no_warning
  done
}

@test "AMD's compute brings HIP with what it needs, and none of libc" {
  amd -e AMD_DRIVER_CAPABILITIES=compute -- env -i /bin/probe load libamdhip64.so{.6,} libdrm_amdgpu.so.1
  assert_versions libamdhip64.so{.6,}" 6.4.60401" "libdrm_amdgpu.so.1 1.124.0"
  refute_prints /libc.so spec '.mounts'
}

@test "a dependency is the one that the host's loader would take" {
  change_host '{"library": "/usr/lib/x86_64-linux-gnu/libdrm_amdgpu.so.1", "version": "distribution"}'
  amd -e AMD_DRIVER_CAPABILITIES=utility -- probe load libdrm_amdgpu.so.1
  assert_versions "libdrm_amdgpu.so.1 1.124.0"
}

@test "a dependency that the image has stays the image's" {
  image_library "$IMAGE" /usr/lib/x86_64-linux-gnu/libdrm.so.2 image
  amd -e AMD_DRIVER_CAPABILITIES=utility -- sh -c 'rocminfo; probe load libdrm.so.2 libdrm_amdgpu.so.1'
  assert_versions "rocminfo 1.15.60401" "libdrm.so.2 image" "libdrm_amdgpu.so.1 1.124.0"
  assert_no_warning
}

@test "an image with any of a vendor's libraries gets none of that vendor's, and a warning" {
  image_library "$IMAGE" /usr/lib/habanalabs/libhl-thunk.so image
  gaudi -e HABANA_DRIVER_CAPABILITIES=all -e AMD_VISIBLE_DEVICES=0 -e AMD_DRIVER_CAPABILITIES=utility \
    -- sh -c 'which hl-smi; ls /usr/lib/habanalabs; probe load libhlml.so; rocminfo'
  assert_versions libhl-thunk.so "libhlml.so FAILED" "rocminfo 1.15.60401"
  assert_contains "$stderr" /usr/lib/habanalabs/libhl-thunk.so "do not mix"

  image_library "$IMAGE" /opt/rocm/lib/librocblas.so.4 image
  amd -e AMD_DRIVER_CAPABILITIES=all -- sh -c 'probe load libhsa-runtime64.so.1 libdrm.so.2; true'
  assert_versions {libhsa-runtime64.so.1,libdrm.so.2}" FAILED"
  assert_contains "$stderr" /opt/rocm/lib/librocblas.so.4 "do not mix"
}

@test "the settings give a default, which the variable replaces, and a limit" {
  write_settings <<<$'[amd]\ndriver_capabilities = ["utility"]\nallowed_driver_capabilities = ["utility"]'
  amd -e AMD_DRIVER_CAPABILITIES=none -- sh -c 'which rocminfo; true'
  assert_output ""
  amd -- rocminfo
  assert_output "rocminfo 1.15.60401"
  amd -e AMD_DRIVER_CAPABILITIES=compute -- sh -c 'probe load libamdhip64.so.6; true'
  assert_versions "libamdhip64.so.6 FAILED"
  assert_contains "$stderr" "compute is withheld" amd.allowed_driver_capabilities
}

@test "a mistyped capability is an error, and a host without the tool is a warning" {
  make_bundle -e HABANA_VISIBLE_DEVICES=0 -e HABANA_DRIVER_CAPABILITIES=utilty -- true
  assert_refused "unknown capability utilty" "utility, compute"
  write_settings <<<'gaudi.driver_root = "/srv"'
  gaudi -e HABANA_DRIVER_CAPABILITIES=utility -- probe open /dev/accel/accel0
  assert_output "/dev/accel/accel0 ENXIO"
  assert_contains "$stderr" "the host has no hl-smi" gaudi.driver_root
}
