#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/text.hpp"

// What differs between processors for the dynamic loader.
namespace accel {

struct Platform {
  std::string_view machine;
  std::int32_t cache_flags;
};

#if defined(__x86_64__)
inline constexpr Platform kPlatform{"x86_64", 0x303};
#elif defined(__aarch64__)
inline constexpr Platform kPlatform{"aarch64", 0xa03};
#else
#error "Add this processor's name and its flags in ld.so.cache."
#endif

inline constexpr std::int32_t kCacheFlags32 = 3;

// Debian's.
inline std::string multiarch_directory() {
  return "/usr/lib/" + std::string(kPlatform.machine) + "-linux-gnu";
}

// Part of glibc, so they belong with the image's loader. A foreign copy would crash it.
inline bool is_part_of_libc(std::string_view name) {
  return starts_with_any(
      name, Strings{"ld-linux", "libc.so", "libm.so", "libmvec.so", "libdl.so", "libpthread.so", "librt.so",
                    "libutil.so", "libresolv.so", "libanl.so", "libnsl.so.1"});
}

// Those that the loader of some distribution searches by default.
inline Strings system_library_directories() {
  return {multiarch_directory(), multiarch_directory().substr(4), "/usr/lib64", "/lib64", "/usr/lib", "/lib"};
}

}  // namespace accel
