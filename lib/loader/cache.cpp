#include "loader/cache.hpp"

#include <array>
#include <bit>

#include "base/problem.hpp"
#include "loader/bytes.hpp"
#include "sys/bytes.hpp"
#include "sys/file.hpp"

namespace accel {
namespace {

static_assert(std::endian::native == std::endian::little);
constexpr std::uint8_t kLittleEndian = 2;

constexpr std::string_view kMagic = "glibc-ld.so.cache1.1";
constexpr std::string_view kOldMagic = "ld.so-1.7.0";
constexpr std::uint32_t kExtensionMagic = 0xeaa42174;
constexpr std::uint32_t kHwcapsTag = 1;

struct Header {
  std::array<char, 20> magic;
  std::uint32_t count;
  std::uint32_t string_bytes;
  std::uint8_t byte_order;
  std::array<std::uint8_t, 3> padding;
  std::uint32_t extension;
  std::array<std::uint32_t, 3> unused;
};

struct OldEntry {
  std::int32_t flags;
  std::uint32_t name;
  std::uint32_t path;
};

struct Entry {
  OldEntry common;
  std::uint32_t os_version;
  std::uint64_t hwcap;
};

struct Section {
  std::uint32_t tag;
  std::uint32_t flags;
  std::uint32_t offset;
  std::uint32_t size;
};

static_assert(sizeof(Header) == 48 && sizeof(Entry) == 24);

class Reader {
 public:
  explicit Reader(std::string_view file) : file_(file), strings_(file) {}

  LinkerCache read() {
    // glibc before 2.32 writes the old format first, and usually the new one after it.
    if (file_.starts_with(kOldMagic)) {
      const std::uint64_t count = word_at(12);
      const std::uint64_t end = 16 + count * sizeof(OldEntry);
      if (end > file_.size()) return {};
      strings_ = file_.substr(std::min((end + 7) / 8 * 8, file_.size()));
      if (!strings_.starts_with(kMagic)) {
        strings_ = file_.substr(end);
        for (std::uint64_t at = 16; at < end; at += sizeof(OldEntry)) {
          add({*plain_at<OldEntry>(file_, at), 0, 0});
        }
        return std::move(cache_);
      }
    }
    const auto header = plain_at<Header>(strings_, 0);
    if (!header || !strings_.starts_with(kMagic)) return {};
    const std::uint64_t end = sizeof(Header) + std::uint64_t{header->count} * sizeof(Entry);
    if (end > strings_.size()) return {};
    cache_.entries.reserve(header->count);
    for (std::uint64_t at = sizeof(Header); at < end; at += sizeof(Entry)) {
      add(*plain_at<Entry>(strings_, at));
    }
    if (header->extension != 0 && word_at(header->extension) == kExtensionMagic) {
      read_hwcaps(header->extension);
    }
    return std::move(cache_);
  }

 private:
  [[nodiscard]] std::uint32_t word_at(std::uint64_t offset) const {
    return plain_at<std::uint32_t>(file_, offset).value_or(0);
  }

  // Entries can share one string, so a small file could otherwise spell out gigabytes.
  std::string_view string(std::uint32_t offset) {
    const auto text = string_at(strings_, offset);
    spelt_ += text ? text->size() : 4096;
    if (spelt_ > 2 * kLargestFile)
      throw Error("the linker cache is too large").with_remedy("the limit is 16 MiB");
    return text.value_or("");
  }

  void add(const Entry& entry) {
    const CacheEntry parsed{entry.common.flags, string(entry.common.name), string(entry.common.path),
                            entry.os_version, entry.hwcap};
    if (!parsed.name.empty() && !parsed.path.empty()) cache_.entries.push_back(parsed);
  }

  void read_hwcaps(std::uint64_t extension) {
    constexpr std::uint32_t kMostNames = 1024;
    for (std::uint64_t i = 0; i < word_at(extension + 4); ++i) {
      const auto section = plain_at<Section>(file_, extension + 8 + i * sizeof(Section));
      if (!section) return;
      if (section->tag != kHwcapsTag) continue;
      for (std::uint64_t name = 0; name < std::min(section->size / 4, kMostNames); ++name) {
        cache_.hwcaps.push_back(string(word_at(section->offset + 4 * name)));
      }
      return;
    }
  }

