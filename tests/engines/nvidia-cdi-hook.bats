#!/usr/bin/env bats
# Real Podman runs a CDI file that NVIDIA's nvidia-ctk 1.20.0 wrote on the simulated host, with our hook under its hook's name.
# shellcheck disable=SC2016,SC2034,SC2154

load docker-podman

setup_file() {
  start_podman_on mixed
  link_vendor_commands
}
teardown_file() { stop_sandbox; }

use_nvidias_file() { sed "${1-}" "$BATS_TEST_DIRNAME/data/nvidia-ctk.yaml" | write_in_sandbox /etc/cdi/nvidia.yaml; }

@test "its links, cache entries and profile arrive, rootful and rootless" {
  use_nvidias_file
  for ROOTLESS in "" 1; do
    for low in $(podman_runtimes); do
      podman_run --runtime "$low" --device nvidia.com/gpu=0 debian sh -c '
        env -i /bin/probe load libcuda.so.1 libcuda.so libvdpau_nvidia.so.1 | cut -d" " -f2
        ldconfig -p | grep -c libcuda.so.1
        grep -o "0x[0-9]*" /etc/nvidia/nvidia-application-profiles-rc.d/*; ls /dev/dri/by-path | wc -l; ls -A /dev | grep -c accel || true'
      assert_output 580.95.05{,,} 1 0x2 2 0
    done
  done
}

@test "the older form, nvidia-ctk hook, works too, and an unknown verb stops nothing" {
  use_nvidias_file 's|/usr/bin/nvidia-cdi-hook|/usr/bin/nvidia-ctk|; s|^\( *\)- nvidia-cdi-hook|\1- nvidia-ctk\n\1- hook|
    s/update-application-profile/from-the-future/'
  podman_run --device nvidia.com/gpu=0 debian sh -c 'probe load libcuda.so.1 | cut -d" " -f2'
  assert_output 580.95.05
}

@test "the nvidia.yaml that we write is one that Podman reads" {
  in_sandbox nvidia-ctk cdi generate --output=/etc/cdi/nvidia.yaml
  podman_run --device nvidia.com/gpu=all debian nvidia-smi
  assert_output "nvidia-smi 580.95.05"
}
