#!/usr/bin/env bats
# accel-ctk doctor: each finding is there when its cause is, and gone when its remedy is followed.
# shellcheck disable=SC2016 # Quoted scripts are for the sandbox's shell.

load ../rig/helpers

teardown() { stop_sandbox; }

# doctor [PREFIX...]: with only our programs and /run/bin on PATH, so that this machine's engines do not count.
doctor() {
  run --separate-stderr in_sandbox "$@" env PATH=/run/bin /usr/local/bin/accel-ctk doctor --json
  jq -e '.findings | all((.status == "ok") == (.remedy == null))' <<<"$output" >/dev/null
  assert_equal "$status" "$(jq '[.findings[] | select(.status == "fault")] | [length, 1] | min' <<<"$output")"
}

findings_of() { jq -r --arg check "$1" '.findings[] | select(.check == $check) | join(" | ")' <<<"$output"; }

# assert_finding CHECK STATUS TEXT...
assert_finding() { assert_contains "$(findings_of "$1" | grep " | $2\$")" "| $2" "${@:3}"; }

assert_ok() { assert_equal "$(findings_of "$1" | sed 's/.* | //' | sort -u)" ok; }

on_host() {
  start_sandbox --host "$1"
  in_sandbox sh -c 'mkdir /run/bin; rm -rf /etc/docker /etc/containers /etc/containerd /etc/crio /etc/cdi \
    $(for dir in /usr/bin /usr/sbin /usr/local/bin /usr/local/sbin; do echo $dir/dockerd $dir/containerd $dir/podman; done)'
}

# program NAME [OUTPUT]: doctor asks only whether it exists, or for its version.
program() {
  printf '#!/bin/sh\necho "%s"\n' "${2-}" | write_in_sandbox "/run/bin/$1"
  in_sandbox chmod +x "/run/bin/$1"
}

as_user() { doctor setpriv --reuid 1000 --regid 1000 "$@"; }

@test "a sound host has no fault, and the table says what the JSON says" {
  on_host mixed
  doctor
  assert_success
  for check in settings drivers nodes permissions libraries runtime cdi; do assert_ok "$check"; done
  local texts
  mapfile -t texts < <(jq -r '.findings[] | select(.check != "engines") | .message, .remedy // empty' <<<"$output")
  run in_sandbox env PATH=/run/bin /usr/local/bin/accel-ctk doctor
  assert_success
  assert_contains "$output" "0 faults" "${texts[@]}"
}

@test "no hardware is a warning" {
  on_host none
  doctor
  assert_success
  assert_finding drivers warning "no Gaudi, NVIDIA, AMD or Intel"
}

@test "hardware without a driver is a fault, unless its vendor is turned off" {
  on_host no-drivers
  doctor
  assert_failure
  assert_finding drivers fault 0000:19:00.0 "modprobe habanalabs" "modprobe nvidia" "modprobe amdgpu"
  printf '[%s]\nenabled = false\n' gaudi nvidia amd | write_settings
  doctor
  assert_ok drivers
}

@test "one card among working ones: no driver is a fault, and vfio-pci a warning" {
  on_host gaudi2-8
  local card=/sys/bus/pci/devices/0000:19:00.0
  in_sandbox rm /sys/class/accel/accel0 $card/driver
  in_sandbox sed -i /DRIVER/d $card/uevent
  doctor
  assert_finding drivers fault "0000:19:00.0: no driver"
  in_sandbox sh -c "mkdir /sys/bus/pci/drivers/vfio-pci; ln -s ../../../bus/pci/drivers/vfio-pci $card/driver"
  doctor
  assert_success
  assert_finding drivers warning "held by the vfio-pci driver"
}

@test "a missing node is a fault" {
  on_host mixed
  in_sandbox rm /dev/accel/accel1 /dev/kfd
  doctor
  assert_finding nodes fault "Gaudi 1: /dev/accel/accel1 is missing"
  assert_finding drivers fault "/dev/kfd is missing"
}

@test "NVIDIA's unmade nodes are a warning, and no nvidia-uvm a fault" {
  on_host h100-missing-nodes
  doctor
  assert_success
  assert_finding nodes warning "/dev/nvidia[0-1]" nvidia-modprobe
  in_sandbox sh -c 'text=$(grep -v uvm /proc/devices); echo "$text" >/proc/devices'
  doctor
  assert_finding drivers fault "modprobe nvidia-uvm"
}

@test "nodes that the caller, or everybody but root, may not open" {
  on_host mi210-8
  as_user --clear-groups
  assert_finding permissions warning /dev/kfd "/dev/dri/renderD[128-135]" "join the group"
  as_user --groups 109
  assert_ok permissions
  in_sandbox chmod 600 /dev/kfd
  doctor
  assert_finding permissions warning "only root may open /dev/kfd" udev
}

