// Serves the render nodes of two simulated GPUs. Writing a number to one allocates that many MiB until it is
// closed, by charging the kernel's real dmem controller as amdgpu and xe do.

#include <linux/cgroup_dmem.h>
#include <linux/fs.h>
#include <linux/kstrtox.h>
#include <linux/sizes.h>
#include <linux/slab.h>

enum { kDrmMajor = 226, kAmdMinor = 130, kIntelMinor = 141 };

struct allocation {
  struct dmem_cgroup_pool_state* pool;
  u64 bytes;
};

static struct dmem_cgroup_region *amd_region, *intel_region;

static ssize_t allocate(struct file* file, const char __user* text, size_t size, loff_t* offset) {
  const unsigned minor = iminor(file_inode(file));
  struct allocation made = {};
  if (minor != kAmdMinor && minor != kIntelMinor) return -ENODEV;
  if (file->private_data || kstrtou64_from_user(text, size, 10, &made.bytes)) return -EINVAL;
  made.bytes *= SZ_1M;
  if (dmem_cgroup_try_charge(minor == kAmdMinor ? amd_region : intel_region, made.bytes, &made.pool, NULL))
    return -ENOMEM;
  file->private_data = kmemdup(&made, sizeof made, GFP_KERNEL | __GFP_NOFAIL);
  return size;
}

static int release(struct inode* inode, struct file* file) {
  const struct allocation* made = file->private_data;
  if (made) dmem_cgroup_uncharge(made->pool, made->bytes);
  kfree(made);
  return 0;
}

static const struct file_operations operations = {.write = allocate, .release = release};

static int __init start(void) {
  amd_region = dmem_cgroup_register_region(64ULL * SZ_1G, "drm/0000:03:00.0/vram");
  intel_region = dmem_cgroup_register_region(12ULL * SZ_1G, "drm/0000:07:00.0/vram0");
  return register_chrdev(kDrmMajor, "drm", &operations);
}
device_initcall(start);
