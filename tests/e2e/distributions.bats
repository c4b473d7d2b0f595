# configure and doctor on each Kubernetes distribution's files, as its source writes them. No distribution runs here.
# shellcheck disable=SC2016,SC2154

load helpers

CRI='plugins."io.containerd.grpc.v1.cri".containerd'

setup() {
  start_sandbox --host h100-8
  in_sandbox rm -rf /etc/containerd /etc/crio
  in_sandbox mkdir -p /var/lib/kubelet/device-plugins
}
teardown() { stop_sandbox; }

# runtime_table NAME PROGRAM [TABLE]
runtime_table() {
  printf '[%s.runtimes.%s]\nruntime_type = "io.containerd.runc.v2"\n' "${3:-$CRI}" "$1"
  printf '[%s.runtimes.%s.options]\nBinaryName = "%s"\nSystemdCgroup = true\n' "${3:-$CRI}" "$1" "$2"
}

fingerprint() { in_sandbox sh -c 'find /etc/k0s /etc/containerd /etc/systemd /etc/accel-* /var/snap /var/lib/rancher -type f -exec md5sum {} + 2>/dev/null | sort'; }

configure() {
  run --separate-stderr in_sandbox accel-ctk configure containerd --json "$@"
  assert_success
}

restart_command() { jq -r .restart_command <<<"$output"; }
toml_get() { in_sandbox python3 -c 'import sys, tomllib; print(eval("d" + sys.argv[2], {"d": tomllib.load(open(sys.argv[1], "rb"))}))' "$@"; }

# assert_round_trip FINGERPRINT_BEFORE
assert_round_trip() {
  configure
  assert_equal "$(jq .changed <<<"$output")" false
  assert_contains "$(in_sandbox accel-ctk doctor)" "containerd: registered"
  configure --remove
  assert_equal "$(fingerprint)" "$1"
}

@test "k0s gets a drop-in of its own file's version, and no restart" {
  local version before table=$CRI
  in_sandbox install -D /usr/sbin/runc /var/lib/k0s/bin/runc
  for version in 2 3; do
    printf '# k0s_managed=true\nversion = %s\nimports = ["%s"]\n' $version \
      "$( ((version == 2)) && echo /run/k0s/containerd-cri.toml || echo '/etc/k0s/containerd.d/*.toml')" | write_in_sandbox /etc/k0s/containerd.toml
    { echo 'version = 2' && runtime_table runc ""; } | write_in_sandbox /run/k0s/containerd-cri.toml
    ((version == 2)) || table=${CRI/grpc.v1.cri/cri.v1.runtime}
    before=$(fingerprint)
    configure --set-as-default
    assert_equal "$(restart_command) $(toml_get /etc/k0s/containerd.d/zz-accel.toml '["version"]')" "null $version"
    assert_contains "$(in_sandbox cat /etc/k0s/containerd.d/zz-accel.toml)" "[$table.runtimes.habana]"
    assert_contains "$(in_sandbox cat /etc/accel-container-runtime/engines/containerd.toml)" /var/lib/k0s/bin/runc
    in_sandbox test ! -e /etc/containerd
    in_sandbox sh -c 'grep -v -e ^version -e ^# /etc/k0s/containerd.d/zz-accel.toml >>/run/k0s/containerd-cri.toml' # As k0s merges it.
    assert_round_trip "$before"
  done
}

@test "--remove on k0s also takes back what an earlier release wrote into the usual file" {
  configure
  write_in_sandbox /etc/k0s/containerd.toml <<<$'# k0s_managed=true\nversion = 2'
  configure --remove
  in_sandbox test ! -e /etc/containerd/config.toml
}

@test "microk8s gets its template edited, and its kubelet's folder is found" {
  local template=/var/snap/microk8s/current/args/containerd-template.toml kubelet=/var/snap/microk8s/common/var/lib/kubelet before
  { printf 'version = 2\n[%s]\ndefault_runtime_name = "${RUNTIME}"\n' "$CRI" && runtime_table runc "" &&
    runtime_table nvidia-container-runtime nvidia-container-runtime; } | write_in_sandbox $template
  in_sandbox sh -c 'rm -r /var/lib/kubelet; mkdir -p "$0/device-plugins"' $kubelet
  assert_contains "$(in_sandbox accel-ctk doctor)" "kubelet's record is in $kubelet"
  before=$(fingerprint)
  configure
  assert_equal "$(restart_command)" "systemctl restart snap.microk8s.daemon-containerd"
  assert_contains "$(in_sandbox cat $template)" 'runtimes.habana]' '"${RUNTIME}"'
  assert_equal "$(in_sandbox accel-ctk config get kubernetes.kubelet_directory)" $kubelet
  assert_round_trip "$before"
}

