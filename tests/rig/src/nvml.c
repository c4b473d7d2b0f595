// A stand-in for libnvidia-ml.so.1 that answers from /run/rig/nvml. See ../../hosts/README.md.

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "gpu_file.h"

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
enum { kMigSlots = 7, kGpuMajor = 195, kControlMinor = 255 };
enum { kOverNvlink = 2, kPeerNotSupported = 5 };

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

static GpuFile host;
static unsigned gpu_count;
static int initialised;

__attribute__((constructor)) static void record_load(void) {
  const int log = open("/run/rig/nvml-loads", O_WRONLY | O_APPEND | O_CLOEXEC);
  if (log < 0) return;
  char program[256] = "";
  if (readlink("/proc/self/exe", program, sizeof program - 1) > 0) dprintf(log, "%s\n", program);
  close(log);
}

static void make_node(const char* name, unsigned major, unsigned minor) {
  char path[kTextSize];
  (void)snprintf(path, sizeof path, "/dev/nvidia%s", name);
  // The C library's mknod would need glibc 2.33, which old images lack.
  if (syscall(SYS_mknodat, AT_FDCWD, path, S_IFCHR, makedev(major, minor)) == 0) chmod(path, 0666);
}

// The number at the start of the line of a file that holds `part`. -1 if there is no such line.
static long find_line(const char* path, const char* part) {
  FILE* file = fopen(path, "re");
  if (file == NULL) return -1;
  long number = -1;
  char line[256];
  while (number < 0 && fgets(line, sizeof line, file) != NULL) {
    if (strstr(line, part) != NULL) number = strtol(line, NULL, 10);
  }
  (void)fclose(file);
  return number;
}

// The real one makes the nodes that are missing, if it runs as root and the driver's parameters allow it.
static void make_nodes(void) {
  if (find_line("/proc/driver/nvidia/params", "ModifyDeviceFiles: 1") < 0) return;
  make_node("ctl", kGpuMajor, kControlMinor);
  const long uvm_major = find_line("/proc/devices", " nvidia-uvm\n");
  if (uvm_major > 0) make_node("-uvm", (unsigned)uvm_major, 0);
  for (const Device* gpu = host.devices; gpu < host.devices + host.count; ++gpu) {
    char number[16];
    (void)snprintf(number, sizeof number, "%u", gpu->minor);
    if (gpu->parent == NULL) make_node(number, kGpuMajor, gpu->minor);
  }
}

static int copy_text(const char* text, char* buffer, unsigned size) {
  return (unsigned)snprintf(buffer, size, "%s", text) < size ? kSuccess : kTooSmall;
}

static int find_index(const Device* parent, unsigned index, Device** out) {
  for (unsigned i = 0; i < host.count; ++i) {
    if (host.devices[i].parent != parent || host.devices[i].index != index) continue;
    *out = &host.devices[i];
    return host.devices[i].is_lost ? kGpuIsLost : kSuccess;
  }
  return kNotFound;
}

int nvmlInit_v2(void) {
  if (!read_gpu_file(&host)) return kDriverNotLoaded;
  if (host.hangs) sleep(3600);
  if (host.init_error != 0) return host.init_error;
  make_nodes();
  gpu_count = 0;
  for (Device* gpu = host.devices; gpu < host.devices + host.count; ++gpu) {
    if (gpu->parent == NULL) gpu->index = gpu->has_failed ? kMaxDevices : gpu_count++;
  }
  ++initialised;  // NVML counts its users.
  return kSuccess;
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
int nvmlSystemGetCudaDriverVersion(int* version) { ANSWER(*version = host.cuda_version); }
int nvmlSystemGetCudaDriverVersion_v2(int* version) { ANSWER(*version = host.cuda_version); }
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
  ANSWER(*status = kind == kOverNvlink && have_nvlink(from, to) ? 0 : kPeerNotSupported);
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
  *out = find_uuid(&host, uuid);
  return *out != NULL ? kSuccess : kNotFound;
}

int nvmlDeviceGetHandleByPciBusId_v2(const char* id, Device** out) {
  unsigned domain = 0;
  unsigned bus = 0;
  unsigned slot = 0;
  if (!initialised) return kUninitialised;
  if (sscanf(id, "%x:%x:%x", &domain, &bus, &slot) != 3) return kBadArgument;
  for (unsigned i = 0; i < host.count; ++i) {
    Device* device = &host.devices[i];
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
