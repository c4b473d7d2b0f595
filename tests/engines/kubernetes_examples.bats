# The examples in runtime-config/kubernetes/ on a real node, with simulated hardware and stand-in device plugins.
# Each runs as it is, and all but the MPIJob again without its runtimeClassName once we are the default runtime.
# shellcheck disable=SC2016

load ../rig/helpers
load ../rig/engines/kubernetes

EXAMPLES=$REPO_DIR/runtime-config/kubernetes/examples
ALL_GAUDI='gaudi0 gaudi1 gaudi2 gaudi3 gaudi4 gaudi5 gaudi6 gaudi7'

# Like the vendors' images, these ask for every device.
import_example_images() {
  local root=$SANDBOX/example
  make_job_root "$root"
  cat >"$root/usr/bin/train" <<'SH'
#!/bin/sh
devices
echo "verbs $(probe open /dev/infiniband/* | grep -c ENXIO) ports $(ls /sys/class/net | grep -c ^hl)"
echo "SYS_NICE $((0x$(sed -n 's/CapEff:.//p' /proc/self/status) >> 23 & 1))"
probe shm 100
SH
  chmod +x "$root/usr/bin/train"
  containerd_import "$root" '{"Cmd": ["train"], "Env": ["HABANA_VISIBLE_DEVICES=all"]}' example.com/gaudi-training:1
  containerd_import "$root" '{"Cmd": ["train"], "Env": ["NVIDIA_VISIBLE_DEVICES=all"]}' example.com/cuda-training:1
  containerd_import "$root" '{"Cmd": ["train"]}' example.com/rocm-training:1
  import_mpi_image
}

# As in Gaudi's images, sshd uses PAM. The job sums over all ranks, and each says what it has.
import_mpi_image() {
  local root=$SANDBOX/mpi part
  "$RIG_DIR/make-mpi-image" "$root"
  sed -i 's/UsePAM no/UsePAM yes/' "$root/etc/ssh/sshd_config"
  # The package's own pam.d/sshd includes these, which an installation script would have written.
  for part in auth account session password; do echo "$part required pam_permit.so" >"$root/etc/pam.d/common-$part"; done
  cat >"$root/root/train.py" <<'PYTHON'
import glob, os, runpy, sys
os.environ["CARDS"] = ",".join(sorted(path[-1] for path in glob.glob("/dev/accel/accel?")))
os.environ["PORTS"] = str(len(glob.glob("/sys/class/net/hl*")))
os.environ["FILES"] = ",".join(sorted(os.listdir("/etc/habanalabs")))
sys.argv[1:] = ["HABANA_VISIBLE_MODULES", "CARDS", "PORTS", "FILES", "MASTER_ADDR"]
runpy.run_path("/usr/bin/allreduce")
PYTHON
  containerd_import "$root" '{"WorkingDir": "/root", "Env": ["HABANA_VISIBLE_DEVICES=all"]}' example.com/gaudi-mpi:1
  rm -r "$root"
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
  use_pod_network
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

# mpi_pod ROLE NAME JQ_FILTER: creates a pod from the MPIJob's template, as the MPI Operator would.
mpi_pod() {
  kubectl label --local -f "$EXAMPLES/gaudi-mpijob.yaml" example=yes -o json |
    jq --arg role "$1" --arg name "$2" '{apiVersion: "v1", kind: "Pod", metadata: {$name},
      spec: (.spec.mpiReplicaSpecs[$role].template.spec + {restartPolicy: "Never", terminationGracePeriodSeconds: 1})} | '"$3" |
    kubectl create -f - >/dev/null
}

sshd_listens() { kubectl logs "$1" | grep -q 'Server listening'; }

@test "the Gaudi Jobs run" { run_gaudi_jobs; }
@test "the NVIDIA and AMD pods run" { run_gpu_pods; }

# Both workers are on this one node, so each has two cards. The ranks are not bound to its few cores.
@test "the MPIJob's ranks start over SSH in two workers, know their modules, and get the right sum" {
  local worker cards modules=(5 4 7 6 2 3 0 1) addresses=() expected=() rank=0
  for worker in worker-{0,1}; do
    mpi_pod Worker "$worker" '.spec.containers[0].resources.limits += {"habana.ai/gaudi": 2, memory: "8Gi", "hugepages-2Mi": "4Gi"}'
  done
  for worker in worker-{0,1}; do
    eventually sshd_listens "$worker"
    addresses+=("$(kubectl get pod "$worker" -o 'jsonpath={.status.podIP}')")
    read -ra cards <<<"$(allocated "$worker" AM2404)"
    for _ in "${cards[@]}"; do
      expected+=("rank $((rank++)) of 4: sum 10 HABANA_VISIBLE_MODULES=$(in_pod "$worker" 'echo $HABANA_VISIBLE_MODULES')")
      [[ ${expected[-1]} =~ =(${modules[cards[0]]},${modules[cards[1]]}|${modules[cards[1]]},${modules[cards[0]]})$ ]]
      expected[-1]+=" CARDS=${cards[0]},${cards[1]} PORTS=6 FILES=gaudinet.json,macAddrInfo.json MASTER_ADDR=${addresses[0]}"
    done
  done
  kubectl create configmap hosts --from-literal "hostfile=$(printf '%s slots=2\n' "${addresses[@]}")"$'\n'
  mpi_pod Launcher launcher '.spec.volumes = [{name: "hosts", configMap: {name: "hosts"}}]
    | .spec.containers[0] += {volumeMounts: [{name: "hosts", mountPath: "/etc/mpi"}],
        env: [{name: "OMPI_MCA_orte_default_hostfile", value: "/etc/mpi/hostfile"}]}
    | .spec.containers[0].args[0] |= sub("--bind-to .* --rank-by core"; "--bind-to none")'
  finish pod/launcher
  assert_output "${expected[@]}"
}

@test "a Gaudi pod without huge pages is told which line to add" {
  start_pod forgetful 'limit("habana.ai/gaudi"; 1)'
  assert_contains "$(kubectl logs forgetful)" SIGBUS "hugepages-2Mi: "
}

@test "as the default runtime, the Jobs and pods run with no class, beside an ordinary pod" {
  in_sandbox accel-ctk configure containerd --set-as-default
  stop_containerd
  start_containerd
  start_pod ordinary 'del(.spec.runtimeClassName)'
  assert_contains "$(in_sandbox sh -c 'cat /run/containerd/*.task/k8s.io/*/runtime')" accel-container-runtime
  WITHOUT_CLASS=1
  run_gpu_pods
  run_gaudi_jobs

  run in_pod ordinary 'devices; df -m /dev/shm | awk "END { print \$2 }"; env | grep -c -e VISIBLE -e ACCEL || :'
  assert_output "" 64 0
  assert_prints_nothing kubectl logs ordinary
}
