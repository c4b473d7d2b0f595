# Specs as Docker 20.10, containerd 1.6, Podman 5.8, Apptainer 1.4 and SingularityCE 3.9 wrote them, run on runc.
# shellcheck disable=SC2016

# bats file_tags=cgroups

load helpers

setup_file() {
  start_sandbox --host mixed
  in_sandbox mkdir -p /var/lib/kubelet/device-plugins
}
teardown_file() { stop_sandbox; }

# Takes out only what needs the engine's daemon, its other processes, or controllers that cgroup v2 may lack here.
WITHOUT_ENGINE='del(.linux.cgroupsPath, .linux.sysctl, .linux.namespaces[].path, .process.oomScoreAdj, .process.terminal)
  | del(.process.rlimits[]? | select(.type != "RLIMIT_MEMLOCK")) | .linux.resources |= {devices}
  | del(.hooks.prestart[]? | select(.args[0] == "libnetwork-setkey"))
  | .root.path = "rootfs" | .process.cwd = "/"'

# Prints whether the card opens, the size of /dev/shm in MiB, CAP_SYS_NICE in the bounding set, and the NUMA call.
REPORT='echo $(probe open /dev/accel/accel1 | cut -d" " -f2) $(df -m /dev/shm 2>/dev/null | awk "/ .dev.shm/ { print \$2 }") \
  $((0x$(awk "/CapBnd/ { print \$2 }" /proc/self/status) >> 23 & 1)) $(probe mempolicy | cut -d" " -f2)'

# Makes what the engine would have: an empty file for each bind, or for /dev/shm a tmpfs of its default size.
make_bind_sources() {
  spec '.mounts[] | select(.type == "bind" or (.options // [] | any(test("^r?bind$")))) | [.source, .destination] | @tsv' |
    jq -r . | in_sandbox bash -c 'while read -r source destination; do
      if [[ $destination == /dev/shm ]]; then
        mount -t tmpfs -o X-mount.mkdir,mode=1777,size=64m shm "$source"
      elif [[ ! -e $source ]]; then
        install -D /dev/null "$source"
      fi
    done'
}

# run_spec NAME VARIABLE COMMAND
run_spec() {
  make_bundle -- true
  jq --arg variable "$2" --arg command "$3" \
    "$WITHOUT_ENGINE"' | .process.env += [$variable] | .process.args = ["/bin/sh", "-c", $command]' \
    "$BATS_TEST_DIRNAME/specs/$1.json" | tee "$BUNDLE.original" >"$BUNDLE/config.json"
  make_bind_sources
  run --separate-stderr runtime run --bundle "$BUNDLE" "$ID" </dev/null
}

# assert_spec_gives NAME REPORT: with card 1 and a /dev/shm of 512 MiB asked for, and nothing else lost.
assert_spec_gives() {
  write_settings <<<$'[shm]\nsize = "512m"'
  run_spec "$1" HABANA_VISIBLE_DEVICES=1 "$REPORT"
  assert_equal "$1: $status $output ${stderr-}" "$1: 0 $2 "
  jq -e --slurpfile original "$BUNDLE.original" \
    'contains($original[0] | del(.mounts[] | select(.destination == "/dev/shm").options[] | select(test("size="))))' \
    "$BUNDLE/config.json" >/dev/null
}

@test "Docker's specs" {
  for name in default device net-host read-only user ipc-shareable; do
    assert_spec_gives "docker-$name" "ENXIO 512 1 OK"
  done
  assert_spec_gives docker-shm-size "ENXIO 1024 1 OK"
  assert_spec_gives docker-ipc-host "ENXIO 64 1 OK"
  assert_spec_gives docker-ipc-none "ENXIO 1 OK"
}

@test "Docker's privileged spec, less the capabilities that the tests may lack" {
  WITHOUT_ENGINE+=' | .process.capabilities[] -= ["CAP_SYS_RESOURCE"]'
  assert_spec_gives docker-privileged "ENXIO 512 1 OK"
}

@test "Docker's --gpus spec, whose hook we replace with our own" {
  run_spec docker-gpus-all UNRELATED=1 'PATH=$PATH:/usr/bin; probe open /dev/nvidia[0-9]; nvidia-smi'
  assert_output /dev/nvidia{0,1}" ENXIO" "nvidia-smi 580.95.05"
  assert_equal "$(spec '[.hooks[][].path]')" '["/usr/local/bin/accel-container-hook"]'
}

@test "Kubernetes' specs" {
  for name in default seccomp; do assert_spec_gives "k8s-$name" "ENXIO 512 1 OK"; done
  for name in emptydir-limit hostipc; do assert_spec_gives "k8s-$name" "ENXIO 64 1 OK"; done
  assert_spec_gives k8s-nonroot "ENXIO 512 0 OK"
}

@test "a pod's sandbox passes through untouched" {
  run_spec k8s-default-sandbox HABANA_VISIBLE_DEVICES=all "probe open /dev/accel/accel0"
  assert_output "/dev/accel/accel0 ENOENT"
  cmp "$BUNDLE/config.json" "$BUNDLE.original"
}

@test "Podman's, Apptainer's and SingularityCE's specs" {
  for name in podman5-{default,user} {apptainer,singularity-ce}-oci-mount; do
    assert_spec_gives "$name" "ENXIO 512 1 OK"
  done
}

@test "Docker's and Kubernetes' exec files" {
  start_container -e HABANA_VISIBLE_DEVICES=1
  for name in docker k8s; do
    jq '{process: del(.terminal, .oomScoreAdj)}' "$BATS_TEST_DIRNAME/specs/$name-exec.process.json" >"$BUNDLE.original"
    run --separate-stderr exec_as_engine /bin/sh -c 'echo "$HABANA_VISIBLE_MODULES"; grep CapEff /proc/self/status'
    assert_output 4 $'CapEff:\t00000000a88425fb'
  done
}
