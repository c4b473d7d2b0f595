# What CUDA images ask of the driver, and the newer driver that they may carry. The host has 580.95.05: CUDA 13.0.
# shellcheck disable=SC2154 # bats sets stderr.

load vendor-helpers

setup_file() { start_sandbox --host h100-8; }
teardown_file() { stop_sandbox; }
setup() { nvml_loads >/dev/null; }
teardown() { remove_settings; }

HOST=580.95.05

# official_requirement CUDA BRANCH...: as NVIDIA's images spell it.
official_requirement() {
  local text="NVIDIA_REQUIRE_CUDA=cuda>=$1" branch brand
  for branch in "${@:2}"; do
    for brand in unknown grid tesla nvidia quadro quadrortx nvidiartx vapps vpc vcs vws cloudgaming; do
      text+=" brand=$brand,driver>=$branch,driver<$((branch + 1))"
    done
  done
  echo "$text"
}

gpu() { run_container -e NVIDIA_VISIBLE_DEVICES=0 "$@"; }

# compat_image VERSION [NOTE]: sets IMAGE to one with that driver in /usr/local/cuda/compat.
compat_image() {
  local compat=/usr/local/cuda-13/compat note=() name
  IMAGE=$(mktemp -d "$BATS_TEST_TMPDIR/image-XXXXXX")
  make_image debian "$IMAGE"
  if (($# > 1)); then
    note=("$IMAGE.s")
    cat >"$IMAGE.s" <<END
.section .note.GNU-stack, ""
.section .note.cuda.fwd_compatibility, "a"
.long 19, $((${#2} + 1)), 0
.asciz "NVIDIA Corporation"
.balign 4
.asciz "${2//\"/\\\"}"
.balign 4
END
  fi
  for name in libcuda libnvidia-ptxjitcompiler; do
    image_library "$IMAGE" "$compat/$name.so.$1" "$1" "-Wl,-soname,$name.so.1" "${note[@]}"
    ln -s "$name.so.$1" "$IMAGE$compat/$name.so.1"
  done
  ln -s /usr/local/cuda-13 "$IMAGE/usr/local/cuda"
}

note() { echo "{\"format\":1,\"CUDA version\":\"13.1\",\"driver\":[$1],\"device\":[1,2,14]}"; }

# assert_cuda VERSION [OPTION...]: CUDA is that version under all of its names, and NVML is the host's.
assert_cuda() {
  gpu --rootfs "$IMAGE" "${@:2}" -- probe load libcuda.so{.1,} libnvidia-{ptxjitcompiler,ml}.so.1
  assert_versions {libcuda.so.1,libcuda.so,libnvidia-ptxjitcompiler.so.1}" $1" "libnvidia-ml.so.1 $HOST"
}

@test "an official image on a new enough driver starts without NVML" {
  run_container -e NVIDIA_VISIBLE_DEVICES=all -e NVIDIA_DRIVER_CAPABILITIES=compute,utility -e CUDA_VERSION=13.0.2 \
    -e "$(official_requirement 13.0 535 550 565 570 575)" -- true
  assert_success
  assert_no_warning
  assert_prints_nothing nvml_loads
}

@test "a newer image passes by the GPU's brand, which one call of NVML tells" {
  gpu -e "$(official_requirement 13.1 535 580)" -e 'NVIDIA_REQUIRE_ARCH=arch>=9.0' -- true
  assert_success
  assert_no_warning
  assert_equal "$(nvml_loads)" /usr/local/bin/accel-ctk
}

@test "where the setting says so, an unmet requirement is a warning with both versions" {
  write_settings <<<'nvidia.unmet_requirements = "warn"'
  gpu -e "$(official_requirement 14.0 590)" -- true
  assert_success
  assert_contains "$stderr" NVIDIA_REQUIRE_CUDA "cuda>=14.0" "CUDA 13.0" $HOST
  gpu -e CUDA_VERSION=14.1.2 -- true
  assert_contains "$stderr" "cuda>=14.1" "CUDA 13.0"
  gpu -e 'NVIDIA_REQUIRE_ARCH=arch>=10.0' -- true
  assert_contains "$stderr" "arch>=10.0" "arch 9.0"
}

@test "settings make it a refusal or silence, and NVIDIA_DISABLE_REQUIRE skips it" {
  local unmet=(-e 'NVIDIA_REQUIRE_CUDA=cuda>=14.0')
  write_settings <<<'nvidia.unmet_requirements = "refuse"'
  make_bundle -e NVIDIA_VISIBLE_DEVICES=0 "${unmet[@]}" -- true
  assert_refused "cuda>=14.0" "CUDA 13.0" nvidia.unmet_requirements
  gpu "${unmet[@]}" -e NVIDIA_DISABLE_REQUIRE=True -- true
  assert_success
  gpu -e NVIDIA_REQUIRE_JETPACK=csv-mounts=all -- true
  assert_success
  write_settings <<<'nvidia.unmet_requirements = "ignore"'
  gpu "${unmet[@]}" -- true
  assert_success
  assert_no_warning
}

@test "without a note, the image's driver wins only if its branch is newer" {
  compat_image 590.44.01
  assert_cuda 590.44.01
  compat_image 580.126.09
  assert_cuda $HOST
  compat_image 570.172.08
  assert_cuda $HOST
}

@test "with a note, it wins only if it is newer and lists the host's branch" {
  compat_image 580.126.09 "$(note 535,580)"
  assert_cuda 580.126.09
  compat_image 590.44.01 "$(note 535,590)"
  assert_cuda $HOST
  compat_image 580.65.06 "$(note 535,580)"
  assert_cuda $HOST
  compat_image 590.44.01 "cut short {"
  assert_cuda $HOST
}

@test "the choice survives ldconfig, and is made again at the next start" {
  compat_image 590.44.01 "$(note 580,590)"
  gpu --rootfs "$IMAGE" -- sh -c 'ldconfig && probe load libcuda.so.1'
  assert_versions "libcuda.so.1 590.44.01"
  write_settings <<<'nvidia.forward_compatibility = false'
  assert_cuda $HOST
}

@test "an image with two drivers there, or a GeForce, gets the host's" {
  compat_image 590.44.01
  in_sandbox sed -i 's/H100.*/GeForce RTX 4090/' /proc/driver/nvidia/gpus/0000:db:00.0/information
  assert_cuda $HOST -e NVIDIA_VISIBLE_DEVICES=7
  image_library "$IMAGE" /usr/local/cuda-13/compat/libcuda.so.595.45.04 595.45.04
  assert_cuda $HOST
}
