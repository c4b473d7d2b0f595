# Intel's real OpenCL and media drivers, as a plain user on a simulated host. With no device behind it, each gets as
# far as opening a node.
# shellcheck disable=SC2016,SC2154

load helpers

setup() { start_sandbox --host arc-2; }
teardown() { stop_sandbox; }

# assert_opens NODE VALUE CMD...: the only node in /dev/dri that the command could open.
assert_opens() {
  in_image image-intel -e "ACCEL_VISIBLE_DEVICES=$2" --user 1000 -- bash -c \
    'strace -f -e trace=open,openat "$@" 2>&1 | grep -E "/dev/dri/.*(ENXIO|EPERM|EACCES)" | cut -d\" -f2,3 | sort -u' - "${@:3}"
  assert_success
  assert_prints "$1 ENXIO" sed -E 's/".* -1 (E[A-Z]+).*/ \1/' <<<"$output"
}

@test "clinfo opens exactly the granted GPU, through its by-path link" {
  assert_opens /dev/dri/by-path/pci-0000:03:00.0-render 1 clinfo
  assert_opens /dev/dri/by-path/pci-0000:07:00.0-render intel.com/gpu=2 clinfo
}

@test "vainfo opens exactly the granted GPU" {
  assert_opens /dev/dri/renderD129 1 sh -c 'vainfo --display drm --device /dev/dri/renderD*'
  assert_opens /dev/dri/renderD128 2 vainfo --display drm --device /dev/dri/renderD128
}
