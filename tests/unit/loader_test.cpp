#include <fcntl.h>
#include <gmock/gmock.h>

#include "base/problem.hpp"
#include "inject/link_decision.hpp"
#include "loader/cache.hpp"
#include "loader/elf.hpp"
#include "sys/file.hpp"

namespace accel {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

std::string seed(const std::string& name) { return ACCEL_SOURCE_DIR "/tests/fuzz/seeds/" + name; }

Strings column(const LinkerCache& cache, std::string_view CacheEntry::*field) {
  Strings values;
  for (const CacheEntry& entry : cache.entries) values.emplace_back(entry.*field);
  return values;
}

TEST(LinkerCache, ReadsEveryFormatOfLdconfig) {
  for (const std::string format : {"old", "compat", "new"}) {
    EXPECT_THAT(column(parse_cache(read_file(seed("linker-cache/" + format))), &CacheEntry::path),
                testing::Contains("/lib/libx.so.1"))
        << format;
  }
}

TEST(LinkerCache, KeepsHwcapsEntries) {
  const LinkerCache cache = parse_cache(read_file(seed("linker-cache/new")));
  EXPECT_THAT(cache.hwcaps, ElementsAre("x86-64-v2"));
  EXPECT_EQ(parse_cache(serialize_cache(cache)), cache);
}

TEST(LinkerCache, SortsAsLdconfigDidOnThisMachine) {
  const LinkerCache machines = parse_cache(read_file("/etc/ld.so.cache"));
  ASSERT_GT(machines.entries.size(), 10);
  LinkerCache reversed{{machines.entries.rbegin(), machines.entries.rend()}};
  EXPECT_EQ(column(parse_cache(serialize_cache(reversed)), &CacheEntry::name),
            column(machines, &CacheEntry::name));
}

TEST(LinkerCache, DigitsSortAsNumbersAndTheEarlierEntryWins) {
  const Strings order{"libq10.so.1", "libq2.so.1",  "libqa.so.1", "libqZ.so.1", "libq.so.10",
                      "libq.so.9",   "libq.so.1.1", "libq.so.1",  "libq.so"};
  LinkerCache cache;
  for (const std::string& name : order) cache.entries.insert(cache.entries.begin(), {3, name, "/first"});
  EXPECT_EQ(column(parse_cache(serialize_cache(cache)), &CacheEntry::name), order);
  cache.entries.push_back({3, "libq.so", "/second"});
  EXPECT_EQ(parse_cache(serialize_cache(cache)).entries.back().path, "/second");
}

TEST(LinkerCache, ACorruptOneIsEmpty) {
  const std::string whole = read_file(seed("linker-cache/new"));
  for (const std::string& bytes : {std::string(), std::string("garbage"), whole.substr(0, 60)}) {
    EXPECT_THAT(parse_cache(bytes).entries, IsEmpty());
  }
}

TEST(LinkerCache, SharedStringsCannotSpellOutGigabytes) {
  std::string bytes = serialize_cache({{{3, std::string(4000, 'x'), std::string(4000, 'x')}}});
  const std::string entry = bytes.substr(48, 24);
  const std::string strings = bytes.substr(72);
  const std::uint32_t count = 10000;
  const std::uint32_t offset = 48 + 24 * count;
  bytes.replace(20, 4, reinterpret_cast<const char*>(&count), 4).resize(48);
  for (std::uint32_t i = 0; i < count; ++i) {
    bytes.append(entry, 0, 4).append(reinterpret_cast<const char*>(&offset), 4);
    bytes.append(reinterpret_cast<const char*>(&offset), 4).append(entry, 12);
  }
  EXPECT_THROW(parse_cache(bytes + strings), Error);
}

TEST(Elf, ReadsNamesAndNotes) {
  const Fd library = open_file(seed("elf/library"), O_RDONLY);
  const ElfNames names = read_elf_names(library).value_or(ElfNames{});
  EXPECT_TRUE(names.is_64_bit);
  EXPECT_EQ(names.soname, "libx.so.1");
  EXPECT_THAT(names.needed, testing::Contains("libm.so.6"));
  EXPECT_EQ(read_elf_note(library, ".note.test"), "{ }");
  EXPECT_EQ(read_elf_note(library, ".note.other"), std::nullopt);
  EXPECT_FALSE(read_elf_names(open_file(seed("request/list"), O_RDONLY)));
}

template <typename Link>
std::string target_of(const std::vector<Link>& links, const std::string& path) {
  for (const Link& link : links) {
    if (link.path == path) return link.target;
  }
  return "(none)";
}

Steps steps_with_driver() {
  using Kind = DriverFile::Kind;
  return {.directory = "/p",
          .drivers{{.vendor = "v",
                    .files{{Kind::library, "/h/libv.so.550.1", {"libv.so.1", "libv.so.550.1", "libv.so"}},
                           {Kind::dependency, "/h/libz.so.1.3", {"libz.so.1"}},
                           {Kind::tool, "/h/smi", {"smi"}}},
                    .forward_compatibility = ForwardCompatibility{"/compat", "libv.so.", "", "550.1"}}}};
}

TEST(Links, TheImagesDriverWinsOnlyIfNewerAndFitting) {
  const auto winner = [](const std::string& version, const std::optional<Strings>& branches) {
    const ImageFacts image{.newer_driver{{"v", {version, {"libv.so.1"}, branches}}}};
    return parent_path(
        target_of(decide_links(steps_with_driver(), image).in_private_directory, "lib/libv.so.1"));
  };
  EXPECT_EQ(winner("580.1", std::nullopt), "/compat");
  EXPECT_EQ(winner("550.2", std::nullopt), "/p/host/v");
  EXPECT_EQ(winner("550.2", Strings{"550"}), "/compat");
  EXPECT_EQ(winner("580.1", Strings{"535"}), "/p/host/v");
  EXPECT_EQ(winner("535.1", Strings{"550"}), "/p/host/v");
}

TEST(Links, WhatTheImageHasStays) {
  const Links links = decide_links(steps_with_driver(), {.libraries{"libz.so.1"}, .occupied{"/usr/bin/smi"}});
  EXPECT_EQ(target_of(links.in_private_directory, "lib/libz.so.1"), "(none)");
  EXPECT_EQ(target_of(links.in_image, "/usr/bin/smi"), "(none)");
  EXPECT_EQ(target_of(links.in_image, "/usr/local/bin/smi"), "/p/bin/smi");
}

TEST(Links, StacksNeverMix) {
  const Links links = decide_links(steps_with_driver(), {.own_library{{"v", "/opt/libv.so"}}});
  EXPECT_THAT(links.in_private_directory, IsEmpty());
  EXPECT_THAT(links.in_image, IsEmpty());
  EXPECT_THAT(texts_of(links.warnings), ElementsAre(HasSubstr("/opt/libv.so")));
}

}  // namespace
}  // namespace accel
