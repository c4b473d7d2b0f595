# The current server in a virtual machine, with our debs installed. The accelerators are simulated.
# The tests share one machine, and run in order.
# shellcheck disable=SC2016,SC2154

load ../rig/helpers
load ../rig/engines/kubernetes

vm() { "$RIG_DIR/vm" run "$VM" "$@"; }

setup_file() {
  export VM=$BATS_FILE_TMPDIR/vm
  "$REPO_DIR/scripts/package" "$VM/packages"
  "$RIG_DIR/sandbox" --host mixed -- true # Compiles the host's stand-ins.
  make_image debian "$VM/image"
  add_verbs_tools "$VM/image"
  tar -C "$VM/image" -cf "$VM/image.tar" .
  "$RIG_DIR/vm" start "$VM" 3>&-
  vm sh -ec 'dpkg -i "$0"/packages/*.deb; udevadm control --reload; systemctl daemon-reload
    echo "{\"runtimes\": {\"crun\": {\"path\": \"/usr/bin/crun\"}}}" >/etc/docker/daemon.json
    accel-ctk configure docker; systemctl restart docker; docker import "$0/image.tar" debian' "$VM"
  vm modprobe -a rdma_rxe rdma_ucm dummy
  vm sh -ec 'ip link add d0 type dummy; ip address add 192.0.2.1/24 dev d0; ip link set d0 up; rdma link add rxe0 type rxe netdev d0'
  vm env ACCEL_BUILD_DIR="$BUILD_DIR" "$RIG_DIR/vm-simulate-host" mixed
}

teardown_file() { "$RIG_DIR/vm" stop "$VM"; }

# The server's own ibv_rc_pingpong, with its libraries and its loader in /verbs.
add_verbs_tools() {
  local server file programs
  server=$("$RIG_DIR/server-root" --kernel)
  programs=$(chroot "$server" sh -c 'ls /usr/bin/ibv_rc_pingpong /usr/lib/*/libibverbs/librxe*')
  # shellcheck disable=SC2086
  for file in $programs $(chroot "$server" ldd $programs | grep -o '/[^ :]*\.so[^ :]* (' | tr -d '(' | sort -u); do
    chroot "$server" cat "$file" | install -D /dev/stdin "$1/verbs/${file##*/}"
  done
  install -D -t "$1/etc/libibverbs.d" "$server/etc/libibverbs.d/rxe.driver"
}

LOOK='probe open /dev/nvidia0; probe mknod 195:1; nvidia-smi'
GPU_1=("/dev/nvidia0 ENXIO" "195:1 EPERM" "nvidia-smi 580.95.05")

@test "udev writes the CDI files when a real driver loads" {
  vm sh -ec 'rm -rf /run/cdi/*; modprobe vgem; udevadm settle'
  wait_until 120 vm test -e /run/cdi/accel-nvidia.json
}

@test "under AppArmor, every route keeps its devices through an update and a reload, over runc and crun" {
  local route words
  for route in "--runtime nvidia -e NVIDIA_VISIBLE_DEVICES=1" "--device nvidia.com/gpu=1" "--gpus device=1" \
    "--gpus device=1 --runtime crun" "--device nvidia.com/gpu=1 --runtime crun"; do
    read -ra words <<<"$route"
    echo "$route"
    vm docker run --detach --name job --network none "${words[@]}" debian sleep 3600
    vm sh -ec 'docker update --cpus 1 --memory 1g --memory-swap 1g job; docker exec job probe open /dev/nvidia0 | grep ENXIO
      systemctl daemon-reload'
    run --separate-stderr vm docker exec job sh -c "$LOOK; cat /proc/self/attr/current /sys/fs/cgroup/memory.max"
    vm docker rm --force job
    assert_output "${GPU_1[@]}" "docker-default (enforce)" $((1 << 30))
  done
}

@test "podman update keeps the devices of every route, or over crun is refused as doctor says" {
  vm sh -ec 'accel-ctk configure podman; podman import --quiet "$0/image.tar" localhost/debian' "$VM"
  local route words
  for route in "--runtime accel -e NVIDIA_VISIBLE_DEVICES=1" "--runtime "{runc,crun}" --device nvidia.com/gpu=1"; do
    read -ra words <<<"$route"
    echo "$route"
    vm podman run --detach --replace --name job --network none --cap-add MKNOD --stop-signal KILL "${words[@]}" debian sleep 3600
    run vm podman update --memory 1g job
    if [[ $route == *crun* ]]; then assert_contains "$output" "not supported"; else assert_success; fi
    run --separate-stderr vm sh -c 'systemctl daemon-reload; podman exec job sh -c "$0"' "$LOOK"
    assert_output "${GPU_1[@]}"
  done
  assert_contains "$(vm accel-ctk doctor)" "podman update"
}

@test "the hook alone lifts the limit on locked memory, so that RDMA can register a large buffer" {
  local job='ulimit -l; ping() { LD_LIBRARY_PATH=/verbs /verbs/ld-linux* /verbs/ibv_rc_pingpong -d rxe0 -g 1 -n 1 -m 1024 -s 12000000 "$@"; }
    ping >/dev/null & sleep 10; ping 127.0.0.1 | grep -o "24000000 bytes"'
  run --separate-stderr vm docker run --rm --network host --gpus device=1 -e NVIDIA_MOFED=enabled debian sh -c "$job"
  assert_output unlimited "24000000 bytes"
}