@test "libraries of another version than the module" {
  on_host h100-mismatch
  doctor
  assert_finding libraries fault 570.172.08 580.95.05 reboot
}

@test "libraries that are somewhere else" {
  on_host h100-driver-root
  in_sandbox mv /run/nvidia/driver /run/elsewhere
  doctor
  assert_finding libraries fault nvidia.driver_root
  write_settings <<<$'[nvidia]\ndriver_root = "/run/elsewhere"'
  doctor
  assert_ok libraries
  write_in_sandbox /run/rig/nvml <<<"fail 18"
  doctor
  assert_finding libraries warning NVML 18
}

@test "huge pages, for Gaudi alone" {
  on_host gaudi2-8
  local pages=/sys/kernel/mm/hugepages/hugepages-2048kB
  doctor
  assert_finding huge-pages warning "none are reserved" vm.nr_hugepages
  write_in_sandbox $pages/nr_hugepages <<<100
  doctor
  assert_finding huge-pages warning "all 100 huge pages are in use"
  write_in_sandbox $pages/free_hugepages <<<60
  doctor
  assert_ok huge-pages
  write_settings <<<$'[gaudi]\nenabled = false'
  doctor
  assert_prints_nothing findings_of huge-pages
}

@test "a low memlock limit" {
  on_host mi210-8
  as_user --groups 109 prlimit --memlock=65536
  assert_finding memlock warning "64 KiB" limits.conf
  write_settings <<<$'[process]\nraise_memlock = false'
  as_user --groups 109 prlimit --memlock=65536
  assert_ok memlock
}

@test "an unknown setting is a warning, and a wrong value a fault" {
  on_host gaudi2-8
  write_settings <<<$'[shm]\nsiez = "8g"'
  doctor
  assert_success
  assert_finding settings warning siez shm.size
  write_settings <<<$'[shm]\nsize = "big"'
  doctor
  assert_finding settings fault config.toml:2
  write_settings <<<$'[shm]\nsize = "8g"'
  doctor
  assert_ok settings
}

@test "a missing or broken program is a fault" {
  on_host gaudi2-8
  write_settings <<<'runtimes = ["/run/bin/other"]'
  in_sandbox rm /usr/local/bin/accel-container-hook
  doctor
  assert_finding runtime fault "cannot find /run/bin/other" "accel-container-hook is missing"
  program other
  doctor
  assert_finding runtime fault "other --version"
}

@test "daemon-reload: runc 1.1.3 to 1.1.6, or an old systemd, without links in /dev/char" {
  on_host h100-8
  program runc "runc version 1.1.5"
  program systemctl "systemd 252 (252.22)"
  doctor
  assert_prints_nothing findings_of daemon-reload
  in_sandbox mkdir -p /run/systemd/system
  for version in 1.1.3 1.1.5+ds1 1.1.6; do
    program runc "runc version $version"
    doctor
    assert_finding daemon-reload warning "/dev/nvidia[0-7]" "upgrade runc to 1.1.7"
  done
  for version in 1.1.2 1.1.7 1.1.12-0ubuntu3 1.2.0-rc.1; do
    program runc "runc version $version"
    doctor
    assert_ok daemon-reload
  done
  program systemctl "systemd 239 (239-82.el8)"
  doctor
  assert_finding daemon-reload warning "systemd 239" /dev/char
  in_sandbox sh -c 'mkdir /dev/char; for node in /dev/nvidia* /dev/dri/*; do
    [ ! -c $node ] || ln -sf $node /dev/char/$(stat -c %Hr:%Lr $node); done'
  doctor
  assert_ok daemon-reload
}

@test "each engine is unregistered until configure has run, and again after --remove" {
  on_host gaudi2-8
  doctor
  assert_finding engines warning "no Docker"
  write_in_sandbox /etc/apptainer/apptainer.conf <<<"allow setuid = no"
  for engine in docker containerd crio podman apptainer; do
    program "${engine/docker/dockerd}"
    doctor
    assert_finding engines warning "$engine: the toolkit is not registered" "accel-ctk configure $engine"
    in_sandbox accel-ctk configure "$engine" >/dev/null
    doctor
    assert_ok engines
    in_sandbox accel-ctk configure "$engine" --remove >/dev/null
    doctor
    assert_finding engines warning "$engine: the toolkit is not registered"
    in_sandbox rm "/run/bin/${engine/docker/dockerd}"
  done
}

@test "Docker's own containerd needs no registration, but a kubelet's does" {
  on_host gaudi2-8
  program dockerd
  program containerd
  in_sandbox accel-ctk configure docker --set-as-default >/dev/null
  doctor
  assert_ok engines
  program kubelet
  doctor
  assert_finding engines warning "configure containerd"
}