  std::string_view file_;
  std::string_view strings_;  // What string offsets count from.
  std::size_t spelt_ = 0;
  LinkerCache cache_;
};

bool is_digit(char c) { return c >= '0' && c <= '9'; }

char first_of(std::string_view text) { return text.empty() ? '\0' : text.front(); }

std::string_view take_number(std::string_view& text) {
  while (text.starts_with('0')) text.remove_prefix(1);
  const std::string_view digits(text.begin(), std::find_if_not(text.begin(), text.end(), is_digit));
  text.remove_prefix(digits.size());
  return digits;
}

// The order that the loader's binary search assumes: descending, where digits compare as numbers and beat
// other characters.
bool comes_before(const CacheEntry& one, const CacheEntry& other) {
  std::string_view left = one.name;
  std::string_view right = other.name;
  while (true) {
    const char l = first_of(left);
    const char r = first_of(right);
    if (is_digit(l) && is_digit(r)) {
      const std::string_view a = take_number(left);
      const std::string_view b = take_number(right);
      if (a != b) return a.size() != b.size() ? a.size() > b.size() : a > b;
    } else if (is_digit(l) || is_digit(r)) {
      return is_digit(l);
    } else if (l != r || l == '\0') {
      return l > r;
    } else {
      left.remove_prefix(1);
      right.remove_prefix(1);
    }
  }
}

// The image's entries are usually sorted, so sort only ours and merge.
void sort_for_loader(std::vector<CacheEntry>& entries) {
  const auto comes_after = [](const CacheEntry& a, const CacheEntry& b) { return comes_before(b, a); };
  const auto tail = std::is_sorted_until(entries.rbegin(), entries.rend(), comes_after).base();
  std::stable_sort(entries.begin(), tail, comes_before);
  std::inplace_merge(entries.begin(), tail, entries.end(), comes_before);
}

}  // namespace

LinkerCache parse_cache(std::string bytes) {
  const auto file = std::make_shared<const std::string>(std::move(bytes));
  LinkerCache cache = Reader(*file).read();
  cache.file = file;
  return cache;
}

std::string serialize_cache(LinkerCache cache) {
  sort_for_loader(cache.entries);
  constexpr std::size_t kUsualPath = 64;
  const std::size_t strings_start = sizeof(Header) + cache.entries.size() * sizeof(Entry);
  std::string bytes;
  bytes.reserve(strings_start + cache.entries.size() * kUsualPath);
  bytes.resize(strings_start);
  const auto end = [&] { return static_cast<std::uint32_t>(bytes.size()); };
  const auto store = [&](std::string_view text) {
    const std::uint32_t offset = end();
    bytes.append(text).push_back('\0');
    return offset;
  };

  Header header{.byte_order = kLittleEndian};
  kMagic.copy(header.magic.data(), header.magic.size());
  for (const CacheEntry& entry : cache.entries) {
    const std::uint32_t path = store(entry.path);
    const auto tail = static_cast<std::uint32_t>(path + entry.path.size() - entry.name.size());
    const std::uint32_t name = entry.path.ends_with(entry.name) ? tail : store(entry.name);
    bytes.replace(sizeof(Header) + header.count++ * sizeof(Entry), sizeof(Entry),
                  bytes_of(Entry{{entry.flags, name, path}, entry.os_version, entry.hwcap}));
  }

  std::string names;
  for (const std::string_view name : cache.hwcaps) names += bytes_of(store(name));
  bytes.resize((bytes.size() + 3) / 4 * 4);
  header.string_bytes = static_cast<std::uint32_t>(bytes.size() - strings_start);
  if (!names.empty()) {
    header.extension = end();
    bytes += bytes_of(std::array<std::uint32_t, 2>{kExtensionMagic, 1});
    bytes +=
        bytes_of(Section{kHwcapsTag, 0, header.extension + 24, static_cast<std::uint32_t>(names.size())});
    bytes += names;
  }
  bytes.replace(0, sizeof header, bytes_of(header));
  return bytes;
}

}  // namespace accel
