# AMD's ids, Swarm requests and kinds of host. The file's own host is mi210-8, where the GPU with id
# 598046273873802902 is index 0 and renderD130.

load vendor-helpers

setup_file() { start_sandbox --host mi210-8; }
teardown_file() { stop_sandbox; }

teardown() {
  remove_settings
  stop_sandbox
}

# assert_minors MINORS OPTION...: those of the container's render nodes.
assert_minors() { assert_nodes renderD "$(sed -E 's|[0-9]+|dri/renderD&|g' <<<"$1")" "${@:2}"; }

@test "every spelling of an id" {
  for id in 0x84CAFEAE17E7696 0X084cafeae17e7696 84cafeae17e7696 084CAFEAE17E7696 GPU-084cafeae17e7696 \
    598046273873802902 0000:03:00.0; do
    assert_minors 130 -e AMD_VISIBLE_DEVICES=$id
  done
}

@test "an id above 2^63, mixed with a range and repeats, gives each node once" {
  assert_minors "128 130 131" -e AMD_VISIBLE_DEVICES="$(printf '0x%X' 9973894190648387236),0-1,0,3"
  assert_equal "$(spec '[.linux.devices[].path] | [length, (unique | length)]')" "[7,7]"
}

@test "an unknown id, and a range past the last GPU however long, stop the container" {
  make_bundle -e AMD_VISIBLE_DEVICES=0,0x84CAFEAE17E7697 -- true
  assert_refused "no AMD device 0x84CAFEAE17E7697"
  make_bundle -e AMD_VISIBLE_DEVICES=0-18446744073709551615 -- true
  assert_refused "no AMD device 8"
}

@test "the variables that ROCm reads are left as the user set them" {
  run_container -e AMD_VISIBLE_DEVICES=4,5 -e HIP_VISIBLE_DEVICES=1 -- sh -c 'env | grep -E "ROCR_|HIP_|CUDA_|GPU_DEV"'
  assert_output HIP_VISIBLE_DEVICES=1
}

@test "Swarm's resource outranks an image's all, under the documented names or any other" {
  assert_minors 130 -e AMD_VISIBLE_DEVICES=all -e DOCKER_RESOURCE_AMD_GPU=0x84CAFEAE17E7696
  assert_minors "129 131" -e DOCKER_RESOURCE_GPU_COMPUTE=1,2
  assert_minors 130 -e DOCKER_RESOURCE_INSTINCT=0x84CAFEAE17E7696
  write_settings <<<'amd.swarm_resources = []'
  assert_minors "" -e DOCKER_RESOURCE_AMD_GPU=0x84CAFEAE17E7696
}

@test "an unrelated Swarm resource neither asks for a GPU nor undoes a request" {
  assert_minors "" -e DOCKER_RESOURCE_SSD=1
  assert_minors 131 -e AMD_VISIBLE_DEVICES=1 -e DOCKER_RESOURCE_GPU=GPU-6513270e-269e-0d37-f2a7-4de452e6b438
}

@test "a start leaves nothing in /var/log, and adds no hook" {
  assert_minors 130 -e AMD_VISIBLE_DEVICES=0
  assert_equal "$(spec '[.hooks[]?[]]') $(in_sandbox ls -A /var/log)" "[] "
}

@test "63 partitions: an index is one, and an id or an address is all of a GPU's" {
  start_sandbox --host mi300x-cpx
  assert_nodes . "dri/card11 dri/renderD138 kfd" -e AMD_VISIBLE_DEVICES=10
  assert_minors "$(echo {128..190})" -e AMD_VISIBLE_DEVICES=all
  assert_minors "$(echo {184..190})" -e AMD_VISIBLE_DEVICES="$(printf '0x%X' 17034486841352872401)"
  assert_minors "$(echo {136..143})" -e AMD_VISIBLE_DEVICES=0000:27:00.0
  run_container -e AMD_VISIBLE_DEVICES=10 -- probe mknod 226:{137,138,139}
  assert_output "226:137 EPERM" "226:138 ENXIO" "226:139 EPERM"

  # Newer kernels give each partition an id of its own.
  in_sandbox sed -i 's/^unique_id .*/unique_id 81985529216486895/' /sys/class/kfd/kfd/topology/nodes/5/properties
  assert_minors 131 -e AMD_VISIBLE_DEVICES=0x123456789ABCDEF
}

@test "spare render nodes take no index and are not granted, and domain 1 comes after domain 0" {
  start_sandbox --host mi308x-domains
  assert_minors 136 -e AMD_VISIBLE_DEVICES=4
  assert_minors 160 -e AMD_VISIBLE_DEVICES=16
  assert_minors "$(for first in {128..184..8}; do seq "$first" $((first + 3)); done | xargs)" -e AMD_VISIBLE_DEVICES=all
  assert_minors "160 161 162 163" -e AMD_VISIBLE_DEVICES=0001:0b:00.0
}

@test "an old kernel, whose topology has no domain and no id" {
  start_sandbox --host amd-old-kernel
  assert_nodes . "dri/card1 dri/renderD129 kfd" -e AMD_VISIBLE_DEVICES=0
  assert_minors 128 -e AMD_VISIBLE_DEVICES=0000:43:00.0
}

@test "a virtual function is a GPU with its own address, not a partition of function 0" {
  start_sandbox --host amd-old-kernel
  in_sandbox sed -i 's/^location_id .*/location_id 769/' /sys/class/kfd/kfd/topology/nodes/2/properties
  in_sandbox ln -sfn ../../../0000:03:00.1 /sys/class/drm/renderD128/device
  assert_minors 129 -e AMD_VISIBLE_DEVICES=0000:03:00.0
  assert_minors 128 -e AMD_VISIBLE_DEVICES=0000:03:00.1
}

@test "without amdgpu, none, void and an unrelated Swarm resource start" {
  start_sandbox --host no-drivers
  for variable in AMD_VISIBLE_DEVICES={none,void} DOCKER_RESOURCE_SSD=1; do
    assert_nodes . "" -e "$variable"
    assert_no_warning
  done
}
