// NVIDIA's kernel module, as far as the real NVML, nvidia-smi and cuInit need it to list the GPUs of
// /run/rig/nvml. A request that is not named here succeeds, and leaves its parameters as they were.
#include "nvidia.h"

#include <errno.h>
#include <linux/ioctl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "intercept.h"

enum { kMaxObjects = 4096, kFirstHandle = 0x51d00001 };

GpuFile host;
static int is_attached[kMaxDevices];
typedef struct {
  uint32_t client, parent, handle, class, gpu_instance;
  const Device* gpu;
} Object;
static Object objects[kMaxObjects];
static unsigned object_count;

// The file has the GPUs first, and then the slices.
static unsigned gpu_count(void) {
  unsigned count = 0;
  while (count < host.count && count < kMaxGpus && host.devices[count].parent == NULL) ++count;
  return count;
}

static uint32_t instance_of(const Device* gpu) { return (uint32_t)(gpu - host.devices); }
static uint32_t id_of(const Device* gpu) { return gpu->domain << 16 | gpu->bus << 8 | gpu->slot; }

static Device* gpu_with_id(uint32_t id) {
  for (unsigned i = 0; i < gpu_count(); ++i) {
    if (id_of(&host.devices[i]) == id) return &host.devices[i];
  }
  return NULL;
}

static Object object_with(uint32_t client, uint32_t handle) {
  for (unsigned i = object_count; i-- > 0;) {
    if (objects[i].client == client && objects[i].handle == handle) return objects[i];
  }
  return (Object){0};
}

// A client subscribes to one GPU instance at a time.
static uint32_t gpu_instance_of(uint32_t client) {
  for (unsigned i = object_count; i-- > 0;) {
    if (objects[i].client == client && objects[i].class == kGpuInstanceClass) return objects[i].gpu_instance;
  }
  return kNoGpu;
}

int driver_major(void) { return 195; }

int driver_open(const char* path) {
  if (strncmp(path, "/dev/nvidia", strlen("/dev/nvidia")) != 0) return ENXIO;
  if (host.count == 0 && !read_gpu_file(&host)) return ENXIO;
  unsigned minor = 0;
  if (sscanf(path, "/dev/nvidia%u", &minor) != 1) return 0;
  for (unsigned i = 0; i < gpu_count(); ++i) {
    if (host.devices[i].minor == minor) return host.devices[i].has_failed ? EIO : 0;
  }
  return ENODEV;
}

static void write_ids(uint32_t* ids, uint32_t bytes, int only_attached) {
  memset(ids, 0xff, bytes);
  for (unsigned i = 0; i < gpu_count(); ++i) {
    if (!only_attached || is_attached[i]) *ids++ = id_of(&host.devices[i]);
  }
}

static void write_id_info(const Device* gpu, IdInfoStart* start, IdInfoEnd* end) {
  *start = (IdInfoStart){.id = id_of(gpu), .device_instance = instance_of(gpu)};
  *end = (IdInfoEnd){.board = id_of(gpu), .gpu_instance = instance_of(gpu), .numa_node = -1};
}

static void write_build_version(BuildVersion* build) {
  build->size = kTextSize;
  char* const texts[] = {build->driver, build->version, build->title};
  for (size_t i = 0; i < sizeof texts / sizeof *texts; ++i) {
    if (texts[i] != NULL) (void)snprintf(texts[i], kTextSize, "%s", host.driver_version);
  }
}

static void write_peer_abilities(PeerAbilities* peers) {
  const Device* a = gpu_with_id(peers->ids[0]);
  const Device* b = gpu_with_id(peers->ids[1]);
  const int is_linked = a != NULL && b != NULL && have_nvlink(a, b);
  peers->abilities = is_linked ? kNvlinkAbilityBit : 0;
  peers->statuses[kNvlinkAbility] = is_linked ? 0 : kPeerNotSupported;
}

static void write_handle_info(uint32_t client, HandleInfo* info) {
  const Object object = object_with(client, info->object);
  info->value = info->index == kParentIndex ? object.parent : object.class;
}

static uint32_t attach(const uint32_t* ids, unsigned most) {
  for (unsigned i = 0; i < most && ids[i] != kNoGpu; ++i) {
    const Device* gpu = gpu_with_id(ids[i]);
    if (gpu == NULL) return kInvalidArgument;
    is_attached[instance_of(gpu)] = 1;
  }
  return kOk;
}

