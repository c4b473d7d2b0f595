# Two platforms whose driver has none of the usual files. Both are simulated only.
# shellcheck disable=SC2016 # The containers' shells expand these.
# shellcheck disable=SC2154 # bats sets stderr.

load sharing

teardown() { stop_sandbox; }

LISTS=/etc/nvidia-container-runtime/host-files-for-container.d

# assert_tools_know NODE
assert_tools_know() {
  assert_equal "$(in_sandbox accel-ctk list --json | jq -c '[.devices[] | [.vendor, .index, .nodes[0]]]')" "[[\"nvidia\",\"0\",\"$1\"]]"
  assert_equal "$(in_sandbox accel-ctk doctor --json | jq .faults)" 0
  in_sandbox accel-ctk cdi generate
  assert_equal "$(in_sandbox jq -c '[.devices[] | [.name, .containerEdits.deviceNodes[0].path]]' /run/cdi/accel-nvidia.json)" \
    "[[\"0\",\"$1\"],[\"all\",\"$1\"]]"
}

@test "WSL2 gives its one node and its two directories, and says that it cannot select" {
  start_sandbox --host wsl2
  run_container -e NVIDIA_VISIBLE_DEVICES=all -e 'NVIDIA_REQUIRE_CUDA=cuda>=12.4' -- sh -c 'nvidia-smi; probe mknod 10:127
    probe load libcuda.so.1 libdxcore.so /usr/lib/x86_64-linux-gnu/libnvidia-ml.so; cd /usr/lib/wsl/drivers/nv*; probe load ./libcuda.so.1.1'
  assert_success
  assert_contains "$output" "nvidia-smi 576.80" "libcuda.so.1 576.80" "libdxcore.so windows" "./libcuda.so.1.1 576.80"
  refute_contains "$output" EPERM
  assert_no_warning
  assert_nodes . "" -e NVIDIA_VISIBLE_DEVICES=GPU-1234
  assert_contains "$stderr" "gets every NVIDIA device"
  assert_tools_know /dev/dxg
}

@test "WSL2 with ROCm gives the host's library for Windows, new or old" {
  start_sandbox --host wsl2
  make_bundle -e AMD_VISIBLE_DEVICES=0 -- true
  assert_refused "no AMD device 0"
  change_host '{"library": "/opt/rocm/lib/libhsa-runtime64.so.1", "version": "wsl"}'
  run_container -e AMD_VISIBLE_DEVICES=0 -- sh -c 'ls /dev/dxg; probe load /opt/rocm/lib/libhsa-runtime64.so.1 libdxcore.so'
  assert_versions /dev/dxg "/opt/rocm/lib/libhsa-runtime64.so.1 wsl" "libdxcore.so windows"
  change_host '{"library": "/opt/rocm/lib/librocdxg.so", "version": "7.2"}' '{"file": "/opt/rocm/share/rocdxg/dids.conf", "lines": ["ids"]}'
  run_container -e AMD_VISIBLE_DEVICES=0 -e NVIDIA_VISIBLE_DEVICES=0 -- sh -c 'probe load librocdxg.so; cat /usr/share/rocdxg/*; echo $HSA_ENABLE_DXG_DETECTION'
  assert_versions "librocdxg.so 7.2" ids 1
}

@test "a Jetson gives what its lists name, at the host's paths, to any user" {
  start_sandbox --host jetson-orin
  run_container -e NVIDIA_VISIBLE_DEVICES=all --user 1000 -- sh -c 'probe open /dev/nvgpu/igpu0/ctrl /dev/dri/by-path/*render | cut -d" " -f2
    /usr/sbin/nvidia-smi; cat /etc/vulkan/icd.d/nvidia_icd.json /etc/nv_tegra_release
    cd /usr/lib/aarch64-linux-gnu; probe load libcuda.so.1 ./libcuda.so gstreamer-1.0/libgstnvvidconv.so'
  assert_versions ENXIO ENXIO "nvidia-smi 36.4.3" "{}" "# R36" {libcuda.so.1,./libcuda.so,gstreamer-1.0/libgstnvvidconv.so}" 36.4.3"
  assert_no_warning
  assert_tools_know /dev/nvgpu/igpu0/ctrl
}

