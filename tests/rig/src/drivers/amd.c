// AMD's compute driver (KFD) and amdgpu, as far as the real ROCm runtime needs them to start and list its
// GPUs. The GPUs are those of the simulated KFD topology whose render nodes the process could open. Nothing
// executes.
#include <errno.h>
#include <glob.h>
#include <linux/kfd_ioctl.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "intercept.h"

enum {
  kMaxGpus = 128,
  kPathSize = 256,
  kKfdMinorVersion = 11,
  kAmdgpuMajorVersion = 3,
  kAmdgpuMinorVersion = 57
};

// From the kernel's drm.h and amdgpu_drm.h, which linux-libc-dev leaves out.
enum { kDrmIoctlType = 'd', kDrmVersion = 0x00, kDrmClient = 0x05, kAmdgpuInfo = 0x45 };
enum { kAccelerationWorks = 0x00, kDeviceInfo = 0x16, kFamilyOfMi200 = 141 };
typedef struct {
  size_t length;
  char* text;
} DrmText;
typedef struct {
  int major, minor, patch;
  DrmText texts[3];
} DrmVersion;
typedef struct {
  int index, is_authenticated;
} DrmClient;
typedef struct {
  void* answer;
  uint32_t size, query;
} InfoRequest;
typedef struct {
  uint32_t device, chip_revision, external_revision, pci_revision, family, engines, arrays, counter_khz;
} DeviceInfo;

// Offsets in the served file.
static const uint64_t kDoorbells = 1ULL << 38, kEvents = 1ULL << 39, kHugePage = 2 << 20;

static uint32_t gpu_ids[kMaxGpus];
static unsigned gpu_count;
static uint32_t pci_device;  // All of a host's GPUs are of one model.
static uint32_t next_handle = 1;

// The number after `key` in a node's file, or 0.
static uint32_t number_in(const char* node, const char* name, const char* key) {
  char line[kPathSize];
  (void)snprintf(line, sizeof line, "%s/%s", node, name);
  FILE* file = fopen(line, "re");
  if (file == NULL) return 0;
  uint32_t number = 0;
  while (fgets(line, sizeof line, file) != NULL) {
    if (strncmp(line, key, strlen(key)) == 0 && sscanf(line + strlen(key), "%u", &number) == 1) break;
  }
  (void)fclose(file);
  return number;
}

static void remember(uint32_t gpu_id) {
  for (unsigned i = 0; i < gpu_count; ++i) {
    if (gpu_ids[i] == gpu_id) return;
  }
  if (gpu_count < kMaxGpus) gpu_ids[gpu_count++] = gpu_id;
}

int driver_major(void) { return 226; }

int driver_open(const char* path) {
  if (strcmp(path, "/dev/kfd") == 0) return 0;
  unsigned minor = 0;
  glob_t nodes;
  if (sscanf(path, "/dev/dri/renderD%u", &minor) != 1 ||
      glob("/sys/devices/virtual/kfd/kfd/topology/nodes/*", 0, NULL, &nodes) != 0)
    return ENXIO;
  int error = ENXIO;
  for (size_t i = 0; i < nodes.gl_pathc; ++i) {
    if (number_in(nodes.gl_pathv[i], "properties", "drm_render_minor ") != minor) continue;
    remember(number_in(nodes.gl_pathv[i], "gpu_id", ""));
    pci_device = number_in(nodes.gl_pathv[i], "properties", "device_id ");
    error = 0;
  }
  globfree(&nodes);
  return error;
}

static void write_drm_version(DrmVersion* version) {
  static const char kName[] = "amdgpu";
  version->major = kAmdgpuMajorVersion;
  version->minor = kAmdgpuMinorVersion;
  version->patch = 0;
  for (size_t i = 0; i < sizeof version->texts / sizeof *version->texts; ++i) {
    if (version->texts[i].text != NULL) memcpy(version->texts[i].text, kName, sizeof kName - 1);
    version->texts[i].length = sizeof kName - 1;
  }
}

static void write_info(const InfoRequest* request) {
  memset(request->answer, 0, request->size);
  if (request->query == kAccelerationWorks) *(uint32_t*)request->answer = 1;
  if (request->query == kDeviceInfo) {
    *(DeviceInfo*)request->answer = (DeviceInfo){.device = pci_device,
                                                 .pci_revision = 2,
                                                 .family = kFamilyOfMi200,
                                                 .engines = 8,
                                                 .arrays = 1,
                                                 .counter_khz = 100000};
  }
}

