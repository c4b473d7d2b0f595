// The numbers and layouts of the requests that we answer. They are the interface of NVIDIA's kernel module,
// as github.com/NVIDIA/open-gpu-kernel-modules 535.261.03 publishes it. Fields that we never touch are left
// out.
#pragma once

#include <stdint.h>

enum { kIoctlType = 'F' };

enum Ioctl {
  kFreeObject = 0x29,
  kControl = 0x2a,
  kAllocateObject = 0x2b,
  kCardInfo = 200,
  kCheckVersion = 210,
  kTransfer = 211,
  kWaitForOpen = 218,
};

enum Control {
  kBuildVersion = 0x101,
  kPeerAbilities = 0x127,
  kPeerAbilitiesV2 = 0x12b,
  kPrivileges = 0x135,
  kBuildVersionV2 = 0x13e,
  kAttachedIds = 0x201,
  kIdInfo = 0x202,
  kIdInfoV2 = 0x205,
  kProbedIds = 0x214,
  kAttachIds = 0x215,
  kPciAddress = 0x21b,
  kUuidOfId = 0x275,
  kAttachIdInBackground = 0x289,
  kAddressSpace = 0xd01,
  kHandleInfo = 0xd02,
  kClassList = 0x800201,
  kSubdeviceCount = 0x800280,
  kPersistenceMode = 0x800288,
  kClassListV2 = 0x800292,
  kGpuInfo = 0x20800101,
  kGpuInfoV2 = 0x20800102,
  kName = 0x20800110,
  kEngines = 0x20800123,
  kUuid = 0x2080014a,
  kEnginesV2 = 0x20800170,
  kGpuInstances = 0x20800175,
  kMigProfiles = 0x20800185,
  kGpuInstanceIds = 0x2080018b,
  kProcessIds = 0x2080018d,
  kSliceProfiles = 0x208001a2,
  kFabricState = 0x208001a3,
  kEngineInfo = 0x20801201,
  kMultiprocessorOrder = 0x2080121b,
  kClusterMask = 0x2080122a,
  kProcessorMask = 0x2080122b,
  kMemoryInfo = 0x20801303,
  kArchitecture = 0x20801701,
  kPciIds = 0x20801801,
  kCopyEngines = 0x20802a0a,
};

// Too large for an enum of C.
static const uint32_t kComputeInstances = 0xc6370103, kComputeInstanceIds = 0xc6370104,
                      kSliceUuid = 0xc6380101;

enum Status { kOk = 0, kGpuIsLost = 0xf, kInvalidArgument = 0x1f, kNotSupported = 0x56 };

enum Class {
  kDeviceClass = 0x80,
  kSubdeviceClass = 0x2080,
  kGpuInstanceClass = 0xc637,
  kComputeInstanceClass = 0xc638,
  kAmpereComputeClass = 0xc6c0,
  kHopperComputeClass = 0xcbc0
};

enum { kMaxGpus = 32, kBinaryUuidFlag = 2, kUuidBytes = 16, kUuidRoom = 256 };
static const uint32_t kNoGpu = 0xffffffff;

typedef struct {
  uint32_t request, size;
  void* argument;
} Transfer;
typedef struct {
  uint32_t command, reply;
  char version[64];
} CheckVersion;
typedef struct {
  uint32_t client, parent, object, status;
} FreeObject;
typedef struct {
  uint32_t client, parent, object, class;
  void* parameters;
  uint32_t size, status;
} AllocateObject;
typedef struct {
  uint32_t client, parent, object, class;
  void *parameters, *rights;
  uint32_t size, flags, status;
} AllocateWithRights;
typedef struct {
  uint32_t client, object, command, flags;
  void* parameters;
  uint32_t size, status;
} ControlCall;

typedef struct {
  uint8_t is_valid;
  uint32_t domain;
  uint8_t bus, slot, function;
  uint16_t vendor, device;
  uint32_t id;
  uint16_t interrupt;
  uint64_t memory_ranges[4];
  uint32_t minor;
  char name[10];
} CardInfo;

