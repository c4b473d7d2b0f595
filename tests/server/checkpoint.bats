# A dump and a restore with the server's real CRIU, for a job that has the driver loaded. The devices are simulated.
# It runs in a plain sandbox, because the server's /proc/sys is read-only.
# shellcheck disable=SC2016,SC2154

load ../e2e/sharing
load ../rig/engines/podman

setup() {
  local server
  server=$("$RIG_DIR/server-root")
  start_sandbox --host mixed
  write_in_sandbox /usr/local/sbin/criu <<END
#!/bin/sh
exec $server/usr/lib/x86_64-linux-gnu/ld-linux-x86-64.so.2 --library-path $server/usr/lib/x86_64-linux-gnu $server/usr/sbin/criu "\$@"
END
  in_sandbox chmod +x /usr/local/sbin/criu
}

teardown() { stop_sandbox; }

restore() {
  run in_sandbox sh -c 'accel-container-runtime restore --detach --image-path "$0/images" --work-path "$0/work" --bundle "$0" "$1" >"$0/restore.log" 2>&1 ||
    { cat "$0/restore.log"; exit 1; }' "$BUNDLE" "$ID" </dev/null 3>&-
}

@test "a restored job has its GPU and its driver, and is refused while another container has that GPU" {
  make_bundle -e NVIDIA_VISIBLE_DEVICES=free:1 --jq 'del(.linux.seccomp)' -- sh -c 'LD_PRELOAD=libcuda.so.1 exec /bin/dynamic-sleep 3600'
  cp /bin/sleep "$BUNDLE/rootfs/bin/dynamic-sleep"
  local bundle=$BUNDLE id=$ID
  runtime run --detach --bundle "$BUNDLE" "$ID" </dev/null &>/dev/null 3>&-
  wait_until 60 runtime exec "$ID" grep -q libcuda /proc/1/maps
  runtime checkpoint --image-path "$BUNDLE/images" --work-path "$BUNDLE/work" "$ID" || fail "$(tail "$BUNDLE/work/dump.log")"
  holds ""
  start_container -e NVIDIA_VISIBLE_DEVICES=0
  local other=$ID
  BUNDLE=$bundle ID=$id
  restore
  assert_failure
  assert_contains "$output" "the checkpoint was made with nvidia 0"
  end_container "$other"
  restore
  assert_success || fail "$(tail "$BUNDLE/work/restore.log")"
  holds 0
  run --separate-stderr runtime exec "$ID" sh -c 'grep -q libcuda /proc/1/maps && probe open /dev/nvidia1 && nvidia-smi' </dev/null
  assert_output "/dev/nvidia1 ENXIO" "nvidia-smi 580.95.05"
}

@test "podman container checkpoint and restore keep the GPU" {
  set_up_podman
  in_sandbox accel-ctk configure podman
  podman_import debian
  podman run --detach --name job --runtime accel -e NVIDIA_VISIBLE_DEVICES=free:1 debian sleep 3600 3>&-
  podman container checkpoint job 3>&-
  holds ""
  podman container restore job 3>&-
  holds 0
  run --separate-stderr podman exec job sh -c 'probe open /dev/nvidia1 && nvidia-smi' 3>&-
  assert_output "/dev/nvidia1 ENXIO" "nvidia-smi 580.95.05"
}
