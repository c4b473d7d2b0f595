# The vendors' real packages on a simulated host. With no device, each program must get as far as opening its node.
# shellcheck disable=SC2016,SC2034

# shellcheck source=tests/e2e/vendor-helpers.bash
source "$(dirname "${BASH_SOURCE[0]}")/../e2e/vendor-helpers.bash"

# start_nvidia_host SET: dpkg installs the set, so that the packages' own triggers make the alternatives. Sets V.
start_nvidia_host() {
  local debs=$CACHE_DIR/nvidia-debs/$1 host=$BATS_TEST_TMPDIR/host.json
  V=$(dpkg-deb --field "$debs"/lib*cuda1_*.deb Version | cut -d- -f1)
  cp -r "$REPO_DIR/tests/hosts/parts" "$BATS_TEST_TMPDIR"
  sed "/nvidia-files/d; s/580.95.05/$V/" "$REPO_DIR/tests/hosts/h100-8.json" >"$host"
  start_sandbox --host "$host"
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

# in_image NAME OPTION... -- CMD...: runs a container on a new layer over that cached image.
in_image() {
  local layer
  layer=$(in_sandbox mktemp -d -p /run)
  in_sandbox sh -ec 'cd "$0"; chmod 755 .; mkdir upper work root; mount -t overlay -o "lowerdir=$1,upperdir=upper,workdir=work" overlay root' \
    "$layer" "$CACHE_DIR/$1"
  run_container --jq ".root.path = \"$layer/root\"" "${@:2}"
}
