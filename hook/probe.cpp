// Runs inside the container that `accel-ctk doctor --run` starts, and answers each line of its input with one
// line:
//
//   open PATH                ok, or the reason
//   load LIBRARY             ok, or the reason
//   call LIBRARY FUNCTION    "returned N", or the reason
//
// It must start in images as old as RHEL 7, so it uses only glibc's oldest symbols, and no C++ library.

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>

#ifdef __x86_64__
#define ACCEL_OLDEST_GLIBC "GLIBC_2.2.5"
#else
#define ACCEL_OLDEST_GLIBC "GLIBC_2.17"
#endif
asm(".symver dlopen,dlopen@" ACCEL_OLDEST_GLIBC);
asm(".symver dlsym,dlsym@" ACCEL_OLDEST_GLIBC);
asm(".symver dlerror,dlerror@" ACCEL_OLDEST_GLIBC);

namespace {

constexpr unsigned kSecondsForAStep = 60;

void answer(int output, char* line) {
  const char* verb = std::strtok(line, " \n");
  const char* subject = std::strtok(nullptr, " \n");
  const char* name = std::strtok(nullptr, " \n");
  if (std::strcmp(verb, "open") == 0) {
    dprintf(output, "%s\n", open(subject, O_RDWR) >= 0 ? "ok" : std::strerror(errno));
    return;
  }
  void* library = dlopen(subject, RTLD_LAZY);
  void* function = library != nullptr && name != nullptr ? dlsym(library, name) : library;
  if (function == nullptr || name == nullptr) {
    dprintf(output, "%s\n", function == nullptr ? dlerror() : "ok");
    return;
  }
  dprintf(output, "returned %d\n", reinterpret_cast<int (*)(unsigned)>(function)(0));
}

}  // namespace

// The usual entry point needs glibc 2.34.
extern "C"
#ifdef __x86_64__
    __attribute__((force_align_arg_pointer))
#endif
    void
    start_probe() {
  // A library may print, which must not count as an answer.
  const int output = dup(STDOUT_FILENO);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  for (std::array<char, 1024> line{};
       std::fgets(line.data(), static_cast<int>(line.size()), stdin) != nullptr;) {
    // Each step has a process of its own, because a library may crash or hang.
    if (fork() == 0) {
      alarm(kSecondsForAStep);
      answer(output, line.data());
      _exit(0);
    }
    int status = 0;
    wait(&status);
    if (status != 0)
      dprintf(output, "%s\n", WTERMSIG(status) == SIGALRM ? "no answer in 60 seconds" : "it crashed");
  }
  _exit(0);
}
