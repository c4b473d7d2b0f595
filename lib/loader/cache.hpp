#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.hpp"

// glibc's /etc/ld.so.cache. These rules were seen with glibc 2.17, 2.28 and 2.36 on x86-64:
// - The new format alone is enough for all three. We read the old and the combined format too.
// - Entries are in descending order of name. The loader's binary search silently misses any others.
// - The first usable entry of a name wins. If its file is missing, later entries are not tried.
// - `glibc-hwcaps` entries refer to a table in the cache's extension, so that is kept.
// - A corrupt cache is ignored without a message, so we replace it.
// - `ldconfig` fails if the cache is a mount point, and drops entries whose directory is not in ld.so.conf.
//   So the cache is a plain file, with a .conf file beside it.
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
