# The Kubernetes policy where the real node of tests/engines cannot show it. The hardware is simulated.
# shellcheck disable=SC2016,SC2154

# bats file_tags=cgroups

load helpers
load pod_policy

CARDS=(sh -c 'echo $(ls /dev/accel 2>/dev/null | grep -v control)')

setup_file() { start_sandbox --host gaudi2-8; }
teardown_file() { stop_sandbox; }
setup() { reset_node; }
teardown() { stop_sandbox; }

allocate_card_3() { write_record habana.ai/gaudi AM24043 "$(answer_node /dev/accel/accel3)"; }

@test "CRI-O's pod gets its allocation" {
  allocate_card_3
  run_container --jq "$(crio_names default 1111) | $(cgroup /kubepods/pod1111/crio-ab12)" \
    -e HABANA_VISIBLE_DEVICES=all -- "${CARDS[@]}"
  assert_output accel3
}

@test "under CRI-O, containerd's annotations give no identity, trust or way around the policy" {
  allocate_card_3
  write_settings <<<'kubernetes.trusted_namespaces = ["kube-system"]'
  local type
  for type in container sandbox; do
    run_container --jq "$(crio_names default 2222) | $(containerd_names kube-system 1111 $type)" \
      --jq "$(cgroup /kubepods/pod2222/crio-ab12)" -e HABANA_VISIBLE_DEVICES=all -- "${CARDS[@]}"
    assert_output ""
    assert_contains "$stderr" "is narrowed"
  done
}

@test "cri-dockerd's pod, which has no annotations, gets its allocation" {
  allocate_card_3
  local log=$KUBELET/pods/1111/containers/main/0f3a
  write_in_sandbox "$log" </dev/null
  run_container --jq "$(cgroup /kubepods/pod1111/ab12) | $(bind "$log" /dev/termination-log)" \
    -e HABANA_VISIBLE_DEVICES=all -- "${CARDS[@]}"
  assert_output accel3
}

@test "either engine's sandbox stays byte for byte" {
  allocate_card_3
  local names
  for names in containerd_names crio_names; do
    make_bundle --jq "$($names default 1111 sandbox)" -e HABANA_VISIBLE_DEVICES=all -- true
    cp "$BUNDLE/config.json" "$BUNDLE.original"
    runtime run --bundle "$BUNDLE" "$ID" </dev/null
    cmp "$BUNDLE/config.json" "$BUNDLE.original"
  done
}

@test "each variable that asks for more is corrected, with a warning of its own" {
  allocate_card_3
  local excess
  for excess in HABANA_VISIBLE_{DEVICES=all,DEVICES=2-4,DEVICES=99,MODULES=0,MODULES=all,PCI_BUS_IDS=0000:19:00.0}; do
    run_pod -e HABANA_VISIBLE_DEVICES=3 -e HABANA_VISIBLE_MODULES=6 -e HABANA_VISIBLE_PCI_BUS_IDS=0000:44:00.0 -e "$excess" \
      -- sh -c 'echo /dev/accel/accel? $HABANA_VISIBLE_DEVICES $HABANA_VISIBLE_MODULES $HABANA_VISIBLE_PCI_BUS_IDS'
    assert_output "/dev/accel/accel3 3 6 0000:44:00.0"
    assert_contains "$stderr" "$excess is narrowed" kubernetes.policy
    assert_equal "$(wc -l <<<"$stderr")" 1
  done
}

@test "with a record that cannot be read or found, only the spec's nodes are granted" {
  local damage
  for damage in "truncate -s 0 $RECORD" "truncate -s -30 $RECORD" "rm $RECORD && mkdir $RECORD" "rm -r $KUBELET"; do
    reset_node
    allocate_card_3
    in_sandbox sh -c "$damage"
    run_pod --jq "$(node /dev/accel/accel5)" -e HABANA_VISIBLE_DEVICES=all -- "${LIST_NODES[@]}"
    assert_output "accel/accel5 accel/accel_controlD5 infiniband/uverbs9"
    assert_contains "$stderr" "$RECORD cannot be read" kubernetes.kubelet_directory
  done
}

