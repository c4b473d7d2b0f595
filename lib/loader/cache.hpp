#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.hpp"

// glibc's /etc/ld.so.cache. docs/architecture.md has the rules that the loader imposes.
namespace accel {

// A cache has hundreds of these, so they refer to their text and do not copy it.
struct CacheEntry {
  std::int32_t flags = 0;
  std::string_view name;
  std::string_view path;
  std::uint32_t os_version = 0;
  std::uint64_t hwcap = 0;
  bool operator==(const CacheEntry&) const = default;
};

struct LinkerCache {
  std::vector<CacheEntry> entries;
  std::vector<std::string_view> hwcaps;  // The glibc-hwcaps subdirectories, which entries name by position.
  std::shared_ptr<const std::string> file;  // Holds the text of a parsed cache, for every copy of it.
  bool operator==(const LinkerCache& other) const {
    return entries == other.entries && hwcaps == other.hwcaps;
  }
};

// Like the loader, this takes a corrupt cache for an empty one and skips a corrupt entry.
LinkerCache parse_cache(std::string bytes);

// Sorts the entries as the loader needs them. Of two with the same name, the earlier one wins.
std::string serialize_cache(LinkerCache cache);

}  // namespace accel
