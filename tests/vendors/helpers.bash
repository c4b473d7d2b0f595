# The vendors' real packages on a simulated host. Each program gets as far as opening its node, or further once
# a preloaded library answers the driver's ioctls.
# shellcheck disable=SC2016,SC2034

# shellcheck source=tests/e2e/vendor-helpers.bash
source "$(dirname "${BASH_SOURCE[0]}")/../e2e/vendor-helpers.bash"

# start_nvidia_host SET [HOST]: dpkg installs the set, so that the packages' own triggers make the alternatives. Sets V.
start_nvidia_host() {
  local debs=$CACHE_DIR/nvidia-debs/$1 folder=${BATS_TEST_TMPDIR:-$BATS_FILE_TMPDIR}/hosts
  V=$(dpkg-deb --field "$debs"/lib*cuda1_*.deb Version | cut -d- -f1)
  cp -r "$REPO_DIR/tests/hosts" "$folder"
  sed -i "/nvidia-files/d; s/580.95.05/$V/" "$folder/h100-8.json"
start_sandbox --host "$folder/${2:-h100-8}.json"
  # Without this file, NVML runs modprobe.
  write_in_sandbox /sys/module/nvidia/initstate <<<live
  write_in_sandbox /usr/sbin/policy-rc.d <<<$'#!/bin/sh\nexit 101'
  in_sandbox bash -c 'chmod +x /usr/sbin/policy-rc.d
    mkdir -p /var/lib/dpkg/{info,updates,alternatives,triggers} /usr/lib/x86_64-linux-gnu/{gbm,vdpau} \
      /usr/lib/xorg/modules/{drivers,extensions} /usr/share/X11/xorg.conf.d
    touch /var/lib/dpkg/status; export DEBIAN_FRONTEND=noninteractive
    dpkg --force-depends --force-overwrite --force-unsafe-io --unpack "$0"/*.deb; dpkg --force-depends --configure -a; ldconfig' "$debs" \
    </dev/null >"$SANDBOX/dpkg.log" 2>&1
}

answer_nvidia_ioctls() { change_host "{\"include\": \"parts/nvidia-ioctls.json\", \"let\": {\"V\": \"$V\"}}"; }

start_rocm_host() {
  start_sandbox --host mi210-8
  write_in_sandbox /sys/module/amdgpu/initstate <<<live
  write_settings <<<"amd.driver_root = \"$CACHE_DIR/rocm-trixie\""
}

answer_amd_ioctls() { change_host '{"include": "parts/amd-ioctls.json", "let": {"gpus": 8}}'; }

# A container's /sys is the real kernel's.
SHOW_SYS=(--jq "$(bind_mount /sys/module /sys/module)" --jq "$(bind_mount /sys/devices/virtual /sys/devices/virtual)")

# add_simulated_driver ROOT: the image's programs get the answers to their ioctls that the host's get, if any.
add_simulated_driver() {
  in_sandbox sh -ec 'for path in /etc/ld.so.preload /usr/lib/rig /run/rig/nvml; do
    if [ -e $path ]; then cp -r --parents $path "$0"; fi; done' "$1"
}

# new_root NAME: prints the path, in the sandbox, of a new layer over that cached image.
new_root() {
  local layer
  layer=$(in_sandbox mktemp -d -p /run)
  in_sandbox sh -ec 'cd "$0"; chmod 755 .; mkdir upper work root; mount -t overlay -o "lowerdir=$1,upperdir=upper,workdir=work" overlay root' \
    "$layer" "$CACHE_DIR/$1"
  add_simulated_driver "$layer/root"
  echo "$layer/root"
}

# in_image NAME OPTION... -- CMD...: runs a container on such a layer.
in_image() {
  local root
  root=$(new_root "$1")
  run_container --rootfs "$CACHE_DIR/$1" --jq ".root.path = \"$root\"" "${@:2}"
}