@test "a record past the limit is named as such" {
  in_sandbox sh -c 'mkdir -p "${0%/*}" && truncate -s 17M "$0"' "$RECORD"
  run_container --jq '.annotations = {"io.kubernetes.cri.container-type": "container", "io.kubernetes.cri.sandbox-uid": "1"}' \
    -e HABANA_VISIBLE_DEVICES=all -- true
  assert_contains "$stderr" "the limit is 16 MiB"
  refute_contains "$stderr" kubelet_directory
}

@test "the setting finds a kubelet that lives elsewhere" {
  allocate_card_3
  in_sandbox mv -T "$KUBELET" /var/lib/moved
  write_settings <<<'kubernetes.kubelet_directory = "/var/lib/moved/"'
  run_pod -- "${CARDS[@]}"
  assert_output accel3
  run_pod --jq "$(bind /var/lib/moved/pod-resources)" -e HABANA_VISIBLE_DEVICES=0 -- "${CARDS[@]}"
  assert_output "accel0 accel3"
}

@test "another vendor's plugin or driver does not bind" {
  write_record nvidia.com/gpu
  in_sandbox touch "$KUBELET"/plugins_registry/gpu.amd.com-reg.sock
  run_pod -e HABANA_VISIBLE_DEVICES=1 -- "${CARDS[@]}"
  assert_output accel1
}

@test "a DRA driver binds pods to the nodes in their spec, also after its socket has gone" {
  local socket
  for socket in gaudi.intel.com{,-9d9cbbbc-5801-440e-9d5d-134a7b01052c}-reg.sock; do
    reset_node
    in_sandbox touch "$KUBELET/plugins_registry/$socket"
    run_pod --jq "$(node /dev/accel/accel5)" -e HABANA_VISIBLE_DEVICES=all -- "${CARDS[@]}"
    assert_output accel5
  done
  in_sandbox rm "$KUBELET/plugins_registry/$socket"
  run_pod -e HABANA_VISIBLE_DEVICES=all -- "${CARDS[@]}"
  assert_output ""
  assert_contains "$stderr" "remove /var/lib/accel-container-runtime/gaudi-is-scheduled"
  in_sandbox rm /var/lib/accel-container-runtime/gaudi-is-scheduled
  run_pod -e HABANA_VISIBLE_DEVICES=1 -- "${CARDS[@]}"
  assert_output accel1
}

@test "a DRA driver is found under kubelet's --root-dir" {
  local root=/var/lib/k0s/kubelet
  write_in_sandbox $root/plugins_registry/gaudi.intel.com-reg.sock </dev/null
  write_in_sandbox $root/pods/1111/etc-hosts </dev/null
  run_pod --jq "$(bind $root/pods/1111/etc-hosts /etc/hosts)" -e HABANA_VISIBLE_DEVICES=all -- "${CARDS[@]}"
  assert_output ""
}

@test "kubelet's socket earns trust, but a plugin's file beside it does not" {
  write_record habana.ai/gaudi
  in_sandbox touch "$KUBELET"/{pod-resources/kubelet.sock,device-plugins/licence}
  run_pod --jq "$(bind "$KUBELET"/pod-resources/kubelet.sock)" -e HABANA_VISIBLE_DEVICES=1 -- "${CARDS[@]}"
  assert_output accel1
  run_pod --jq "$(bind "$KUBELET"/device-plugins/licence)" -e HABANA_VISIBLE_DEVICES=1 -- "${CARDS[@]}"
  assert_output ""
}

