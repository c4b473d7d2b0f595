// Reports from inside a container what it may do. Each verb prints one line per argument, and exits 0
// whatever the answer, except `load`, so that a test compares the output.

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

static const char* outcome(long result) {
  if (result >= 0) return "OK";
  switch (errno) {
    case EACCES: return "EACCES";
    case ENOENT: return "ENOENT";
    case ENOSYS: return "ENOSYS";
    case ENXIO: return "ENXIO";
    case EPERM: return "EPERM";
    case EROFS: return "EROFS";
    default: return strerror(errno);
  }
}

static const char* try_open(const char* path) {
  const int fd = open(path, O_RDWR | O_CLOEXEC);
  const char* result = outcome(fd);
  if (fd >= 0) close(fd);
  return result;
}

static int open_node(const char* path) {
  printf("%s %s\n", path, try_open(path));
  return 0;
}

// EPERM comes from the device cgroup, whether it refuses the mknod or the open.
static int make_and_open_node(const char* numbers) {
  const char* path = "/dev/probe-node";
  char* rest = NULL;
  const unsigned major_number = (unsigned)strtoul(numbers, &rest, 10);
  if (*rest != ':') return 2;
  const int made = mknod(path, S_IFCHR | 0600, makedev(major_number, (unsigned)strtoul(rest + 1, NULL, 10)));
  printf("%s %s\n", numbers, made == 0 ? try_open(path) : outcome(made));
  unlink(path);
  return 0;
}

static int load_library(const char* name) {
  void* library = dlopen(name, RTLD_NOW);
  struct link_map* map = NULL;
  if (library == NULL || dlinfo(library, RTLD_DI_LINKMAP, &map) != 0) {
    printf("%s FAILED %s\n", name, dlerror());
    return 1;
  }
  const char* (*version)(void) = (const char* (*)(void))dlsym(library, "stand_in_version");
  printf("%s %s %s\n", name, version != NULL ? version() : "real", map->l_name);
  return 0;
}

// Through a mapping, as data loaders do, so that a full /dev/shm kills us with SIGBUS.
static int write_shared_memory(const char* mebibytes) {
  const size_t size = strtoul(mebibytes, NULL, 10) << 20U;
  char path[] = "/dev/shm/probe-XXXXXX";
  const int fd = mkstemp(path);
  char* memory = MAP_FAILED;
  if (fd >= 0 && unlink(path) == 0 && ftruncate(fd, (off_t)size) == 0) {
    memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
  }
  if (memory == MAP_FAILED) {
    perror("/dev/shm");
    return 1;
  }
  for (size_t offset = 0; offset < size; offset += 4096) memory[offset] = 1;
  printf("wrote %s MiB\n", mebibytes);
  return 0;
}

static int get_memory_policy(void) {
  int mode = 0;
  printf("get_mempolicy %s\n", outcome(syscall(SYS_get_mempolicy, &mode, NULL, 0UL, NULL, 0UL)));
  return 0;
}

int main(int argc, char** argv) {
  static const struct {
    const char* name;
    int (*run)(const char*);
  } verbs[] = {
      {"open", open_node},
      {"mknod", make_and_open_node},
      {"load", load_library},
      {"shm", write_shared_memory},
  };
  if (argc == 2 && strcmp(argv[1], "mempolicy") == 0) return get_memory_policy();
  for (size_t verb = 0; argc > 2 && verb < sizeof verbs / sizeof *verbs; ++verb) {
    if (strcmp(argv[1], verbs[verb].name) != 0) continue;
    int status = 0;
    for (int i = 2; i < argc; ++i) status |= verbs[verb].run(argv[i]);
    return status;
  }
  (void)fputs("usage: probe open PATH... | mknod MAJOR:MINOR... | load SONAME... | shm MIB | mempolicy\n",
              stderr);
  return 2;
}
