// What a simulated kernel driver supplies to intercept.c, which takes over libc's open and ioctl.
#pragma once

#pragma GCC visibility push(hidden)

// Any number that no other simulated driver has.
int driver_major(void);

// Called only for a path whose real open gave ENXIO, so its mode and the device cgroup have both allowed it.
// Returns 0 to serve it, or the errno of the open: ENXIO for another driver's path.
int driver_open(const char* path);

// Called for the descriptors that it serves. Returns 0 or an errno.
int driver_ioctl(unsigned long request, void* argument);

// Prints to stderr if RIG_DRIVER_TRACE is set.
__attribute__((format(printf, 1, 2))) void trace(const char* format, ...);

#pragma GCC visibility pop
