# Our CDI files as Podman reads them, on a simulated host with two devices of each vendor.
# shellcheck disable=SC2016,SC2034,SC2154

load docker-podman

setup_file() {
  start_podman_on mixed
  in_sandbox accel-ctk cdi generate
}
teardown_file() { stop_sandbox; }
teardown() { in_sandbox rm -rf /usr/share/containers/oci; }

EVERY_VENDOR=(--device intel.com/gaudi=1 --device nvidia.com/gpu=1 --device amd.com/gpu=1)

@test "nvidia.com/gpu=1 gives that GPU, the driver and a large /dev/shm, rootful and rootless" {
  for ROOTLESS in "" 1; do
    for low in $(podman_runtimes); do
      podman_run --runtime "$low" --device nvidia.com/gpu=1 debian \
        sh -c 'probe open /dev/nvidia[0-9] /dev/nvidiactl; env -i /bin/probe load libcuda.so.1; nvidia-smi; probe shm 128'
      assert_output /dev/nvidia{0,ctl}" ENXIO" "libcuda.so.1 580.95.05 /usr/.accel/lib/libcuda.so.1" \
        "nvidia-smi 580.95.05" "wrote 128 MiB"
    done
  done
}

@test "three vendors' devices combine for any user, neighbours are denied, and a warning comes once" {
  for low in $(podman_runtimes); do
    podman_run --runtime "$low" "${EVERY_VENDOR[@]}" --user 1000 --cap-add MKNOD --read-only debian sh -c '
      probe open /dev/accel/accel[0-9] /dev/nvidia[0-9] /dev/kfd /dev/dri/renderD128; nvidia-smi
      grep -c " /usr/.accel " /proc/mounts'
    assert_output /dev/{accel/accel1,nvidia0,kfd,dri/renderD128}" ENXIO" "nvidia-smi 580.95.05" 1
    assert_equal "$(podman_log_of --runtime "$low" "${EVERY_VENDOR[@]}" debian true | grep -c "a hook cannot give")" 1
    podman_run --runtime "$low" "${EVERY_VENDOR[@]}" --cap-add MKNOD debian probe mknod 261:1 261:0 195:1 226:129
    assert_output "261:1 ENXIO" {261:0,195:1,226:129}" EPERM"
  done
}

@test "the vendors' own device names resolve" {
  local name nodes
  while read -r name nodes; do
    podman_run --device "$name" debian sh -c 'echo $(ls /dev/accel/accel[0-9] /dev/nvidia[0-9] /dev/dri/renderD12? 2>&-)' </dev/null
    assert_output "$nodes"
  done <<'NAMES'
intel.com/gaudi=accel1 /dev/accel/accel1
intel.com/gaudi=0000-19-00-0-0x1020 /dev/accel/accel0
intel.com/gaudi=all /dev/accel/accel0 /dev/accel/accel1
nvidia.com/gpu=GPU-6513270e-269e-0d37-f2a7-4de452e6b438 /dev/nvidia1
nvidia.com/gpu=all /dev/nvidia0 /dev/nvidia1
amd.com/gpu=0 /dev/dri/renderD129
amd.com/gpu=all /dev/dri/renderD128 /dev/dri/renderD129
NAMES
}

@test "an image's NVIDIA_VISIBLE_DEVICES=all does not widen the choice, whatever else of ours is installed" {
  podman_import debian cuda --change "ENV NVIDIA_VISIBLE_DEVICES=all"
  for precreate in true install_precreate_hook; do
    $precreate
    for runtime in runc /usr/bin/accel-container-runtime; do
      podman_run --runtime $runtime --device nvidia.com/gpu=1 cuda sh -c 'probe open /dev/nvidia[0-9]; nvidia-smi'
      assert_output "/dev/nvidia0 ENXIO" "nvidia-smi 580.95.05"
    done
  done
}

@test "behind the wrapper or the precreate hook, a CDI device also gets what a hook cannot give" {
  local look="$HAS_SYS_NICE; echo \$HABANA_VISIBLE_MODULES"
  podman_run --runtime /usr/bin/accel-container-runtime --device intel.com/gaudi=1 debian sh -c "$look"
  assert_output sys_nice=1 4
  install_precreate_hook
  podman_run --device intel.com/gaudi=1 debian sh -c "$look"
  assert_output sys_nice=1 4
}

