// Preloaded, this hands a device that has no kernel driver to a simulated one. See ../../README.md.
#include "intercept.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

// A served descriptor is a sparse file of this size, so that programs can map "device memory" from it. The
// size also marks it as ours after a dup, and tells it from the other simulated driver's.
static off_t device_size(void) { return ((off_t)1 << 40) + driver_major(); }

void trace(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  if (getenv("RIG_DRIVER_TRACE") != NULL) (void)vdprintf(STDERR_FILENO, format, arguments);
  va_end(arguments);
}

static int open_or_serve(const char* path, int flags, int mode) {
  int (*const next)(const char*, int, ...) = dlsym(RTLD_NEXT, "open");
  const int opened = next(path, flags, mode);
  if (opened >= 0 || errno != ENXIO) return opened;
  const int error = driver_open(path);
  trace("open %s: %d\n", path, error);
  errno = error;
  const int served = error == 0 ? memfd_create(path, MFD_CLOEXEC) : -1;
  if (served >= 0 && ftruncate(served, device_size()) != 0) abort();
  return served;
}

int open(const char* path, int flags, ...) {
  va_list arguments;
  va_start(arguments, flags);
  const int mode = va_arg(arguments, int);
  va_end(arguments);
  return open_or_serve(path, flags, mode);
}

int open64(const char* path, int flags, ...) __attribute__((alias("open")));

// What a program built with _FORTIFY_SOURCE calls.
int fortified_open(const char* path, int flags) __asm__("__open_2");
int fortified_open64(const char* path, int flags) __asm__("__open64_2");
int fortified_open(const char* path, int flags) { return open_or_serve(path, flags, 0); }
int fortified_open64(const char* path, int flags) { return open_or_serve(path, flags, 0); }

int ioctl(int descriptor, unsigned long request, ...) {
  va_list arguments;
  va_start(arguments, request);
  void* const argument = va_arg(arguments, void*);
  va_end(arguments);
  struct stat file;
  if (fstat(descriptor, &file) != 0 || file.st_size != device_size()) {
    int (*const next)(int, unsigned long, ...) = dlsym(RTLD_NEXT, "ioctl");
    return next(descriptor, request, argument);
  }
  const int error = driver_ioctl(request, argument);
  if (error != 0) errno = error;
  return error == 0 ? 0 : -1;
}
