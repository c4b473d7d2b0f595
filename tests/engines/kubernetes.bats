# Who gets which device on a real Kubernetes node, with simulated hardware and stand-in device plugins.
# The AMD plugin is not started, so that one vendor has no owner.
# shellcheck disable=SC2016

load ../rig/helpers
load ../rig/engines/kubernetes

ALL_GAUDI='gaudi0 gaudi1 gaudi2 gaudi3 gaudi4 gaudi5 gaudi6 gaudi7'
ONE_CARD='limit("habana.ai/gaudi"; 1)'
ASK_ALL='env("HABANA_VISIBLE_DEVICES"; "all")'

setup_file() {
  set_up_node
  in_sandbox sh -c 'cp -P /usr/local/bin/accel-*container-* /usr/bin'
  # Pods' annotations are let through, as some clusters do, so that they can claim an identity.
  sed '/runtime_type/s/$/\n  pod_annotations = ["*"]/; /^#/d' "$REPO_DIR/runtime-config/containerd/runtimes.toml" |
    in_sandbox tee -a "$CONTAINERD_CONFIG" >/dev/null
  start_node
  start_plugin gaudi
  start_plugin nvidia
  import_job_image
  kubectl apply -k "$REPO_DIR/runtime-config/kubernetes/runtime-classes"
  wait_for_allocatable habana.ai/gaudi 8
  wait_for_allocatable nvidia.com/gpu 4
}

teardown_file() { stop_sandbox; }

teardown() {
  delete_pods
  remove_settings
}

shm_mib() { in_pod "$1" 'df -m /dev/shm' | awk 'END { print $2 }'; }
ports_of() { in_pod "$1" 'cd /sys/class/net && ls | grep ^hl | xargs'; }

@test "a pod gets its allocation and no more, whatever its variables say" {
  create_pod card "$ONE_CARD" "$ASK_ALL" 'env("HABANA_VISIBLE_MODULES"; "0,1,2,3,4,5,6,7")'
  create_pod modest "$ONE_CARD"
  create_pod nothing '.spec.runtimeClassName = "accel"' "$ASK_ALL" 'env("NVIDIA_VISIBLE_DEVICES"; "all")'
  create_pod gpu 'limit("nvidia.com/gpu"; 1)' 'env("NVIDIA_VISIBLE_DEVICES"; "all")' 'env("NVIDIA_MOFED"; "enabled")'
  wait_for_pods card modest nothing gpu

  local n modules=(5 4 7 6 2 3 0 1) uverbs=(2 3 4 5 8 9 6 7)
  n=$(allocated card AM2404)
  run in_pod card 'devices; echo $HABANA_VISIBLE_DEVICES $HABANA_VISIBLE_MODULES; probe open /dev/infiniband/*'
  assert_output "gaudi$n" "$n ${modules[n]}" "/dev/infiniband/uverbs${uverbs[n]} ENXIO"
  assert_equal "$(ports_of card)" "hl${n}p22 hl${n}p23 hl${n}p8"
  assert_contains "$(kubectl logs card)" "is narrowed to the container's allocation ($n)" kubernetes.policy
  assert_prints_nothing kubectl logs modest

  run in_pod nothing 'devices; echo $HABANA_VISIBLE_DEVICES $NVIDIA_VISIBLE_DEVICES'
  assert_output "" "void void"
  assert_contains "$(kubectl logs nothing)" {HABANA,NVIDIA}"_VISIBLE_DEVICES=all is narrowed" "(no device)"

  n=$(allocated gpu GPU-0000000)
  run in_pod gpu 'devices; echo $NVIDIA_VISIBLE_DEVICES; env -i probe load libcuda.so.1 | cut -d" " -f2; ls /dev/infiniband 2>&1 || :'
  assert_output "nvidia${n:0:1}" "GPU-0000000$n" 580.95.05 "ls: /dev/infiniband: No such file or directory"
  assert_contains "$(kubectl logs gpu)" "NVIDIA_MOFED=enabled is ignored" kubernetes.policy
}