@test "a Jetson's further lists count on request, and a bad line is named" {
  start_sandbox --host jetson-orin
  change_host '{"file": "/usr/local/cuda/version", "lines": ["12.6"]}'
  printf '\xef\xbb\xbfdir,/usr/local/cuda \r\n\r\ndev, /etc/shadow\r\n' | write_in_sandbox $LISTS/cuda.csv
  run_container -e NVIDIA_VISIBLE_DEVICES=0 -- test ! -e /usr/local/cuda
  assert_success
  run_container -e NVIDIA_VISIBLE_DEVICES=0 -e NVIDIA_REQUIRE_JETPACK=csv-mounts=all -- cat /usr/local/cuda/version
  assert_output 12.6
  assert_contains "$stderr" "$LISTS/cuda.csv:3:"
}

@test "a Jetson without lists, or with an endless one, refuses only those who ask for it" {
  start_sandbox --host jetson-orin
  yes 'lib, /absent' | head -n 2001 | write_in_sandbox $LISTS/l4t.csv
  make_bundle -e NVIDIA_VISIBLE_DEVICES=all -- true
  assert_refused "$LISTS/l4t.csv has too many lines"
  in_sandbox rm -r $LISTS
  assert_refused "this is a Jetson" $LISTS
  run_container -- echo started
  assert_output started
}

@test "JetPack 7.2's libcuda is the one below /opt that the host's loader knows" {
  start_sandbox --host jetson-orin
  in_sandbox sh -c "sed -i /libcuda/d $LISTS/drivers.csv; rm /usr/lib/aarch64-linux-gnu/nvidia/libcuda.so.1* /usr/lib/aarch64-linux-gnu/libcuda.so"
  change_host '{"for": "kind", "in": ["nvgpu", "openrm"], "let": {"path": "/opt/nvidia/l4t-gpu-libs/${kind}/libcuda.so.1.1"}, "entries": [
    {"library": "${path}", "soname": "libcuda.so.1", "version": "${kind}"},
    {"link": "/opt/nvidia/l4t-gpu-libs/${kind}/libcuda.so.1", "target": "libcuda.so.1.1"},
    {"file": "'$LISTS'/l4t.csv", "lines": ["lib, ${path}"], "append": true}]}' \
    '{"file": "/etc/ld.so.conf.d/gpu.conf", "lines": ["/opt/nvidia/l4t-gpu-libs/openrm"]}'
  run_container -e NVIDIA_VISIBLE_DEVICES=all -- probe load libcuda.so.1
  assert_versions "libcuda.so.1 openrm"
  assert_no_warning
}

@test "a Jetson's list may name more files than the engine lets us open" {
  start_sandbox --host jetson-orin
  in_sandbox bash -c 'mkdir /usr/share/jetson; for n in {1..1900}; do echo $n >/usr/share/jetson/$n; echo "lib, /usr/share/jetson/$n"; done >$0' $LISTS/l4t.csv
  make_bundle -e NVIDIA_VISIBLE_DEVICES=all --jq 'del(.process.rlimits)' -- sh -c 'cat /usr/share/jetson/1900; { echo >/usr/share/jetson/1900; } 2>&1 | grep -o Read-only'
  run --separate-stderr in_sandbox prlimit --nofile=1024 accel-container-runtime run --bundle "$BUNDLE" "$ID" </dev/null
  assert_output 1900 Read-only
}

@test "on WSL2 any count gets the one device that stands for all" {
  start_sandbox --host wsl2
  link_gpus_hook
  make_dockers_bundle "$(gpus_request '"Count": 2')" -e NVIDIA_VISIBLE_DEVICES=0,1 "${GPUS_FLAG[@]}"
  runtime run --bundle "$BUNDLE" "$ID" </dev/null
  assert_prints '"/dev/dxg"' spec '.linux.devices[].path'
}
