// A small computation that needs nothing but the injected driver: `compute nvidia|amd [MIB]`.
// With MIB, it first allocates that much of the device's memory.
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { kCount = 256 };

static void* library;

static void* function(const char* name) {
  void* address = dlsym(library, name);
  if (address == NULL) {
    printf("%s\n", dlerror());
    exit(1);
  }
  return address;
}

static void check(const char* name, int status) {
  if (status == 0) return;
  printf("%s failed with %d\n", name, status);
  exit(1);
}

#define CALL(name, types, ...) check(name, ((int(*) types)function(name))(__VA_ARGS__))

// PTX, so that the driver must also find its compiler library. Thread i writes i * i.
static const char kSquares[] =
    ".version 6.0\n.target sm_50\n.address_size 64\n"
    ".visible .entry squares(.param .u64 out) {\n"
    "  .reg .u32 %i, %square; .reg .u64 %base, %offset;\n"
    "  ld.param.u64 %base, [out]; cvta.to.global.u64 %base, %base;\n"
    "  mov.u32 %i, %tid.x; mul.lo.u32 %square, %i, %i;\n"
    "  mul.wide.u32 %offset, %i, 4; add.u64 %base, %base, %offset;\n"
    "  st.global.u32 [%base], %square; ret;\n}\n";

static void square_on_nvidia(uint32_t* results, size_t size, size_t extra) {
  void *context = NULL, *module = NULL, *kernel = NULL;
  uint64_t memory = 0;
  void* arguments[] = {&memory};
  CALL("cuInit", (unsigned), 0);
  CALL("cuDevicePrimaryCtxRetain", (void**, int), &context, 0);
  CALL("cuCtxSetCurrent", (void*), context);
  if (extra > 0) CALL("cuMemAlloc_v2", (uint64_t*, size_t), &memory, extra);
  CALL("cuModuleLoadData", (void**, const void*), &module, kSquares);
  CALL("cuModuleGetFunction", (void**, void*, const char*), &kernel, module, "squares");
  CALL("cuMemAlloc_v2", (uint64_t*, size_t), &memory, size);
  CALL("cuLaunchKernel", (void*, int, int, int, int, int, int, int, void*, void**, void**), kernel, 1, 1, 1,
       kCount, 1, 1, 0, NULL, arguments, NULL);
  CALL("cuMemcpyDtoH_v2", (void*, uint64_t, size_t), results, memory, size);
}

// HIP fills memory with a kernel of its own, which spares us one for each architecture.
static void square_on_amd(uint32_t* results, size_t size, size_t extra) {
  uint32_t* memory = NULL;
  if (extra > 0) CALL("hipMalloc", (uint32_t**, size_t), &memory, extra);
  CALL("hipMalloc", (uint32_t**, size_t), &memory, size);
  for (int i = 0; i < kCount; ++i) CALL("hipMemsetD32", (void*, int, size_t), memory + i, i * i, 1);
  CALL("hipMemcpyDtoH", (void*, void*, size_t), results, memory, size);
}

// Only a development package has the name without a version.
static void* open_hip(void) {
  enum { kOldest = 5, kNewest = 9 };
  for (int version = kNewest; version >= kOldest; --version) {
    char name[32];
    (void)snprintf(name, sizeof name, "libamdhip64.so.%d", version);
    void* const opened = dlopen(name, RTLD_NOW);
    if (opened != NULL) return opened;
  }
  return dlopen("libamdhip64.so", RTLD_NOW);
}

int main(int argc, char** argv) {
  const int is_amd = argc > 1 && strcmp(argv[1], "amd") == 0;
  library = is_amd ? open_hip() : dlopen("libcuda.so.1", RTLD_NOW);
  if (library == NULL) {
    printf("%s\n", dlerror());
    return 1;
  }
  uint32_t results[kCount] = {0};
  const size_t extra = argc > 2 ? strtoul(argv[2], NULL, 10) << 20U : 0;
  (is_amd ? square_on_amd : square_on_nvidia)(results, sizeof results, extra);
  uint32_t sum = 0;
  for (int i = 0; i < kCount; ++i) sum += results[i];
  printf("%u\n", sum);
  return 0;
}
