# In a user namespace the runtime binds the host's nodes, so the host's permissions decide.
# shellcheck disable=SC2016

# bats file_tags=cgroups

load helpers

setup_file() { start_sandbox --host mixed; }
teardown_file() { stop_sandbox; }

NEW_USER_NAMESPACE='.linux.namespaces += [{type: "user"}] | .process.user.additionalGids = []'

# make_remapped_bundle GID_RANGES OPTION...: as under Docker's userns-remap, root is the host's user 100000.
make_remapped_bundle() {
  make_bundle --jq "$NEW_USER_NAMESPACE"' | .linux.uidMappings = [{containerID: 0, hostID: 100000, size: 2000}]' \
    --jq ".linux.gidMappings = .linux.uidMappings + $1" "${@:2}"
  chown -hR 100000:100000 "$BUNDLE/rootfs"
}

# make_rootless_bundle OPTION...: what `runc spec --rootless` changes, for user 1000.
make_rootless_bundle() {
  make_bundle --jq "$NEW_USER_NAMESPACE"' | .linux.uidMappings = [{containerID: 0, hostID: 1000, size: 1}]
    | .linux.gidMappings = .linux.uidMappings | del(.linux.resources) | .mounts[].options -= ["gid=5"]
    | .mounts |= map(select(.type != "cgroup"))' "$@"
  chown -hR 1000:1000 "$BUNDLE"
}

# run_rootless SETPRIV_OPTION: which gives the user's groups.
run_rootless() {
  run --separate-stderr in_sandbox setpriv --reuid 1000 --regid 1000 "$1" \
    accel-container-runtime --root "$BUNDLE/state" run --bundle "$BUNDLE" "$ID"
}

@test "a node that is open to all opens, and the driver loads from a cache that the container's root owns" {
  make_remapped_bundle '[]' -e NVIDIA_VISIBLE_DEVICES=0 -- \
    sh -c 'probe open /dev/nvidia1; nvidia-smi; stat -c %u:%g /etc/ld.so.cache; ldconfig && nvidia-smi'
  run --separate-stderr runtime run --bundle "$BUNDLE" "$ID"
  assert_output "/dev/nvidia1 ENXIO" "nvidia-smi 580.95.05" 0:0 "nvidia-smi 580.95.05"
}

@test "a node's group is added where it is mapped, for exec too" {
  make_remapped_bundle '[{containerID: 5109, hostID: 109, size: 1}]' -e HABANA_VISIBLE_DEVICES=0 --user 1000 -- \
    sh -c 'probe open /dev/accel/accel0; id -G; sleep 3600'
  create_as_engine
  runtime start "$ID"
  wait_until 60 grep -q 1000 "$BUNDLE.out"
  assert_equal "$(<"$BUNDLE.out")" $'/dev/accel/accel0 ENXIO\n1000 5109'
  run --separate-stderr exec_as_engine sh -c 'probe open /dev/accel/accel0; id -G'
  assert_output "/dev/accel/accel0 ENXIO" "1000 5109"
}

@test "where the group is not mapped, a warning says what to change, and the host's node stays as it was" {
  make_remapped_bundle '[]' -e AMD_VISIBLE_DEVICES=0 -- probe open /dev/kfd
  run --separate-stderr runtime run --bundle "$BUNDLE" "$ID"
  assert_output "/dev/kfd EACCES"
  assert_contains "${stderr-}" warning /dev/kfd 0666
  assert_equal "$(in_sandbox stat -c '%a %u:%g' /dev/kfd)" "660 0:109"
}

@test "rootless runc gets a GPU, its driver and a large /dev/shm" {
  make_rootless_bundle -e NVIDIA_VISIBLE_DEVICES=0 -- sh -c 'probe open /dev/nvidia[0-9]; nvidia-smi; probe shm 256'
  run_rootless --clear-groups
  assert_output "/dev/nvidia1 ENXIO" "nvidia-smi 580.95.05" "wrote 256 MiB"
}

@test "rootless runc gets a card whose group the user is in, and is otherwise told to join it" {
  make_rootless_bundle -e HABANA_VISIBLE_DEVICES=0 -- probe open /dev/accel/accel0
  run_rootless --clear-groups
  assert_failure
  assert_contains "${stderr-}" /dev/accel/accel0 "join the group"
  run_rootless --groups=109
  assert_output "/dev/accel/accel0 ENXIO"
}
