// The floor for any wrapper: a static program that execs NEXT. Without NEXT, one that only exits.
#include <unistd.h>

int main(int argc, char** argv) {
  (void)argc;
  (void)argv;
#ifdef NEXT
  return execv(NEXT, argv);
#else
  return 0;
#endif
}