static void write_apertures(struct kfd_ioctl_get_process_apertures_new_args* request) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel's interface has addresses as numbers.
  struct kfd_process_device_apertures* out = (void*)request->kfd_process_device_apertures_ptr;
  const uint64_t local = 1ULL << 48, scratch = 2ULL << 48;
  for (unsigned i = 0; out != NULL && i < gpu_count && i < request->num_of_nodes; ++i) {
    out[i] = (struct kfd_process_device_apertures){.lds_base = local,
                                                   .lds_limit = local + UINT32_MAX,
                                                   .scratch_base = scratch,
                                                   .scratch_limit = scratch + UINT32_MAX,
                                                   .gpuvm_base = 1 << 16,
                                                   .gpuvm_limit = (1ULL << 47) - 1,
                                                   .gpu_id = gpu_ids[i]};
  }
  request->num_of_nodes = gpu_count;
}

static void write_clocks(struct kfd_ioctl_get_clock_counters_args* clocks) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  clocks->system_clock_freq = 1000000000;
  clocks->system_clock_counter = (uint64_t)now.tv_sec * clocks->system_clock_freq + (uint64_t)now.tv_nsec;
  clocks->gpu_clock_counter = clocks->cpu_clock_counter = clocks->system_clock_counter;
}

static void create_queue(struct kfd_ioctl_create_queue_args* queue) {
  queue->queue_id = next_handle++;
  queue->doorbell_offset = kDoorbells;
}

static void create_event(struct kfd_ioctl_create_event_args* event) {
  event->event_id = event->event_slot_index = event->event_trigger_data = next_handle++;
  event->event_page_offset = kEvents;
}

// No event ever comes, and the runtime's thread asks again.
static void wait_for_events(struct kfd_ioctl_wait_events_args* wait) {
  usleep(20000);
  wait->wait_result = KFD_IOC_WAIT_RESULT_TIMEOUT;
}

static void allocate(struct kfd_ioctl_alloc_memory_of_gpu_args* memory) {
  static uint64_t pages_used = 1;
  memory->handle = next_handle++;
  memory->mmap_offset = pages_used * kHugePage;
  pages_used += memory->size / kHugePage + 1;
}

static void map(struct kfd_ioctl_map_memory_to_gpu_args* mapping) { mapping->n_success = mapping->n_devices; }

int driver_ioctl(unsigned long request, void* argument) {
  const unsigned number = _IOC_NR(request);
  trace("ioctl %c %#x\n", (char)_IOC_TYPE(request), number);
  if (_IOC_TYPE(request) == kDrmIoctlType) {
    if (number == kDrmVersion) write_drm_version(argument);
    if (number == kDrmClient) ((DrmClient*)argument)->is_authenticated = 1;
    if (number == kAmdgpuInfo) write_info(argument);
    return 0;
  }
  // By number alone, because a request's size grows with the kernel's version.
  switch (number) {
    case _IOC_NR(AMDKFD_IOC_GET_VERSION):
      *(struct kfd_ioctl_get_version_args*)argument =
          (struct kfd_ioctl_get_version_args){1, kKfdMinorVersion};
      break;
    case _IOC_NR(AMDKFD_IOC_GET_PROCESS_APERTURES_NEW): write_apertures(argument); break;
    case _IOC_NR(AMDKFD_IOC_GET_CLOCK_COUNTERS): write_clocks(argument); break;
    case _IOC_NR(AMDKFD_IOC_CREATE_QUEUE): create_queue(argument); break;
    case _IOC_NR(AMDKFD_IOC_CREATE_EVENT): create_event(argument); break;
    case _IOC_NR(AMDKFD_IOC_WAIT_EVENTS): wait_for_events(argument); break;
    case _IOC_NR(AMDKFD_IOC_ALLOC_MEMORY_OF_GPU): allocate(argument); break;
    case _IOC_NR(AMDKFD_IOC_MAP_MEMORY_TO_GPU):
    case _IOC_NR(AMDKFD_IOC_UNMAP_MEMORY_FROM_GPU): map(argument); break;
    case _IOC_NR(AMDKFD_IOC_SET_XNACK_MODE):
      ((struct kfd_ioctl_set_xnack_mode_args*)argument)->xnack_enabled = 0;
      break;
    case _IOC_NR(AMDKFD_IOC_SVM): return EINVAL;  // The runtime then does without shared virtual memory.
    default: break;
  }
  return 0;
}