@test "an EKS node gets its registration back at each boot" {
  local original before command
  original=$(printf 'version = 2\n[%s]\ndefault_runtime_name = "nvidia"\n' "$CRI" && runtime_table nvidia /usr/bin/nvidia-container-runtime)
  write_in_sandbox /etc/containerd/config.toml <<<"$original"
  in_sandbox touch /usr/bin/nodeadm
  before=$(fingerprint)
  configure --replace --set-as-default
  assert_equal "$(restart_command)" "systemctl daemon-reload && systemctl restart containerd"
  local registered
  registered=$(in_sandbox cat /etc/containerd/config.toml)
  write_in_sandbox /etc/containerd/config.toml <<<"$original"
  command=$(in_sandbox sed -n 's/^ExecStartPre=-//p' /etc/systemd/system/containerd.service.d/zz-accel.conf)
  in_sandbox sh -c "$command"
  assert_equal "$(in_sandbox cat /etc/containerd/config.toml)" "$registered"
  assert_round_trip "$before"
  assert_contains "$(restart_command)" daemon-reload
}

@test "on AKS, doctor names the vendor's runtime as outside the policy, and --replace takes it over" {
  local table=${CRI/grpc.v1.cri/cri.v1.runtime} before
  { printf 'version = 2\n[%s]\ndefault_runtime_name = "nvidia-container-runtime"\n' "$table" &&
    runtime_table nvidia-container-runtime /usr/bin/nvidia-container-runtime "$table" && runtime_table untrusted /usr/bin/runc "$table"; } |
    write_in_sandbox /etc/containerd/config.toml
  in_sandbox mkdir -p /opt/azure/containers
  before=$(fingerprint)
  configure
  assert_contains "$(in_sandbox accel-ctk doctor)" "does not cover the runtime nvidia-container-runtime" "configure containerd --replace"
  configure --replace
  run toml_get /etc/containerd/config.toml '["plugins"]["io.containerd.cri.v1.runtime"]["containerd"]["runtimes"]["nvidia-container-runtime"]["options"]'
  assert_output "{'BinaryName': '/usr/local/bin/accel-nvidia-container-runtime', 'SystemdCgroup': True}"
  run in_sandbox accel-ctk doctor
  assert_contains "$output" "outside the policy: " untrusted
  refute_contains "$output" "does not cover"
  refute_contains "$output" "name no runtime class"
  assert_round_trip "$before"
}

@test "in Docker too, our vendors' runtimes are taken over under any name, and no other vendor's" {
  local original='{"default-runtime": "gpu", "runtimes": {"gpu": {"path": "nvidia-container-runtime"}, "fpga": {"path": "xilinx-container-runtime"}}}'
  write_in_sandbox /etc/docker/daemon.json <<<"$original"
  in_sandbox sh -c 'accel-ctk configure docker --replace && accel-ctk configure docker'
  assert_equal "$(in_sandbox jq -r '.runtimes | .gpu.path + " " + .fpga.path' /etc/docker/daemon.json)" \
    "/usr/local/bin/accel-container-runtime xilinx-container-runtime"
  in_sandbox accel-ctk configure docker --remove
  assert_equal "$(in_sandbox cat /etc/docker/daemon.json)" "$original"
}

@test "Talos, Bottlerocket and a wrong name are refused, and nothing is written" {
  for id in talos '"bottlerocket"'; do
    write_in_sandbox /etc/os-release <<<"ID=$id"
    run in_sandbox accel-ctk configure containerd
    assert_failure
    assert_contains "$output" "this is a ${id//\"/} node" "put the toolkit in a"
  done
  run in_sandbox accel-ctk configure containerd --distribution k4s
  assert_contains "$status $output" "1 " "choose from " k3s
  run in_sandbox accel-ctk configure docker --distribution k3s
  assert_contains "$output" "is for containerd, not docker"
  in_sandbox test ! -e /etc/containerd
}
