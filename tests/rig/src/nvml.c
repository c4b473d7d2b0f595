// A stand-in for libnvidia-ml.so.1 that answers from /run/rig/nvml. See ../../hosts/README.md.

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum {
  kSuccess = 0,
  kUninitialised = 1,
  kBadArgument = 2,
  kNotSupported = 3,
  kNotFound = 6,
  kTooSmall = 7,
  kDriverNotLoaded = 9,
  kGpuIsLost = 15,
  kVersionMismatch = 18,
};
enum { kMaxDevices = 128, kMigSlots = 7, kTextSize = 96, kLinksSize = 512 };
enum { kOverNvlink = 2, kPeerNotSupported = 5 };

typedef struct Device {
  char uuid[kTextSize], name[kTextSize];
  unsigned process, index, domain, bus, slot, minor, gpu_instance, compute_instance;
  int brand, major_capability, minor_capability;
  unsigned long long memory, used;
  int can_limit;
  int process_error, lacks_persistence, fabric_state, is_lost;
  char links[kLinksSize];  // The PCI addresses of its NVLink peers.
  int mig_mode;            // -1 where the GPU has no MIG.
  struct Device* parent;   // Null for a whole GPU.
} Device;

typedef struct {
  char short_id[16];
  unsigned domain, bus, device, device_id, subsystem_id;
  char id[32];
} PciInfo;

typedef struct {
  unsigned char cluster[16];
  int status;
  unsigned clique;
  unsigned char state;
} FabricInfo;

typedef struct {
  unsigned long long total, free, used;
} Memory;

typedef struct {
  const char* cgroup;
  unsigned long long soft, hard, used;
} MemoryLimits;

static Device devices[kMaxDevices];
static unsigned device_count, gpu_count;
static int cuda_version, initialised;

__attribute__((constructor)) static void record_load(void) {
  const int log = open("/run/rig/nvml-loads", O_WRONLY | O_APPEND | O_CLOEXEC);
  if (log < 0) return;
  char program[256] = "";
  if (readlink("/proc/self/exe", program, sizeof program - 1) > 0) dprintf(log, "%s\n", program);
  close(log);
}

static Device* find_uuid(const char* uuid) {
  for (unsigned i = 0; i < device_count; ++i) {
    if (strcasecmp(devices[i].uuid, uuid) == 0) return &devices[i];
  }
  return NULL;
}

// A line of the form `KEY UUID [VALUE]`.
static void read_state(const char* line) {
  char key[kTextSize];
  char uuid[kTextSize];
  char value[kTextSize] = "";
  Device* device = sscanf(line, "%95s %95s %95s", key, uuid, value) >= 2 ? find_uuid(uuid) : NULL;
  if (device == NULL) return;
  const int number = (int)strtol(value, NULL, 10);
  const size_t used = strlen(device->links);
  if (strcmp(key, "process") == 0) device->process = (unsigned)number;
  if (strcmp(key, "process-error") == 0) device->process_error = number;
  if (strcmp(key, "fabric") == 0) device->fabric_state = number;
  if (strcmp(key, "no-persistence") == 0) device->lacks_persistence = 1;
  if (strcmp(key, "memory") == 0) device->memory = (unsigned long long)number << 20U;
  if (strcmp(key, "used") == 0) device->used = (unsigned long long)number << 20U;
  if (strcmp(key, "limits") == 0) device->can_limit = 1;
  if (strcmp(key, "lost") == 0) device->is_lost = 1;
  if (strcmp(key, "nvlink") == 0)
    (void)snprintf(device->links + used, sizeof device->links - used, "%s ", value);
}

static void read_device(const char* line) {
  Device device = {0};
  char parent[kTextSize];
  if (device_count == kMaxDevices) return;
  if (sscanf(line, "gpu %95s %x:%x:%x.0 minor=%u brand=%d arch=%d.%d mig=%d %95[^\n]", device.uuid,
             &device.domain, &device.bus, &device.slot, &device.minor, &device.brand,
             &device.major_capability, &device.minor_capability, &device.mig_mode, device.name) == 10) {
    device.index = gpu_count++;
    devices[device_count++] = device;
  } else if (sscanf(line, "mig %95s %95s slot=%u gi=%u ci=%u %95[^\n]", device.uuid, parent, &device.index,
                    &device.gpu_instance, &device.compute_instance, device.name) == 6) {
    device.parent = find_uuid(parent);
    if (device.parent == NULL) return;
    device.parent->mig_mode = 1;
    devices[device_count++] = device;
  } else {
    read_state(line);
  }
}

