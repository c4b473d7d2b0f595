# A container that gets a device gets a larger /dev/shm, unless somebody chose its size.
# shellcheck disable=SC2016

load helpers

setup_file() { start_sandbox --host gaudi2-8; }
teardown_file() { stop_sandbox; }
teardown() { remove_settings; }

export ENGINE_ID=0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef

half_of_memory() { awk '/^MemTotal:/ { print int($2 / 2048) }' /proc/meminfo; }

# bind_shm DIR SIZE: mounts a tmpfs as an engine does, and sets BIND to the filter that binds it.
bind_shm() {
  in_sandbox mount -t tmpfs -o "X-mount.mkdir,nosuid,nodev,noexec,mode=1777,size=$2" shm "$1"
  BIND=$(shm_mount "{type: \"bind\", source: \"$1\", options: [\"rbind\", \"rprivate\"]}")
}

@test "a write that dies of SIGBUS without a device succeeds with one" {
  run_container -- sh -c 'probe shm 256; kill -l $?'
  assert_output BUS
  run_container -e HABANA_VISIBLE_DEVICES=0 -- probe shm 256
  assert_output "wrote 256 MiB"
}

@test "without a memory limit it is half of the host's memory, and keeps its flags" {
  assert_shm_mib "$(half_of_memory)" -e HABANA_VISIBLE_DEVICES=0
  run_container -e HABANA_VISIBLE_DEVICES=0 -- grep " /dev/shm " /proc/mounts
  assert_contains "$output" nosuid,nodev,noexec
}

@test "ACCEL_SHM_SIZE asks for a size, up to the administrator's maximum, and never shrinks it" {
  assert_shm_mib 1024 -e HABANA_VISIBLE_DEVICES=0 -e ACCEL_SHM_SIZE=1g
  assert_shm_mib 64 -e HABANA_VISIBLE_DEVICES=0 -e ACCEL_SHM_SIZE=1m
  write_settings <<<$'[shm]\nmaximum = "512MiB"'
  assert_shm_mib 512 -e HABANA_VISIBLE_DEVICES=0 -e ACCEL_SHM_SIZE=1g
}

@test "ACCEL_SHM_SIZE does nothing without a device" {
  assert_shm_mib 64 -e ACCEL_SHM_SIZE=1g
}

@test "the settings choose the size, or turn growing off" {
  write_settings <<<$'[shm]\nsize = "300m"'
  assert_shm_mib 300 -e HABANA_VISIBLE_DEVICES=0
  write_settings <<<$'[shm]\ngrow = false'
  assert_shm_mib 64 -e HABANA_VISIBLE_DEVICES=0
}

@test "a size that the user chose is left alone" {
  assert_shm_mib 128 -e HABANA_VISIBLE_DEVICES=0 --jq "$(shm_mount '{options: ["size=134217728"]}')"
}

@test "the host's /dev/shm and a user's volume are left alone, even at the default size" {
  for dir in /dev/shm /run/volume /var/lib/kubelet/pods/1/volumes/kubernetes.io~empty-dir/shm; do
    bind_shm "$dir" 64m
    assert_shm_mib 64 -e HABANA_VISIBLE_DEVICES=0 --jq "$BIND"
  done
}

@test "the tmpfs that Docker binds is grown in place, keeping its flags and files" {
  local dir=/var/lib/docker/containers/$ENGINE_ID/mounts/shm hostname=/var/lib/docker/containers/$ENGINE_ID/hostname
  bind_shm "$dir" 64m
  write_in_sandbox "$hostname" <<<container
  local own_file=".mounts += [{destination: \"/etc/hostname\", source: \"$hostname\", options: [\"rbind\"]}]"
  write_in_sandbox "$dir/kept" <<<shared
  run_container -e HABANA_VISIBLE_DEVICES=0 -e ACCEL_SHM_SIZE=1g --jq "$BIND | $own_file" -- sh -c 'cat /dev/shm/kept; probe shm 256'
  assert_output shared "wrote 256 MiB"
  assert_contains "$(in_sandbox findmnt -no OPTIONS "$dir")" nosuid,nodev,noexec size=1048576k
}

@test "a refused container does not grow the tmpfs that it would have bound" {
  local dir=/run/containerd/io.containerd.grpc.v1.cri/sandboxes/$ENGINE_ID/shm
  local pod='.annotations = {"io.kubernetes.cri.container-type": "container", "io.kubernetes.cri.sandbox-id": $ENV.ENGINE_ID}'
  in_sandbox mkdir -p /var/lib/kubelet/device-plugins
  bind_shm "$dir" 64m
  make_bundle -e HABANA_VISIBLE_DEVICES=0 -e AMD_VISIBLE_DEVICES=0 --jq "$BIND | $pod" -- true
  assert_refused AMD_VISIBLE_DEVICES
  assert_contains "$(in_sandbox findmnt -no OPTIONS "$dir")" size=65536k
  assert_shm_mib "$(half_of_memory)" -e HABANA_VISIBLE_DEVICES=0 --jq "$BIND | $pod"
}

@test "a container with no /dev/shm gets none" {
  run_container -e HABANA_VISIBLE_DEVICES=0 --jq '.mounts |= map(select(.destination != "/dev/shm"))' -- cat /proc/mounts
  assert_success
  refute_contains "$output" /dev/shm
}
