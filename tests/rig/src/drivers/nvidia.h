// What the parts of the simulated NVIDIA module share.
#pragma once

#include "../gpu_file.h"
#include "nvidia_abi.h"

// Every GPU has an H100's PCI ids.
enum {
  kPciVendor = 0x10de,
  kPciDevice = 0x2330,
  kPciSubsystem = 0x16c1,
  kAmpere = 0x170,
  kHopper = 0x180,
  kRevision = 0xa1
};

#pragma GCC visibility push(hidden)
extern GpuFile host;

// Returns its length.
uint32_t write_uuid(const Device* gpu, uint32_t flags, char* out);

// Each answers the requests that it knows, and ignores the others.
uint32_t control_gpu(const Device* gpu, const ControlCall* call);
void control_mig(const Device* gpu, uint32_t gpu_instance, const ControlCall* call);
#pragma GCC visibility pop
