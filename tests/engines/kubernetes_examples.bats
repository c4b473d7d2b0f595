# The examples in runtime-config/kubernetes/ on a real node, with simulated hardware and stand-in device plugins.
# Each runs as it is, and again without its runtimeClassName once we are the default runtime.
# shellcheck disable=SC2016

load ../rig/helpers
load ../rig/engines/kubernetes

EXAMPLES=$REPO_DIR/runtime-config/kubernetes/examples
ALL_GAUDI='gaudi0 gaudi1 gaudi2 gaudi3 gaudi4 gaudi5 gaudi6 gaudi7'

# Like the vendors' images, these ask for every device.
import_example_images() {
  local root=$SANDBOX/example program
  make_job_root "$root"
  cat >"$root/usr/bin/train" <<'SH'
#!/bin/sh
devices
echo "verbs $(probe open /dev/infiniband/* | grep -c ENXIO) ports $(ls /sys/class/net | grep -c ^hl)"
echo "SYS_NICE $((0x$(sed -n 's/CapEff:.//p' /proc/self/status) >> 23 & 1))"
probe shm 100
SH
  chmod +x "$root/usr/bin/train"
  for program in /usr/sbin/dropbear /usr/bin/dbclient; do
    cp "$program" "$root$program"
    ldd "$program" | awk '$3 ~ /^\// { print $3 }' | xargs cp -L -t "$root/usr/lib/$(cc -print-multiarch)"
  done
  mkdir -m 700 "$root/root/.ssh" "$root/etc/dropbear"
  dropbearkey -t ed25519 -f "$root/root/.ssh/id_dropbear" 2>/dev/null | grep ^ssh- >"$root/root/.ssh/authorized_keys"

  containerd_import "$root" '{"Cmd": ["train"], "Env": ["HABANA_VISIBLE_DEVICES=all"]}' example.com/gaudi-training:1
  containerd_import "$root" '{"Cmd": ["train"], "Env": ["NVIDIA_VISIBLE_DEVICES=all"]}' example.com/cuda-training:1
  containerd_import "$root" '{"Cmd": ["train"]}' example.com/rocm-training:1
  containerd_import "$root" '{"Cmd": ["dropbear", "-FERs", "-p", "127.0.0.1:22"], "Env": ["HABANA_VISIBLE_DEVICES=all"]}' \
    example.com/gaudi-mpi-worker:1
}

# containerd passes huge page limits on only where it sees their controller. Where the machine has none, it is
# shown the folder, and the limits are taken out again behind our runtime, because runc could not set them.
simulate_missing_hugetlb_controller() {
  if in_sandbox test -e /sys/fs/cgroup/hugetlb -o -e /sys/fs/cgroup/cgroup.controllers; then return; fi
  in_sandbox mkdir /sys/fs/cgroup/hugetlb
  write_in_sandbox /usr/local/sbin/runc <<SH
#!/bin/sh
for word; do
  if [ "\$last" = --bundle ]; then sed -i 's/"hugepageLimits":/"unenforced":/' "\$word/config.json"; fi
  last=\$word
done
exec $(command -v runc) "\$@"
SH
  in_sandbox chmod +x /usr/local/sbin/runc
  in_sandbox ln -s ../sbin/runc /usr/local/bin/runc
}

setup_file() {
  set_up_node
  simulate_missing_hugetlb_controller
  in_sandbox sed -i '/sandbox_image/a disable_hugetlb_controller = false' "$CONTAINERD_CONFIG"
  in_sandbox accel-ctk configure containerd
  start_node
  start_controllers
  start_plugin gaudi
  start_plugin nvidia
  start_plugin amd
  import_job_image
  import_example_images
  kubectl apply -k "$REPO_DIR/runtime-config/kubernetes/runtime-classes"
  wait_for_allocatable habana.ai/gaudi 8
  wait_for_allocatable nvidia.com/gpu 4
  wait_for_allocatable amd.com/gpu 8
}

teardown_file() { stop_sandbox; }

teardown() {
  kubectl delete jobs --all
  delete_pods
}