@test "Podman with the hook alone counts as set up" {
  on_host gaudi2-8
  program podman
  write_in_sandbox /etc/containers/oci/hooks.d/accel-container-hook.json \
    <"$REPO_DIR/tests/engines/data/precreate-hook.json"
  doctor
  assert_ok engines
}

@test "a vendor's runtime, a vanished or partial registration, and a broken file" {
  on_host gaudi2-8
  program dockerd
  local file=/etc/docker/daemon.json
  write_in_sandbox $file <<<'{"runtimes": {"nvidia": {"path": "nvidia-container-runtime"}}}'
  doctor
  assert_finding engines warning nvidia-container-runtime "docker --replace"
  write_in_sandbox $file <<<'{"runtimes": {"accel": {"path": "/opt/gone/accel-container-runtime"}}}'
  doctor
  assert_finding engines fault "/opt/gone/accel-container-runtime, which does not exist"
  in_sandbox sed -i s,/opt/gone,/usr/local/bin, $file
  doctor
  assert_finding engines warning "registered, but"
  write_in_sandbox $file <<<'{"runtimes": '
  doctor
  assert_finding engines warning $file
  assert_equal "$(in_sandbox cat $file)" '{"runtimes": '
}

@test "a CDI file is stale once a device is gone, in either directory" {
  on_host mixed
  in_sandbox accel-ctk cdi generate >/dev/null
  in_sandbox accel-ctk cdi generate --output-dir /etc/cdi >/dev/null
  doctor
  assert_ok cdi
  in_sandbox rm /sys/class/accel/accel1 /dev/kfd
  doctor
  assert_finding cdi fault "/var/run/cdi/accel-gaudi.json is stale" "--output-dir /etc/cdi" "accel-amd.json"
  assert_finding cdi ok "accel-nvidia.json is current"
}

@test "a vendor's CDI file of the same kind conflicts with ours" {
  on_host h100-8
  write_in_sandbox /var/run/cdi/other.json <<<'{"kind":"nvidia.com/gpu-other"}'
  write_in_sandbox /etc/cdi/nvidia.yaml <<<$'cdiVersion: 0.5.0\r\nkind: "nvidia.com/gpu"\r'
  doctor
  assert_ok cdi
  in_sandbox accel-ctk cdi generate >/dev/null
  doctor
  assert_success
  assert_finding cdi warning /etc/cdi/nvidia.yaml "prefer /var/run/cdi/accel-nvidia.json"
  in_sandbox mv /etc/cdi/nvidia.yaml /var/run/cdi/
  doctor
  assert_finding cdi fault "delete /var/run/cdi/nvidia.yaml"
  in_sandbox rm /var/run/cdi/nvidia.yaml
  doctor
  assert_ok cdi
}

@test "SELinux, simulated by its two files" {
  on_host gaudi2-8
  with_selinux() {
    doctor unshare --mount sh -ec 'mount -t tmpfs tmpfs /sys/fs; mkdir -p /sys/fs/selinux/booleans
      cd /sys/fs/selinux; printf "$0" >enforce; printf "$1" >booleans/container_use_devices
      shift; exec "$@"' "$@"
  }
  with_selinux 1 "0 1"
  assert_finding selinux warning setsebool
  with_selinux 1 "1 1"
  assert_ok selinux
  with_selinux 0 "0 0"
  assert_ok selinux
}

@test "docker-gpus: the compat package, and then a restart of Docker" {
  on_host h100-8
  program dockerd
  doctor
  assert_finding docker-gpus warning accel-container-toolkit-compat "stops running containers"
  in_sandbox sh -c 'touch -d "1 minute ago" /run/docker.pid; ln -s /usr/local/bin/accel-container-hook /run/bin/nvidia-container-runtime-hook'
  doctor
  assert_finding docker-gpus warning "Docker started before" "systemctl restart docker"
  in_sandbox touch /run/docker.pid
  doctor
  assert_ok docker-gpus
}

@test "podman: our precreate hook in a folder that Buildah reads, until it is moved" {
  on_host gaudi2-8
  program podman
  write_in_sandbox /usr/share/containers/oci/hooks.d/ours.json <<<'{"hook": {"path": "/usr/bin/accel-container-hook"}, "stages": ["precreate"]}'
  doctor
  assert_finding podman warning "podman build" "accel-ctk configure podman --hook"
  in_sandbox rm /usr/share/containers/oci/hooks.d/ours.json
  in_sandbox accel-ctk configure podman --hook
  doctor
  assert_prints_nothing findings_of podman
  assert_ok engines
}

@test "gVisor as the low-level runtime is a fault" {
  on_host gaudi2-8
  program runsc "runsc version 1"
  write_settings <<<'runtimes = ["runsc"]'
  doctor
  assert_finding runtime fault gVisor
}
