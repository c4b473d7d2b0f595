# Debian's headless NVIDIA and ROCm packages, and real programs. The hardware is simulated.
# shellcheck disable=SC2016,SC2154

load helpers

teardown() { stop_sandbox; }

assert_cuda_reaches_its_node() {
  in_image image-gcc -e NVIDIA_VISIBLE_DEVICES=0 -- bash -c 'strace -e trace=openat nvidia-smi 2>&1 | grep -m1 -o "nvidiactl.*ENXIO" | cut -c1-9
    echo "int cuInit(int), nvmlInit_v2(); int main() { __builtin_printf(\"%d %d\n\", cuInit(0), nvmlInit_v2()); }" |
      gcc -xc -o /cuda - -lcuda -lnvidia-ml && /cuda; ls /usr/lib/*/libnvidia-pkcs11*'
  assert_output nvidiactl "100 9" "/usr/lib/x86_64-linux-gnu/libnvidia-pkcs11-openssl3.so.$V"
  assert_no_warning
}

@test "the current flavour runs nvidia-smi and links with -lcuda, and doctor --run calls cuInit" {
  start_nvidia_host headless
  assert_cuda_reaches_its_node
  run in_sandbox accel-ctk doctor --run
  assert_contains "$output" "NVIDIA: loaded libcuda.so.1" "cuInit failed: returned 100"
}

@test "the Tesla flavour does the same, and Ollama finds its libcuda" {
  local ollama=$CACHE_DIR/conda/ollama
  start_nvidia_host tesla
  assert_cuda_reaches_its_node
  in_image image-gcc -e NVIDIA_VISIBLE_DEVICES=0 -e OLLAMA_DEBUG=1 -e HOME=/tmp --jq "$(bind_mount "$ollama" "$ollama")" -- \
    bash -c '"$0"/bin/ollama serve >/log 2>&1 & for _ in {1..1800}; do grep -q "inference compute" /log && break; sleep 0.1; done; cat /log' "$ollama"
  assert_contains "$(grep -m1 'discovered GPU libraries' <<<"$output")" "libcuda.so.$V"
  assert_contains "$output" "no nvidia devices detected"
}

@test "rocminfo reaches /dev/kfd in an image that is new enough, and an older image is told why it gets none" {
  start_rocm_host
local rocm=(-e AMD_VISIBLE_DEVICES=0 -e "AMD_DRIVER_CAPABILITIES=utility,compute" --jq "$(bind_mount /sys/module /sys/module)")
  in_image image-trixie "${rocm[@]}" -- rocminfo
  assert_contains "$output" "Unable to open /dev/kfd read-write: No such device or address"
  assert_no_warning
  in_image image-gcc "${rocm[@]}" -- sh -c 'command -v rocminfo; true'
  assert_output ""
  assert_contains "$stderr" "the image has glibc 2.36" libhsa-runtime64.so.1 rocminfo
  run in_sandbox accel-ctk doctor --run --rootfs "$CACHE_DIR/image-trixie"
  assert_contains "$output" "hsa_init failed: returned 4104"
}
