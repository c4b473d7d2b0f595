#include "gpu_file.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

Device* find_uuid(GpuFile* file, const char* uuid) {
  for (unsigned i = 0; i < file->count; ++i) {
    if (strcasecmp(file->devices[i].uuid, uuid) == 0) return &file->devices[i];
  }
  return NULL;
}

static int names_as_peer(const Device* device, const Device* peer) {
  char address[kTextSize];
  (void)snprintf(address, sizeof address, "%04x:%02x:%02x.0", peer->domain, peer->bus, peer->slot);
  return strstr(device->links, address) != NULL;
}

int have_nvlink(const Device* a, const Device* b) { return names_as_peer(a, b) || names_as_peer(b, a); }

// A line of the form `KEY UUID [VALUE]`.
static void read_state(GpuFile* file, const char* line) {
  char key[kTextSize];
  char uuid[kTextSize];
  char value[kTextSize] = "";
  Device* device = sscanf(line, "%95s %95s %95s", key, uuid, value) >= 2 ? find_uuid(file, uuid) : NULL;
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
  if (strcmp(key, "failed") == 0) device->has_failed = 1;
  if (strcmp(key, "nvlink") == 0)
    (void)snprintf(device->links + used, sizeof device->links - used, "%s ", value);
}

static void read_device(GpuFile* file, const char* line) {
  Device device = {0};
  char parent[kTextSize];
  if (file->count == kMaxDevices) return;
  if (sscanf(line, "gpu %95s %x:%x:%x.0 minor=%u brand=%d arch=%d.%d mig=%d %95[^\n]", device.uuid,
             &device.domain, &device.bus, &device.slot, &device.minor, &device.brand,
             &device.major_capability, &device.minor_capability, &device.mig_mode, device.name) == 10) {
    file->devices[file->count++] = device;
  } else if (sscanf(line, "mig %95s %95s slot=%u gi=%u ci=%u %95[^\n]", device.uuid, parent, &device.index,
                    &device.gpu_instance, &device.compute_instance, device.name) == 6) {
    device.parent = find_uuid(file, parent);
    if (device.parent == NULL) return;
    device.parent->mig_mode = 1;
    file->devices[file->count++] = device;
  } else {
    read_state(file, line);
  }
}

int read_gpu_file(GpuFile* file) {
  FILE* data = fopen("/run/rig/nvml", "re");
  if (data == NULL) return 0;
  char line[512];
  file->count = 0;
  file->init_error = file->hangs = 0;
  while (fgets(line, sizeof line, data) != NULL) {
    file->hangs |= strcmp(line, "hang\n") == 0;
    if (sscanf(line, "cuda %d", &file->cuda_version) != 1 &&
        sscanf(line, "fail %d", &file->init_error) != 1 &&
        sscanf(line, "driver %95s", file->driver_version) != 1) {
      read_device(file, line);
    }
  }
  (void)fclose(data);
  return 1;
}