@test "ACCEL_RDMA is all that a container needs to send a large buffer" {
  local job='ping() { LD_LIBRARY_PATH=/verbs /verbs/ld-linux* /verbs/ibv_rc_pingpong -g 1 -n 1 -m 1024 -s 12000000 "$@"; }
    echo $NCCL_IB_HCA; ping >/dev/null & sleep 10; ping 127.0.0.1 | grep -o "24000000 bytes"'
  run --separate-stderr vm docker run --rm --network host --runtime accel -e AMD_VISIBLE_DEVICES=0 -e ACCEL_RDMA=nearest debian sh -c "$job"
  assert_output "=rxe0" "24000000 bytes"
}

@test "ACCEL_NUMA runs a container on its device's node, through an update and a reload" {
  vm sh -ec 'echo 1 >/sys/bus/pci/devices/0000:43:00.0/numa_node'
  vm docker run --detach --name job --network none --runtime accel -e AMD_VISIBLE_DEVICES=0 -e ACCEL_NUMA=local debian sleep 3600
  vm sh -ec 'docker update --cpus 1 --memory 1g --memory-swap 1g job; systemctl daemon-reload'
  run --separate-stderr vm docker exec job sh -c 'cd /sys/fs/cgroup; cat cpuset.cpus.effective cpuset.mems.effective
    head -c 50000000 /dev/zero >/dev/shm/data; grep "^shmem " memory.numa_stat | cut -d" " -f2'
  vm docker rm --force job
  assert_output 1 0-1 N0=0
}

@test "a container that is bound to a NUMA node keeps that binding" {
  run --separate-stderr vm docker run --rm --network none --runtime accel --cpuset-cpus 1 --cpuset-mems 1 -e AMD_VISIBLE_DEVICES=0 \
    debian sh -c 'cat /sys/fs/cgroup/cpuset.mems.effective; probe mempolicy'
  assert_output 1 "get_mempolicy OK"
}

@test "kubelet on containerd 2 runs a pod with a GPU, which survives a reload and a restart of containerd" {
  jq -n --arg layer "sha256:$(sha256sum <"$VM/image.tar" | cut -d' ' -f1)" '{architecture: "amd64", os: "linux",
    config: {Cmd: ["sleep", "99999"], Env: ["PATH=/usr/sbin:/usr/bin"]}, rootfs: {type: "layers", diff_ids: [$layer]}}' >"$VM/config.json"
  echo '[{"Config": "config.json", "RepoTags": ["example.com/job:1"], "Layers": ["image.tar"]}]' >"$VM/manifest.json"
  tar -C "$VM" -cf "$VM/pod-image.tar" config.json manifest.json image.tar
  mkdir "$VM/pods"
  jq -n '{apiVersion: "v1", kind: "Pod", metadata: {name: "job"}, spec: {hostNetwork: true, containers: [{name: "job",
    image: "example.com/job:1", imagePullPolicy: "Never", env: [{name: "NVIDIA_VISIBLE_DEVICES", value: "1"}]}]}}' >"$VM/pods/job.json"
  jq -n --arg pods "$VM/pods" '{apiVersion: "kubelet.config.k8s.io/v1beta1", kind: "KubeletConfiguration", staticPodPath: $pods,
    cgroupDriver: "systemd", enableServer: false, resolvConf: "", makeIPTablesUtilChains: false,
    authentication: {webhook: {enabled: false}}, authorization: {mode: "AlwaysAllow"}}' >"$VM/kubelet.json"
  vm sh -ec 'containerd config default | sed -E "s/SystemdCgroup = false/SystemdCgroup = true/
      s|(sandbox = ).*|\1\"example.com/job:1\"|" >/etc/containerd/config.toml
    accel-ctk configure containerd --set-as-default --restart
    ctr --namespace k8s.io images import "$0/pod-image.tar"
    cp "$1/bin/kubelet" /usr/local/bin
    systemd-run --unit kubelet kubelet --config "$0/kubelet.json"' "$VM" "$(kubernetes_prefix)"

  local find_job='id=$(ctr --namespace k8s.io containers list --quiet "labels.\"io.kubernetes.container.name\"==job")
    in_job() { ctr --namespace k8s.io tasks exec --exec-id "look-$$" "$id" "$@"; }'
  job_runs() { sleep 5 && vm sh -c "$find_job; in_job true" 2>/dev/null; }
  wait_until 400 job_runs || fail "$(vm journalctl -u kubelet -n 20)"
  run --separate-stderr vm sh -ec "systemctl daemon-reload; systemctl restart containerd; $find_job; in_job sh -c '$LOOK'"
  assert_output "${GPU_1[@]}"
}

@test "each named runtime serves a pod on containerd 2 with the systemd driver, through CRI" {
  local class id
  vm sh -ec 'systemctl stop kubelet; accel-ctk configure containerd --remove; accel-ctk configure containerd --restart'
  for class in habana nvidia; do
    id=$(vm "$RIG_DIR/engines/cri-run" $class example.com/job:1 NVIDIA_VISIBLE_DEVICES=1)
    vm systemctl daemon-reload
    run --separate-stderr vm ctr --namespace k8s.io tasks exec --exec-id look "$id" sh -c "$LOOK"
    assert_output "${GPU_1[@]}"
    assert_equal "$(vm systemctl is-active "cri-containerd-$id.scope")" active
  done
}
