// The kernel's kfd_ioctl.h includes this header, which Debian 12 leaves out, and needs only its integer
// types.
#pragma once

#include <linux/types.h>
