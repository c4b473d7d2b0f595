#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "model/text.hpp"

// glibc's /etc/ld.so.cache. docs/architecture.md has the rules that the loader imposes.
namespace accel {

struct CacheEntry {
  std::int32_t flags = 0;
  std::string name;
  std::string path;
  std::uint32_t os_version = 0;
  std::uint64_t hwcap = 0;
  bool operator==(const CacheEntry&) const = default;
};

struct LinkerCache {
  std::vector<CacheEntry> entries;
  Strings hwcaps;  // The glibc-hwcaps subdirectories that entries refer to by position.
  bool operator==(const LinkerCache&) const = default;
};

// Like the loader, this takes a corrupt cache for an empty one and skips a corrupt entry.
LinkerCache parse_cache(std::string_view bytes);

// Sorts the entries as the loader needs them. Of two with the same name, the earlier one wins.
std::string serialize_cache(const LinkerCache& cache);

}  // namespace accel
