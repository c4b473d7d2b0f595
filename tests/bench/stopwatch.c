// stopwatch CMD...: prints the nanoseconds that CMD took and its peak memory in KiB. Built static and kept
// small, because a child's peak includes what it inherits.
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static long long now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000000000LL + time.tv_nsec;
}

int main(int argc, char** argv) {
  if (argc < 2) return 2;
  // A created container would keep our pipes open.
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  const int null = open("/dev/null", O_RDWR | O_CLOEXEC);
  for (int descriptor = 0; descriptor < 3; ++descriptor)
    posix_spawn_file_actions_adddup2(&actions, null, descriptor);

  const long long start = now();
  pid_t child = 0;
  if (posix_spawn(&child, argv[1], &actions, NULL, argv + 1, environ) != 0) return 1;
  int status = 0;
  struct rusage usage;
  wait4(child, &status, 0, &usage);
  printf("%lld %ld\n", now() - start, usage.ru_maxrss);
  return status != 0;
}
