# Pods' containers and kubelet's files, made by hand.

KUBELET=/var/lib/kubelet
RECORD=$KUBELET/device-plugins/kubelet_internal_checkpoint

# containerd_names NAMESPACE UID [TYPE] and crio_names: filters that add an engine's annotations.
containerd_names() {
  echo ".annotations += {\"io.kubernetes.cri.container-type\": \"${3:-container}\", \"io.kubernetes.cri.sandbox-uid\": \"$2\",
    \"io.kubernetes.cri.sandbox-namespace\": \"$1\", \"io.kubernetes.cri.container-name\": \"main\"}"
}

crio_names() {
  echo ".annotations += {\"io.kubernetes.cri-o.ContainerType\": \"${3:-container}\", \"io.kubernetes.pod.uid\": \"$2\",
    \"io.kubernetes.pod.namespace\": \"$1\", \"io.kubernetes.container.name\": \"main\"}"
}

cgroup() { echo ".linux.cgroupsPath = \"$1\""; }
bind() { echo ".mounts += [{source: \"$1\", destination: \"${2:-/mnt}\", type: \"bind\", options: [\"rbind\"]}]"; }

# node PATH: the filter that lists a node in the spec, as engines do for a device plugin or DRA driver.
node() {
  local number
  number=$(in_sandbox stat -c 'type: "c", major: %Hr, minor: %Lr' "$1")
  echo ".linux.devices += [{path: \"$1\", $number}] | .linux.resources.devices += [{allow: true, access: \"rw\", $number}]"
}

# run_pod [OPTION...] -- CMD...: the container `main` of containerd's pod 1111.
run_pod() { run_container --jq "$(containerd_names default 1111)" --jq "$(cgroup /kubepods/pod1111/ab12)" "$@"; }

# field NUMBER BYTES: a protobuf field of less than 128 bytes.
field() { printf '%b%s' "$(printf '\\x%02x\\x%02x' $(($1 << 3 | 2)) ${#2})" "$2"; }
answer_variable() { field 1 "$(field 1 "$1")$(field 2 "$2")"; }
answer_mount() { field 2 "$(field 1 "$1")$(field 2 /dev/null)"; }
answer_node() { field 3 "$(field 1 "$1")$(field 2 "$1")"; }
answer_cdi() { field 5 "$(field 1 "$1")"; }
answer_annotation() { field 4 "$(field 1 "$1")$(field 2 "$2")"; }

# write_record RESOURCE [ID [ANSWER]]: the resource is registered, and the id is pod 1111's.
write_record() {
  jq -nc --arg resource "$1" --arg id "${2-}" --arg answer "$(printf %s "${3-}" | base64 -w0)" '{Data: {
    PodDeviceEntries: (if $id == "" then null else
      [{PodUID: "1111", ContainerName: "main", ResourceName: $resource, DeviceIDs: {"0": [$id]}, AllocResp: $answer}] end),
    RegisteredDevices: {($resource): [$id]}}, Checksum: 1}' | write_in_sandbox "$RECORD"
}

reset_node() {
  remove_settings
  in_sandbox rm -rf "$KUBELET" /var/lib/accel-container-runtime
  in_sandbox mkdir -p "$KUBELET"/{device-plugins,pod-resources,plugins_registry}
}