static int copy_text(const char* text, char* buffer, unsigned size) {
  return (unsigned)snprintf(buffer, size, "%s", text) < size ? kSuccess : kTooSmall;
}

static int find_index(const Device* parent, unsigned index, Device** out) {
  for (unsigned i = 0; i < device_count; ++i) {
    if (devices[i].parent != parent || devices[i].index != index) continue;
    *out = &devices[i];
    return devices[i].is_lost ? kGpuIsLost : kSuccess;
  }
  return kNotFound;
}

int nvmlInit_v2(void) {
  FILE* data = fopen("/run/rig/nvml", "re");
  if (data == NULL) return kDriverNotLoaded;
  int status = kSuccess;
  char line[512];
  device_count = gpu_count = 0;
  while (fgets(line, sizeof line, data) != NULL) {
    if (strcmp(line, "hang\n") == 0) sleep(3600);
    if (sscanf(line, "cuda %d", &cuda_version) != 1 && sscanf(line, "fail %d", &status) != 1) {
      read_device(line);
    }
  }
  (void)fclose(data);
  initialised += status == kSuccess;  // NVML counts its users.
  return status;
}

int nvmlShutdown(void) {
  initialised -= initialised > 0;
  return kSuccess;
}

const char* nvmlErrorString(int code) {
  switch (code) {
    case kSuccess: return "Success";
    case kNotSupported: return "Not Supported";
    case kNotFound: return "Not Found";
    case kDriverNotLoaded: return "Driver Not Loaded";
    case kGpuIsLost: return "GPU is lost";
    case kVersionMismatch: return "Driver/library version mismatch";
    default: return "Unknown Error";
  }
}

// The body of a call that only copies a value out.
#define ANSWER(assignments) return initialised ? ((assignments), kSuccess) : kUninitialised

int nvmlSystemGetDriverVersion(char* buffer, unsigned size) { return copy_text(VERSION, buffer, size); }
int nvmlSystemGetCudaDriverVersion(int* version) { ANSWER(*version = cuda_version); }
int nvmlSystemGetCudaDriverVersion_v2(int* version) { ANSWER(*version = cuda_version); }
int nvmlDeviceGetCount_v2(unsigned* count) { ANSWER(*count = gpu_count); }
int nvmlDeviceGetIndex(Device* device, unsigned* index) { ANSWER(*index = device->index); }
int nvmlDeviceGetMinorNumber(Device* device, unsigned* minor) { ANSWER(*minor = device->minor); }
int nvmlDeviceGetBrand(Device* device, int* brand) { ANSWER(*brand = device->brand); }
int nvmlDeviceIsMigDeviceHandle(Device* device, unsigned* flag) { ANSWER(*flag = device->parent != NULL); }
int nvmlDeviceGetUUID(Device* device, char* out, unsigned size) { return copy_text(device->uuid, out, size); }
int nvmlDeviceGetName(Device* device, char* out, unsigned size) { return copy_text(device->name, out, size); }

int nvmlDeviceGetComputeRunningProcesses_v3(Device* device, unsigned* count, unsigned* first_pid) {
  if (device->process_error != 0) return device->process_error;
  ANSWER((*count = device->process != 0, *first_pid = device->process));
}

int nvmlDeviceGetMemoryInfo(Device* device, Memory* out) {
  const unsigned long long usual = (device->parent == NULL ? 80ULL : 10ULL) << 30U;
  ANSWER(*out = (Memory){.total = device->memory != 0 ? device->memory : usual});
}

int nvmlDeviceSetMemoryLimits_v1(Device* device, const MemoryLimits* limits) {
  if (!device->can_limit) return kNotSupported;
  if (limits->soft > limits->hard || access(limits->cgroup, F_OK) != 0) return kBadArgument;
  FILE* file = fopen("/run/rig/nvml-limits", "ae");
  if (file == NULL) return kBadArgument;
  (void)fprintf(file, "%s %s %llu %llu\n", device->uuid, limits->cgroup, limits->soft, limits->hard);
  return fclose(file);
}