@test "naming another pod's GPU, or posing as that pod with either engine's annotations, gives nothing" {
  start_pod owner 'limit("nvidia.com/gpu"; 1)'
  local uid uuid
  uid=$(kubectl get pod owner -o 'jsonpath={.metadata.uid}')
  uuid=GPU-$(allocated owner GPU-)
  write_settings <<<'kubernetes.trusted_namespaces = ["kube-system"]'
  start_pod other "env(\"NVIDIA_VISIBLE_DEVICES\"; \"$uuid\")" '.metadata.annotations = {
    "io.kubernetes.cri.sandbox-uid": "'"$uid"'", "io.kubernetes.cri.sandbox-namespace": "kube-system",
    "io.kubernetes.pod.uid": "'"$uid"'", "io.kubernetes.pod.namespace": "kube-system",
    "io.kubernetes.container.name": "main", "io.kubernetes.cri-o.ContainerType": "container"}'
  assert_contains "$(in_sandbox sh -c 'cat /run/containerd/*.task/k8s.io/*/config.json')" cri-o.ContainerType
  assert_prints_nothing in_pod other devices
  assert_contains "$(kubectl logs other)" "NVIDIA_VISIBLE_DEVICES=$uuid is narrowed"
}

@test "the variable counts for a vendor with no plugin, until the policy says otherwise" {
  start_pod first-try 'env("AMD_VISIBLE_DEVICES"; "0,1")'
  assert_equal "$(in_pod first-try devices)" "renderD128 renderD129"
  assert_prints_nothing kubectl logs first-try

  write_settings <<<'kubernetes.policy = "allocations"'
  start_pod forced 'env("AMD_VISIBLE_DEVICES"; "0,1")'
  assert_prints_nothing in_pod forced devices
  assert_contains "$(kubectl logs forced)" 'kubernetes.policy is "allocations"'

  write_settings <<<'kubernetes.policy = "warn"'
  start_pod migrating "$ASK_ALL"
  assert_equal "$(in_pod migrating devices)" "$ALL_GAUDI"
  assert_contains "$(kubectl logs migrating)" "would be narrowed" 'kubernetes.policy is "warn"'
}

@test "plugins and exporters get what they ask for, and leave the ports to the jobs" {
  write_settings <<<'kubernetes.trusted_namespaces = ["kube-system"]'
  create_pod administrator "$ASK_ALL" '.spec.containers[0].securityContext.privileged = true'
  create_pod capable "$ASK_ALL" '.spec.containers[0].securityContext.capabilities.add = ["SYS_ADMIN"]'
  create_pod plugin "$ASK_ALL" 'volume("/kubelet"; {hostPath: {path: "/var/lib/kubelet/device-plugins"}})'
  create_pod exporter "$ASK_ALL" 'volume("/kubelet"; {hostPath: {path: "/var/lib/kubelet/pod-resources/"}})'
  create_pod trusted "$ASK_ALL" '.metadata.namespace = "kube-system"'
  wait_for_pods administrator capable plugin exporter
  assert_prints_nothing in_pod capable devices
  wait_for_pods --namespace kube-system trusted
  local pod
  # The engine itself gives a privileged pod every device file.
  assert_contains "$(in_pod administrator devices)" "$ALL_GAUDI"
  assert_prints_nothing ports_of administrator
  for pod in plugin exporter; do
    assert_equal "$(in_pod $pod devices)" "$ALL_GAUDI"
    assert_prints_nothing ports_of $pod
  done
  assert_equal "$(kubectl exec --namespace kube-system trusted -- devices)" "$ALL_GAUDI"
  start_pod job 'limit("habana.ai/gaudi"; 8)'
  assert_equal "$(ports_of job | wc -w)" 24
  kubectl delete pod --namespace kube-system trusted --wait=false
}

@test "an allocated card whose port is taken fails to start, and says so" {
  start_container -e HABANA_VISIBLE_DEVICES=3
  create_pod job 'limit("habana.ai/gaudi"; 8)' '.spec.restartPolicy = "Never"'
  kubectl wait --for 'jsonpath={.status.phase}=Failed' --timeout 180s pod/job
  runtime delete --force "$ID"
  assert_contains "$(kubectl get pod job -o 'jsonpath={..state.terminated.message}')" "port hl3p" "another container holds it"
}