@test "a privileged pod is trusted, but not CAP_SYS_ADMIN alone or inside a user namespace" {
  allocate_card_3
  local administrator='.process.capabilities.bounding += ["CAP_SYS_ADMIN"]'
  run_pod --jq "$administrator" -e HABANA_VISIBLE_DEVICES=1 -- "${CARDS[@]}"
  assert_output accel3
  administrator+=' | .linux.resources.devices = [{allow: true, access: "rwm"}]'
  run_pod --jq "$administrator" -e HABANA_VISIBLE_DEVICES=1 -- "${CARDS[@]}"
  assert_output "accel1 accel3"
  run_pod --jq "$administrator"' | .linux.namespaces += [{type: "user"}]
    | (.linux.uidMappings, .linux.gidMappings) = [{containerID: 0, hostID: 100000, size: 65536}]' \
    -e HABANA_VISIBLE_DEVICES=1 -- "${CARDS[@]}"
  assert_output accel3
}

@test "a privileged pod, whose spec lists every card, gets only its allocated card's ports" {
  start_sandbox --host gaudi2-8-ports
  reset_node
  allocate_card_3
  run_pod --jq "$(node /dev/accel/accel3) | $(node /dev/accel/accel5)" -e HABANA_VISIBLE_DEVICES=all \
    --jq '.linux.resources.devices = [{allow: true, access: "rwm"}] | .process.capabilities.bounding += ["CAP_SYS_ADMIN"]' \
    -- sh -c 'echo $(ls /sys/class/net | grep ^hl)'
  assert_output "hl3p22 hl3p23 hl3p8"
}

@test "a privileged pod's claim is the variable beside the DRA driver's hook, and no variable alone" {
  start_sandbox --host gaudi2-8-ports
  reset_node
  local privileged='.linux.resources.devices = [{allow: true, access: "rwm"}] | .process.capabilities.bounding += ["CAP_SYS_ADMIN"]'
  local hook='.hooks.createRuntime = [{path: "/usr/bin/habana-container-hook"}]' ports=(sh -c 'echo $(ls /sys/class/net | grep ^hl)')
  in_sandbox touch "$KUBELET/plugins_registry/gaudi.intel.com-reg.sock"
  run_pod --jq "$privileged" -e HABANA_VISIBLE_DEVICES=2 -- "${ports[@]}"
  assert_output ""
  run_pod --jq "$privileged | $hook" -e HABANA_VISIBLE_DEVICES=all -- "${ports[@]}"
  assert_output ""
  run_pod --jq "$hook" -e HABANA_VISIBLE_DEVICES=2 -- "${CARDS[@]}"
  assert_output ""
  run_pod --jq "$privileged | $hook" -e HABANA_VISIBLE_DEVICES=2 -- "${ports[@]}"
  assert_output "hl2p22 hl2p23 hl2p8"
}

@test "a default request does not widen an allocation" {
  allocate_card_3
  write_settings <<<'gaudi.default_request = "all"'
  run_pod -- "${CARDS[@]}"
  assert_output accel3
}

# The cgroup files are simulated too, so the plan is only explained.
@test "a huge page limit of 0 on the pod's cgroup is found, with either cgroup driver and version" {
  start_sandbox --host gaudi2-8-ports
  in_sandbox mount -t tmpfs tmpfs /sys/fs/cgroup
  local slice=kubepods-burstable-pod1111.slice row file
  for row in "/kubepods/pod1111/ab12 hugetlb/kubepods/pod1111/hugetlb.2MB.limit_in_bytes" \
    "$slice:cri-containerd:ab12 kubepods.slice/kubepods-burstable.slice/$slice/hugetlb.2MB.max"; do
    file=/sys/fs/cgroup/${row#* }
    make_bundle --jq "$(containerd_names default 1111) | $(cgroup "${row% *}") | $(node /dev/accel/accel3)" -- true
    write_in_sandbox "$file" <<<0
    assert_contains "$(in_sandbox accel-ctk explain --bundle "$BUNDLE" 2>&1)" hugepages-2Mi SIGBUS ENOMEM
    write_in_sandbox "$file" <<<2147483648
    refute_prints hugepages-2Mi with_stderr in_sandbox accel-ctk explain --bundle "$BUNDLE"
  done
}