apply() {
  if [[ -n ${WITHOUT_CLASS-} ]]; then grep -v runtimeClassName "$EXAMPLES/$1.yaml"; else cat "$EXAMPLES/$1.yaml"; fi |
    kubectl apply -f - >/dev/null
}

# finish KIND/NAME: sets output and lines to what it printed, and warnings to ours.
finish() {
  local goal='jsonpath={.status.phase}=Succeeded' log
  if [[ $1 == job/* ]]; then goal='jsonpath={.status.succeeded}=1'; fi
  kubectl wait --for "$goal" --timeout 180s "$1" >/dev/null || fail "$(kubectl describe pods)" "$(kubectl logs "$1")"
  log=$(kubectl logs "$1")
  warnings=$(sed -n '/^accel-container/p' <<<"$log")
  run sed '/^accel-container/d' <<<"$log"
}

run_gaudi_jobs() {
  apply gaudi-1
  finish job/gaudi-1
  [[ ${lines[0]} == gaudi[0-7] ]]
  assert_output "${lines[0]}" "verbs 1 ports 3" "SYS_NICE 1" "wrote 100 MiB"
  assert_contains "$warnings" "HABANA_VISIBLE_DEVICES=all is narrowed"
  refute_contains "$warnings" SIGBUS
  local job
  for job in gaudi-8-host-ipc gaudi-8; do
    wait_for_free_ports
    apply $job
    finish job/$job
    assert_output "$ALL_GAUDI" "verbs 8 ports 24" "SYS_NICE 1" "wrote 100 MiB"
    assert_equal "$warnings" ""
  done
}

run_gpu_pods() {
  apply nvidia-2
  apply amd-8
  finish pod/nvidia-2
  [[ ${lines[0]} == nvidia[0-3]\ nvidia[0-3] ]] || fail "$output"
  assert_equal "${lines[3]}" "wrote 100 MiB"
  finish pod/amd-8
  assert_output "$(echo renderD{128..135})" "verbs 0 ports 0" "SYS_NICE 0" "wrote 100 MiB"
}

log_in() { in_pod mpi-worker "dbclient -y -y root@127.0.0.1 '$1' 2>/dev/null"; }

run_mpi_worker() {
  wait_for_free_ports
  apply mpi-worker
  wait_for_pods mpi-worker
  eventually log_in true
  run log_in 'echo ${HABANA_VISIBLE_DEVICES-lost}; train; probe open /dev/accel/* | grep -c ENXIO
    ip -o address show hl7p23 | grep -o "10\.[0-9./]*" | head -n 1; ls /etc/habanalabs'
  assert_output lost "$ALL_GAUDI" "verbs 8 ports 24" "SYS_NICE 1" "wrote 100 MiB" 16 10.7.23.1/24 \
    gaudinet.json macAddrInfo.json
  assert_equal "$(log_in 'cat /etc/habanalabs/macAddrInfo.json' | jq '.MAC_ADDR_INFO | length')" 8
}

@test "the Gaudi Jobs run" { run_gaudi_jobs; }
@test "the NVIDIA and AMD pods run" { run_gpu_pods; }
@test "a login to the MPI worker has the cards and their ports" { run_mpi_worker; }

@test "a Gaudi pod without huge pages is told which line to add" {
  start_pod forgetful 'limit("habana.ai/gaudi"; 1)'
  assert_contains "$(kubectl logs forgetful)" SIGBUS "hugepages-2Mi: "
}

@test "as the default runtime, all of them run with no class, beside an ordinary pod" {
  in_sandbox accel-ctk configure containerd --set-as-default
  stop_containerd
  start_containerd
  start_pod ordinary 'del(.spec.runtimeClassName)'
  assert_contains "$(in_sandbox sh -c 'cat /run/containerd/*.task/k8s.io/*/runtime')" accel-container-runtime
  WITHOUT_CLASS=1
  run_gpu_pods
  run_gaudi_jobs
  run_mpi_worker

  run in_pod ordinary 'devices; df -m /dev/shm | awk "END { print \$2 }"; env | grep -c -e VISIBLE -e ACCEL || :'
  assert_output "" 64 0
  assert_prints_nothing kubectl logs ordinary
}
