// The requests to one GPU.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "nvidia.h"

static const uint32_t kClasses[] = {kDeviceClass, kSubdeviceClass, kAmpereComputeClass, kHopperComputeClass,
                                    0xc86f,         // A channel.
                                    0xc8b5,         // A copy engine.
                                    0xc661,         // The user-mode registers.
                                    0xcb97,         // Graphics.
                                    0x90f1,         // An address space.
                                    0xa06c,         // A group of channels.
                                    0x9067,         // A context that channels share.
                                    0x3e,           // System memory.
                                    0x40,           // Video memory.
                                    0x50a0};        // Virtual memory.
static const uint32_t kEngineTypes[] = {1, 9, 10};  // Graphics, and two copy engines.

enum { kMemoryKib = 80 << 20 };
static const uint32_t kMemoryValues[kMemoryIndices] = {[kRamKib] = kMemoryKib,
                                                       [kTotalRamKib] = kMemoryKib,
                                                       [kHeapKib] = kMemoryKib,
                                                       [kFreeHeapKib] = kMemoryKib,
                                                       [kCacheBytes] = 50 << 20};

// One cluster, with one processor.
static const uint32_t kEngineValues[kEngineIndices] = {[kClusters] = 1,
                                                       [kStackFactor] = 16,
                                                       [kProcessorsPerCluster] = 1,
                                                       [kRegisterBanks] = 4,
                                                       [kRegistersPerBank] = 512,
                                                       [kMultiprocessorVersion] = 0x900,
                                                       [kWarps] = 64,
                                                       [kThreadsPerWarp] = 32,
                                                       [kCoresPerMultiprocessor] = 128,
                                                       [kMostClusters] = 8,
                                                       [kMostProcessorsPerCluster] = 9,
                                                       [kMultiprocessorsPerProcessor] = 2,
                                                       [kSubcontexts] = 64};
static const MultiprocessorOrder kTwoMultiprocessors = {.order[1].local_id = 1, .count = 2, .processors = 1};

uint32_t write_uuid(const Device* gpu, uint32_t flags, char* out) {
  if ((flags & kBinaryUuidFlag) == 0) return (uint32_t)snprintf(out, kUuidRoom, "%s", gpu->uuid) + 1;
  const char* digits = gpu->uuid + strlen("GPU");
  for (int i = 0; i < kUuidBytes; ++i, digits += 2) {
    digits += *digits == '-';
    out[i] = (char)strtoul((char[]){digits[0], digits[1], '\0'}, NULL, 16);
  }
  return kUuidBytes;
}

static void write_list(uint32_t* count, uint32_t* out, const uint32_t* items, size_t bytes) {
  *count = (uint32_t)(bytes / sizeof *items);
  if (out != NULL) memcpy(out, items, bytes);
}

static void write_values(uint32_t count, uint32_t* pairs, const uint32_t* values, uint32_t known) {
  for (; count > 0; --count, pairs += 2) pairs[1] = pairs[0] < known ? values[pairs[0]] : 0;
}

static void write_gpu_info(const Device* gpu, uint32_t count, uint32_t* pairs) {
  const uint32_t mode = gpu->mig_mode > 0 ? kMigEnabled : kMigDisabled;
  const uint32_t values[] = {[kMigModeIndex] = gpu->mig_mode < 0 ? kMigUnsupported : mode};
  write_values(count, pairs, values, kMigModeIndex + 1);
}

static uint32_t list_processes(const Device* gpu, ProcessIds* list) {
  if (gpu->process_error != 0) return kInvalidArgument;
  list->count = gpu->process != 0;
  list->pids[0] = gpu->process;
  return kOk;
}

uint32_t control_gpu(const Device* gpu, const ControlCall* call) {
  void* const out = call->parameters;
  List* const list = out;
  InlineList* const inlined = out;
  switch (call->command) {
    case kClassList: write_list(&list->count, list->items, kClasses, sizeof kClasses); break;
    case kClassListV2: write_list(&inlined->count, inlined->items, kClasses, sizeof kClasses); break;
    case kEngines: write_list(&list->count, list->items, kEngineTypes, sizeof kEngineTypes); break;
    case kEnginesV2: write_list(&inlined->count, inlined->items, kEngineTypes, sizeof kEngineTypes); break;
    case kGpuInfo: write_gpu_info(gpu, list->count, list->items); break;
    case kGpuInfoV2: write_gpu_info(gpu, inlined->count, inlined->items); break;
    case kSubdeviceCount: *(uint32_t*)out = 1; break;
    case kPersistenceMode: *(uint32_t*)out = (uint32_t)gpu->lacks_persistence; break;
    case kName: (void)snprintf(((Name*)out)->text, sizeof((Name*)out)->text, "%.63s", gpu->name); break;
    case kUuid: ((Uuid*)out)->length = write_uuid(gpu, ((Uuid*)out)->flags, ((Uuid*)out)->uuid); break;
    case kFabricState: *(FabricState*)out = (FabricState){(uint8_t)gpu->fabric_state, kOk}; break;
    case kEngineInfo: write_values(list->count, list->items, kEngineValues, kEngineIndices); break;
    case kMemoryInfo: write_values(inlined->count, inlined->items, kMemoryValues, kMemoryIndices); break;
    case kMultiprocessorOrder: *(MultiprocessorOrder*)out = kTwoMultiprocessors; break;
    case kClusterMask: ((Mask*)out)->values[0] = 1; break;
    case kProcessorMask: ((Mask*)out)->values[1] = 1; break;
    case kCopyEngines:
      ((CopyEngines*)out)->present = 3; /* Two. */
      break;
    case kProcessIds: return list_processes(gpu, out);
    case kArchitecture:
      *(Architecture*)out = (Architecture){gpu->major_capability < 9 ? kAmpere : kHopper, 0, kRevision};
      break;
    case kPciIds:
      *(PciIds*)out =
          (PciIds){kPciDevice << 16 | kPciVendor, kPciSubsystem << 16 | kPciVendor, kRevision, kPciDevice};
      break;
    default: break;
  }
  return kOk;
}
