# Engines that were set up for a vendor's programs keep working when those names are links to ours.

load vendor-helpers

RUNTIMES=(habana-container-runtime nvidia-container-runtime{,.cdi,.legacy} amd-container-runtime)
HOOKS=(habana-container-hook habana-container-runtime-hook nvidia-container-runtime-hook nvidia-container-toolkit)

setup_file() {
  start_sandbox --host mixed
  local name
  for name in "${RUNTIMES[@]}"; do in_sandbox ln -sf /usr/local/bin/accel-container-runtime "/usr/bin/$name"; done
  for name in "${HOOKS[@]}"; do in_sandbox ln -sf /usr/local/bin/accel-container-hook "/usr/bin/$name"; done
}

teardown_file() { stop_sandbox; }

# hook STAGE NAME [FLAG...]: prints the filter that adds the hook as a vendor's configuration does.
hook() { echo ".hooks.$1 += [{path: \"/usr/bin/$2\", args: (\"${*:2} $1\" | split(\" \"))}]"; }

@test "each runtime name serves every vendor, and finds our hook although that is not beside the link" {
  for name in "${RUNTIMES[@]}"; do
    make_bundle -e HABANA_VISIBLE_DEVICES=0 -e NVIDIA_VISIBLE_DEVICES=0 -e AMD_VISIBLE_DEVICES=0 \
      -- sh -c 'probe open /dev/accel/accel0 /dev/kfd; nvidia-smi'
    run in_sandbox "$name" run --bundle "$BUNDLE" "$ID" </dev/null
    assert_output /dev/{accel/accel0,kfd}" ENXIO" "nvidia-smi 580.95.05"
  done
}

@test "each hook name equips a container under plain runc, with the vendors' flags" {
  for name in "${HOOKS[@]}"; do
    make_bundle -e HABANA_VISIBLE_DEVICES=1 -e NVIDIA_VISIBLE_DEVICES=0 \
      --jq "$(hook prestart "$name" -debug -config /etc/absent.toml)" \
      -- sh -c 'probe open /dev/accel/accel1 /dev/nvidia1; nvidia-smi'
    run --separate-stderr in_sandbox runc run --bundle "$BUNDLE" "$ID" </dev/null
    assert_output "/dev/accel/accel1 $([[ $name == nvidia* ]] && echo ENOENT || echo ENXIO)" "/dev/nvidia1 ENXIO" "nvidia-smi 580.95.05"
  done
}

@test "an always-on Gaudi hook gives nothing to a container that asks for nothing" {
  make_bundle --jq "$(hook createRuntime habana-container-hook)" -- "${LIST_NODES[@]}"
  run in_sandbox runc run --bundle "$BUNDLE" "$ID" </dev/null
  assert_output ""
}

@test "a vendor's runtime name and hook name together inject once" {
  make_bundle -e NVIDIA_VISIBLE_DEVICES=0 --jq "$(hook prestart nvidia-container-runtime-hook)" \
    -- grep -c /libcuda.so.580 /proc/mounts
  run in_sandbox nvidia-container-runtime run --bundle "$BUNDLE" "$ID" </dev/null
  assert_output 1
  assert_equal "$(spec '[.hooks[][]] | length')" 1
}

@test "the hook names keep the vendors' exit statuses" {
  for name in habana-container-hook nvidia-container-runtime-hook; do
    run -0 in_sandbox "$name" poststart
    run -0 in_sandbox "$name" poststop
    run -2 in_sandbox "$name"
    run -2 in_sandbox "$name" restart
    run -1 in_sandbox "$name" prestart <<<"no state"
  done
}
