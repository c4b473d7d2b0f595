// The simulated host's NVIDIA GPUs, from /run/rig/nvml. See ../../hosts/README.md.
#pragma once

enum { kMaxDevices = 128, kTextSize = 96, kLinksSize = 512 };

typedef struct Device {
  char uuid[kTextSize], name[kTextSize];
  unsigned process, index, domain, bus, slot, minor, gpu_instance, compute_instance;
  int brand, major_capability, minor_capability;
  unsigned long long memory, used;
  int can_limit;
  int process_error, lacks_persistence, fabric_state, is_lost, has_failed;
  char links[kLinksSize];  // The PCI addresses of its NVLink peers.
  int mig_mode;            // -1 where the GPU has no MIG.
  struct Device* parent;   // Null for a whole GPU.
} Device;

typedef struct {
  Device devices[kMaxDevices];
  unsigned count;
  int cuda_version, init_error, hangs;
  char driver_version[kTextSize];
} GpuFile;

#pragma GCC visibility push(hidden)
// Returns 0 if there is no such file.
int read_gpu_file(GpuFile* file);
Device* find_uuid(GpuFile* file, const char* uuid);
int have_nvlink(const Device* a, const Device* b);
#pragma GCC visibility pop