// These name their GPU in the first parameter.
static uint32_t control_by_id(uint32_t command, void* out) {
  const Device* gpu = gpu_with_id(*(uint32_t*)out);
  if (gpu == NULL) return kInvalidArgument;
  if (command == kPciAddress) {
    *(PciAddress*)out = (PciAddress){id_of(gpu), gpu->domain, (uint16_t)gpu->bus, (uint16_t)gpu->slot};
  } else if (command == kUuidOfId) {
    UuidOfId* answer = out;
    answer->length = write_uuid(gpu, answer->flags, answer->uuid);
  } else if (gpu->is_lost) {
    return kGpuIsLost;
  } else if (command == kIdInfo) {
    write_id_info(gpu, &((IdInfo*)out)->start, &((IdInfo*)out)->end);
  } else {
    write_id_info(gpu, &((IdInfoV2*)out)->start, &((IdInfoV2*)out)->end);
  }
  return kOk;
}

static uint32_t control_system(const ControlCall* call) {
  enum { kAdministrator = 7 };
  void* const out = call->parameters;
  switch (call->command) {
    case kProbedIds: write_ids(out, call->size, 0); break;
    case kAttachedIds: write_ids(out, call->size, 1); break;
    case kAttachIds: return attach(out, kMaxGpus);
    case kAttachIdInBackground: return attach(out, 1);
    case kPciAddress:
    case kUuidOfId:
    case kIdInfo:
    case kIdInfoV2: return control_by_id(call->command, out);
    case kBuildVersion: write_build_version(out); break;
    case kBuildVersionV2: write_build_version(&(BuildVersion){.driver = out}); break;
    case kAddressSpace: ((AddressSpace*)out)->type = kRegisterSpace; break;
    case kHandleInfo: write_handle_info(call->client, out); break;
    case kPrivileges: *(uint8_t*)out = kAdministrator; break;
    case kPeerAbilities:
    case kPeerAbilitiesV2: write_peer_abilities(out); break;
    default: break;
  }
  return kOk;
}

static void control(ControlCall* call) {
  const Object object = object_with(call->client, call->object);
  call->status = object.gpu != NULL ? control_gpu(object.gpu, call) : control_system(call);
  if (object.gpu != NULL) control_mig(object.gpu, gpu_instance_of(call->client), call);
  trace("control %#x, %u bytes: %#x\n", call->command, call->size, call->status);
}

static void allocate(AllocateObject* request, uint32_t size) {
  *(size == sizeof(AllocateWithRights) ? &((AllocateWithRights*)request)->status : &request->status) = kOk;
  if (object_count == kMaxObjects) abort();
  if (request->object == 0) request->object = kFirstHandle + object_count;
  Object object = {request->client,
                   request->parent,
                   request->object,
                   request->class,
                   0,
                   object_with(request->client, request->parent).gpu};
  if (request->class == kDeviceClass) object.gpu = &host.devices[*(uint32_t*)request->parameters % kMaxGpus];
  if (request->class == kGpuInstanceClass) object.gpu_instance = ((Subscription*)request->parameters)->id;
  objects[object_count++] = object;
  trace("allocate class %#x\n", request->class);
}

static void list_cards(CardInfo* cards, uint32_t size) {
  memset(cards, 0, size);
  for (unsigned i = 0; i < gpu_count(); ++i) {
    const Device* gpu = &host.devices[i];
    cards[i] = (CardInfo){.is_valid = 1,
                          .domain = gpu->domain,
                          .bus = (uint8_t)gpu->bus,
                          .slot = (uint8_t)gpu->slot,
                          .vendor = kPciVendor,
                          .device = kPciDevice,
                          .id = id_of(gpu),
                          .minor = gpu->minor};
  }
}

// The module refuses a library of any other version.
static int check_version(CheckVersion* check) {
  const int matches = strncmp(check->version, host.driver_version, sizeof check->version) == 0;
  check->reply = (uint32_t)matches;
  (void)snprintf(check->version, sizeof check->version, "%.63s", host.driver_version);
  return matches ? 0 : EINVAL;
}

int driver_ioctl(unsigned long request, void* argument) {
  if (_IOC_TYPE(request) != kIoctlType) return trace("uvm %#lx\n", request), 0;
  Transfer call = {_IOC_NR(request), _IOC_SIZE(request), argument};
  if (call.request == kTransfer) call = *(Transfer*)argument;
  switch (call.request) {
    case kCheckVersion: return check_version(call.argument);
    case kCardInfo: list_cards(call.argument, call.size); break;
    case kWaitForOpen: memset(call.argument, 0, call.size); break;
    case kAllocateObject: allocate(call.argument, call.size); break;
    case kFreeObject: ((FreeObject*)call.argument)->status = kOk; break;
    case kControl: control(call.argument); break;
    default: trace("ioctl %#x\n", call.request);
  }
  return 0;
}
