// The requests about a GPU's MIG slices. Each is an eighth of the GPU, and alone in its GPU instance.
#include <string.h>

#include "nvidia.h"

static const MigProfiles kProfiles = {
    2,
    {{.flags = kWholeGpu, .engines = 7, .clusters = 7, .virtual_clusters = 7},
     {.flags = kOneEighthOfGpu, .engines = 1, .clusters = 1, .virtual_clusters = 1}}};

static void add_gpu_instance(const Device* slice, int is_subscribed, const ControlCall* call) {
  const size_t stride = (call->size - sizeof(GpuInstancesEnd)) / kMaxInstances;
  char* const out = call->parameters;
  GpuInstancesEnd* const end = (GpuInstancesEnd*)(out + kMaxInstances * stride);
  if (!end->wants_all && !is_subscribed) return;
  *(GpuInstance*)(out + end->count++ * stride) =
      (GpuInstance){.id = slice->gpu_instance, .flags = kOneEighthOfGpu, .engines = 1, .is_valid = 1};
}

static void describe_slice(const Device* slice, uint32_t command, void* out) {
  if (command == kComputeInstances)
    *(ComputeInstances*)out = (ComputeInstances){
        .count = 1, .ids = {slice->compute_instance}, .clusters = 1, .size = kOneEighthOfCompute};
  if (command == kComputeInstanceIds) {
    *(ComputeInstanceIds*)out = (ComputeInstanceIds){.count = 1, .ids = {slice->compute_instance}};
    memcpy(((ComputeInstanceIds*)out)->uuids, slice->uuid, kSliceUuidRoom);
  }
  if (command == kSliceUuid) {
    write_uuid(slice, kBinaryUuidFlag, ((SliceUuid*)out)->bytes);
    memcpy(((SliceUuid*)out)->text, slice->uuid, kSliceUuidRoom);
  }
}

void control_mig(const Device* gpu, uint32_t gpu_instance, const ControlCall* call) {
  void* const out = call->parameters;
  if (call->command == kMigProfiles) *(MigProfiles*)out = kProfiles;
  if (call->command == kSliceProfiles)
    *(SliceProfiles*)out = (SliceProfiles){.count = 1, .size = kOneEighthOfCompute, .clusters = 1};
  for (const Device* slice = host.devices; slice < host.devices + host.count; ++slice) {
    if (slice->parent != gpu) continue;
    GpuInstanceIds* const list = out;
    if (call->command == kGpuInstanceIds) list->ids[list->count++] = slice->gpu_instance;
    if (call->command == kGpuInstances) add_gpu_instance(slice, slice->gpu_instance == gpu_instance, call);
    if (slice->gpu_instance == gpu_instance) describe_slice(slice, call->command, out);
  }
}
