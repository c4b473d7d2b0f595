// A stand-in for a vendor's tool. It prints its name and the version of the first stand-in library it needs.

#include <stdio.h>
#include <stdlib.h>

__attribute__((weak)) const char* stand_in_version(void);

// The entry point is our own because the usual one needs glibc 2.34, which RHEL-family images lack.
#ifdef __x86_64__
__attribute__((force_align_arg_pointer))
#endif
void start(void) {
  printf("%s %s\n", NAME, stand_in_version ? stand_in_version() : "alone");
  exit(0);
}