typedef struct {
  uint32_t size;
  char *driver, *version, *title;
} BuildVersion;
typedef struct {
  uint32_t id, flags, device_instance, subdevice_instance;
} IdInfoStart;
typedef struct {
  uint32_t sli_status, board, gpu_instance;
  int32_t numa_node;
} IdInfoEnd;
typedef struct {
  IdInfoStart start;
  void* name;
  IdInfoEnd end;
} IdInfo;
typedef struct {
  IdInfoStart start;
  IdInfoEnd end;
} IdInfoV2;
typedef struct {
  uint32_t id, domain;
  uint16_t bus, slot;
} PciAddress;
typedef struct {
  uint32_t id, flags;
  char uuid[kUuidRoom];
  uint32_t length;
} UuidOfId;
typedef struct {
  uint32_t index, flags, length;
  char uuid[kUuidRoom];
} Uuid;
typedef struct {
  uint32_t flags;
  char text[64];
} Name;
typedef struct {
  uint32_t architecture, implementation, revision;
} Architecture;
typedef struct {
  uint32_t device, subsystem, revision, extended_device;
} PciIds;
typedef struct {
  uint32_t id_type, class, count, pids[1];
} ProcessIds;

// Two forms of a list. For the first, a caller asks for the count with no items.
typedef struct {
  uint32_t count;
  uint32_t* items;
} List;
typedef struct {
  uint32_t count;
  uint32_t items[];
} InlineList;

// The items of kGpuInfo, kMemoryInfo and kEngineInfo are pairs of an index and a value.
enum { kMigModeIndex = 0x2a };
enum MemoryIndex {
  kRamKib = 7,
  kTotalRamKib = 8,
  kHeapKib = 9,
  kFreeHeapKib = 0x16,
  kCacheBytes = 0x1b,
  kMemoryIndices
};
enum EngineIndex {
  kClusters = 7,
  kStackFactor = 8,
  kProcessorsPerCluster = 9,
  kRegisterBanks = 0xa,
  kRegistersPerBank = 0xb,
  kMultiprocessorVersion = 0xc,
  kWarps = 0xd,
  kThreadsPerWarp = 0xe,
  kCoresPerMultiprocessor = 0x13,
  kMostClusters = 0x14,
  kMostProcessorsPerCluster = 0x17,
  kMultiprocessorsPerProcessor = 0x20,
  kSubcontexts = 0x2c,
  kEngineIndices
};
enum MigMode { kMigUnsupported, kMigEnabled, kMigDisabled };

enum { kNvlinkAbility = 2, kNvlinkAbilityBit = 1 << 3, kPeerNotSupported = 5 };
typedef struct {
  uint32_t ids[kMaxGpus], count, abilities, read_engines, write_engines;
  uint8_t statuses[8];
} PeerAbilities;

enum { kRegisterSpace = 3, kParentIndex = 1 };
typedef struct {
  uint32_t object, flags, type;
} AddressSpace;
typedef struct {
  uint32_t object, index;
  uint64_t value;
} HandleInfo;  // Its parent, or else its class.
typedef struct {
  uint8_t state;
  uint32_t status;
} FabricState;

// MIG: a GPU has GPU instances, and each of those has compute instances.
enum { kMaxInstances = 8 };
typedef struct {
  uint64_t capability_descriptor;
  uint32_t id;
} Subscription;
typedef struct {
  uint32_t ids[kMaxInstances + 1], count;
} GpuInstanceIds;
typedef struct {
  uint32_t id, flags, engines, counts[42];
  uint64_t memory, span[2];
  uint8_t is_valid;
} GpuInstance;
typedef struct {
  uint32_t count;
  uint8_t wants_all;
} GpuInstancesEnd;  // After kMaxInstances of a size that varies.
enum { kSliceUuidRoom = 41 };
typedef struct {
  uint32_t count, ids[kMaxInstances];
  char uuids[kMaxInstances][kSliceUuidRoom];
} ComputeInstanceIds;
typedef struct {
  uint32_t count, ids[kMaxInstances], clusters, others[11], size;
} ComputeInstances;
typedef struct {
  uint32_t count, size, graphics_clusters, clusters;
} SliceProfiles;
typedef struct {
  uint32_t flags, engines, graphics_engines, clusters, virtual_clusters, others[8];
  uint64_t memory;
} MigProfile;
typedef struct {
  uint32_t count;
  MigProfile profiles[2];
} MigProfiles;
enum { kWholeGpu = 0, kOneEighthOfGpu = 0x17, kOneEighthOfCompute = 5 };
typedef struct {
  char bytes[kUuidBytes], text[kSliceUuidRoom];
} SliceUuid;

// What cuInit asks of a GPU's processors.
typedef struct {
  uint16_t cluster, processor, local_id, global_processor, virtual_cluster, migratable_processor;
} Multiprocessor;
typedef struct {
  Multiprocessor order[512];
  uint16_t count, processors;
} MultiprocessorOrder;
typedef struct {
  uint64_t route[2];
  uint32_t values[2];
} Mask;
typedef struct {
  uint8_t abilities[32][2];
  uint32_t present;
} CopyEngines;