@test "a privileged container gets the driver too" {
  for runtime in runc /usr/bin/accel-container-runtime; do
    podman_run --runtime $runtime --privileged --device nvidia.com/gpu=all debian nvidia-smi
    assert_output "nvidia-smi 580.95.05"
  done
  # Rootless runc would open each node here, which fails without a real driver.
  ROOTLESS=1 podman_run --runtime crun --privileged --device nvidia.com/gpu=all debian nvidia-smi
  assert_output "nvidia-smi 580.95.05"
}

@test "no empty file is left in the container's layer" {
  podman run --name layer "${EVERY_VENDOR[@]}" debian true
  podman commit --quiet layer localhost/committed
  local empty='find / -xdev -type f -size 0 | grep -v ^/run/ | sort'
  podman_run committed sh -c "$empty"
  assert_output "$(podman run --rm debian sh -c "$empty")"
}

@test "where hooks are ignored, the mounts alone let the libraries load" {
  in_sandbox jq '.kind = "example.com/hookless" | del(.containerEdits.hooks)' /run/cdi/accel-nvidia.json |
    write_in_sandbox /etc/cdi/hookless.json
  podman_run --device example.com/hookless=0 -e LD_LIBRARY_PATH=/.singularity.d/libs debian probe load libcuda.so.1
  assert_output "libcuda.so.1 580.95.05 /.singularity.d/libs/libcuda.so.1"
}

@test "the wrapper, precreate, the hook alone and CDI give the same devices and libraries" {
  local variables=(-e HABANA_VISIBLE_DEVICES=1 -e NVIDIA_VISIBLE_DEVICES=1 -e AMD_VISIBLE_DEVICES=1) expected
  local look="stat -c '%n %t:%T %a' \$($LIST_DEVICES); probe open \$($LIST_DEVICES); ldconfig -p; $SHM_KIB
    find /usr/.accel /dev/dri /etc/nvidia /etc/vulkan /usr/share | sort; ls /usr/bin; probe load \$(ls /usr/.accel/lib)"
  expected=$(podman run --rm --runtime /usr/bin/accel-container-runtime "${variables[@]}" debian sh -c "$look")
  assert_contains "$expected" /dev/{accel/accel1,nvidia0,kfd}" ENXIO" "libcuda.so.1 580.95.05"

  podman_run "${EVERY_VENDOR[@]}" debian sh -c "$look"
  assert_output "$expected"
  for stage in precreate prestart createRuntime; do
    jq --arg stage $stage '.hook.args[1] = $stage | .stages = [$stage]' "$PRECREATE_HOOK" |
      write_in_sandbox /usr/share/containers/oci/hooks.d/stage.json
    podman_run "${variables[@]}" debian sh -c "$look"
    assert_output "$expected"
  done
}

@test "rootless with the user's id kept, where crun names the wrong bundle, the driver loads" {
  for low in runc crun; do
    ROOTLESS=1 podman_run --runtime $low --userns keep-id --device nvidia.com/gpu=1 debian \
      sh -c 'probe open /dev/nvidia[0-9]; nvidia-smi; probe shm 128'
    assert_output "/dev/nvidia0 ENXIO" "nvidia-smi 580.95.05" "wrote 128 MiB"
  done
}

@test "a file that names a node by an old number stops the container, and says what to run" {
  in_sandbox jq '.kind = "example.com/stale" | .devices[0].containerEdits.deviceNodes[0].major = 240' /run/cdi/accel-gaudi.json |
    write_in_sandbox /etc/cdi/stale.json
  in_sandbox jq '.kind = "example.com/uvm" | .containerEdits.deviceNodes[1].major = 240' /run/cdi/accel-nvidia.json |
    write_in_sandbox /etc/cdi/uvm.json
  for low in $(podman_runtimes) /usr/bin/accel-container-runtime; do
    for kind in stale uvm; do
      podman_run --runtime "$low" --device example.com/$kind=0 debian echo started
      assert_failure
      assert_contains "$stderr" "accel-ctk cdi generate"
    done
  done
}