int nvmlDeviceGetMemoryLimits_v1(Device* device, MemoryLimits* out) {
  if (!device->can_limit) return kNotSupported;
  MemoryLimits line = *out = (MemoryLimits){.cgroup = out->cgroup, .hard = ~0ULL, .used = device->used};
  char uuid[kTextSize];
  char cgroup[512];
  FILE* file = fopen("/run/rig/nvml-limits", "re");
  while (file != NULL && fscanf(file, "%95s %511s %llu %llu", uuid, cgroup, &line.soft, &line.hard) == 4) {
    if (strcmp(uuid, device->uuid) == 0 && strcmp(cgroup, out->cgroup) == 0) *out = line;
  }
  return file == NULL ? kSuccess : fclose(file);
}

int nvmlDeviceGetPersistenceMode(Device* device, int* mode) { ANSWER(*mode = !device->lacks_persistence); }

int nvmlDeviceGetGpuFabricInfo(Device* device, FabricInfo* out) {
  ANSWER(*out = (FabricInfo){.state = (unsigned char)device->fabric_state});
}

int nvmlDeviceGetP2PStatus(Device* from, Device* to, int kind, int* status) {
  char address[kTextSize];
  (void)snprintf(address, sizeof address, "%04x:%02x:%02x.0", to->domain, to->bus, to->slot);
  ANSWER(*status = kind == kOverNvlink && strstr(from->links, address) != NULL ? 0 : kPeerNotSupported);
}

int nvmlDeviceGetCudaComputeCapability(Device* device, int* major, int* minor) {
  ANSWER((*major = device->major_capability, *minor = device->minor_capability));
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, Device** out) {
  if (!initialised) return kUninitialised;
  return index < gpu_count ? find_index(NULL, index, out) : kBadArgument;
}

int nvmlDeviceGetHandleByUUID(const char* uuid, Device** out) {
  if (!initialised) return kUninitialised;
  *out = find_uuid(uuid);
  return *out != NULL ? kSuccess : kNotFound;
}

int nvmlDeviceGetHandleByPciBusId_v2(const char* id, Device** out) {
  unsigned domain = 0;
  unsigned bus = 0;
  unsigned slot = 0;
  if (!initialised) return kUninitialised;
  if (sscanf(id, "%x:%x:%x", &domain, &bus, &slot) != 3) return kBadArgument;
  for (unsigned i = 0; i < device_count; ++i) {
    Device* device = &devices[i];
    if (device->parent != NULL || device->domain != domain || device->bus != bus || device->slot != slot) {
      continue;
    }
    *out = device;
    return kSuccess;
  }
  return kNotFound;
}

int nvmlDeviceGetPciInfo_v3(Device* device, PciInfo* out) {
  *out = (PciInfo){.domain = device->domain, .bus = device->bus, .device = device->slot};
  (void)snprintf(out->short_id, sizeof out->short_id, "%04X:%02X:%02X.0", out->domain, out->bus, out->device);
  (void)snprintf(out->id, sizeof out->id, "%08X:%02X:%02X.0", out->domain, out->bus, out->device);
  return kSuccess;
}

int nvmlDeviceGetMigMode(Device* device, unsigned* current, unsigned* pending) {
  if (device->mig_mode < 0) return kNotSupported;
  ANSWER(*current = *pending = (unsigned)device->mig_mode);
}

int nvmlDeviceGetMaxMigDeviceCount(Device* device, unsigned* count) {
  ANSWER(*count = device->mig_mode < 0 ? 0 : kMigSlots);
}

int nvmlDeviceGetMigDeviceHandleByIndex(Device* device, unsigned index, Device** mig) {
  if (device->mig_mode < 0) return kNotSupported;
  return index < kMigSlots ? find_index(device, index, mig) : kBadArgument;
}

int nvmlDeviceGetGpuInstanceId(Device* mig, unsigned* id) {
  if (mig->parent == NULL) return kNotSupported;
  ANSWER(*id = mig->gpu_instance);
}

int nvmlDeviceGetComputeInstanceId(Device* mig, unsigned* id) {
  if (mig->parent == NULL) return kNotSupported;
  ANSWER(*id = mig->compute_instance);
}

int nvmlDeviceGetDeviceHandleFromMigDeviceHandle(Device* mig, Device** parent) {
  if (mig->parent == NULL) return kBadArgument;
  ANSWER(*parent = mig->parent);
}