@test "a pod's /dev/shm grows and stays shared; an emptyDir, the host's and a deviceless pod's do not change" {
  local before
  before=$(in_sandbox grep ' /dev/shm ' /proc/mounts)
  create_pod grown "$ONE_CARD" 'limit("memory"; "1Gi")' '.spec.containers += [{name: "side", image: .spec.containers[0].image}]'
  create_pod volume "$ONE_CARD" 'volume("/dev/shm"; {emptyDir: {medium: "Memory", sizeLimit: "64Mi"}})'
  create_pod host "$ONE_CARD" '.spec.hostIPC = true'
  create_pod plain
  wait_for_pods grown volume host plain

  assert_equal "$(shm_mib grown)" 512
  run in_pod grown 'probe shm 200 && echo shared >/dev/shm/note'
  assert_output "wrote 200 MiB"
  run kubectl exec grown --container side -- sh -c 'cat /dev/shm/note; devices'
  assert_output shared
  assert_contains "$(in_pod grown 'grep /dev/shm /proc/mounts')" nosuid,nodev,noexec
  assert_equal "$(shm_mib volume) $(shm_mib plain)" "64 64"
  assert_equal "$(in_sandbox grep ' /dev/shm ' /proc/mounts)" "$before"

  # Four sandboxes, the side container and the plain one.
  run in_sandbox sh -c 'for bundle in /run/containerd/*.task/k8s.io/*; do
    [ -e $bundle/accel-plan.json ] || jq -r ".annotations | select(.\"io.kubernetes.cri.sandbox-namespace\" == \"default\")
      | .\"io.kubernetes.cri.container-type\"" $bundle/config.json; done | sort | xargs'
  assert_output "container container sandbox sandbox sandbox sandbox"
}

# survives LOW_LEVEL_RUNTIME
survives() {
  write_settings <<<"runtimes = [\"$1\"]"
  start_pod job "$ONE_CARD" 'limit("nvidia.com/gpu"; 1)' 'limit("memory"; "256Mi")'
  local id card gpu
  id=$(kubectl get pod job -o 'jsonpath={.status.containerStatuses[0].containerID}')
  in_sandbox "$1" --root /run/containerd/runc/k8s.io state "${id##*/}" >/dev/null
  card=$(allocated job AM2404) gpu=$(allocated job GPU-0000000)
  check() {
    run in_pod job 'devices; probe open /dev/infiniband/* /dev/nvidiactl | cut -d" " -f2; ls /sys/class/net | grep -c ^hl
      echo $((0x$(sed -n "s/CapEff:.//p" /proc/self/status) >> 23 & 1))'
    assert_output "gaudi$card nvidia${gpu:0:1}" ENXIO ENXIO 3 1
  }
  check
  assert_prints 128 shm_mib job

  kubectl patch pod job --subresource resize --patch '{"spec": {"containers": [{"name": "main", "resources":
    {"limits": {"memory": "512Mi"}, "requests": {"memory": "512Mi"}}}]}}'
  kubectl wait --for 'jsonpath={.status.containerStatuses[0].resources.limits.memory}=512Mi' --timeout 180s pod/job
  assert_equal "$(kubectl get pod job -o 'jsonpath={.status.containerStatuses[0].containerID}')" "$id"
  check
  assert_prints 256 shm_mib job

  ctr tasks kill "${id##*/}"
  kubectl wait --for 'jsonpath={.status.containerStatuses[0].restartCount}=1' --timeout 180s pod/job
  wait_for_pods job
  check
}

@test "devices survive exec, a resize and a restart over runc" { survives runc; }
@test "devices survive exec, a resize and a restart over crun" { survives crun; }

@test "the policy holds while a plugin is down, and after a reboot that empties kubelet's record" {
  start_pod job 'limit("nvidia.com/gpu"; 1)'
  local gpu id
  gpu=$(allocated job GPU-0000000)
  stop_plugin gaudi
  stop_plugin nvidia
  wait_for_allocatable habana.ai/gaudi 0
  id=$(kubectl get pod job -o 'jsonpath={.status.containerStatuses[0].containerID}')
  ctr tasks kill "${id##*/}"
  start_pod early "$ASK_ALL"
  assert_prints_nothing in_pod early devices
  kubectl wait --for 'jsonpath={.status.containerStatuses[0].restartCount}=1' --timeout 180s pod/job
  wait_for_pods job
  assert_equal "$(in_pod job devices)" "nvidia${gpu:0:1}"

  delete_pods
  stop_kubelet
  stop_containerd
  in_sandbox rm "$KUBELET_RECORD"
  start_containerd
  start_kubelet
  start_pod earlier "$ASK_ALL"
  assert_prints_nothing in_pod earlier devices
  assert_contains "$(kubectl logs earlier)" "a device plugin has owned this node's Gaudi devices"

  start_plugin gaudi
  start_plugin nvidia
  wait_for_allocatable habana.ai/gaudi 8
  start_pod job "$ONE_CARD" "$ASK_ALL"
  assert_equal "$(in_pod job devices)" "gaudi$(allocated job AM2404)"
}
