#include "loader/elf.hpp"

#include <elf.h>

#include <vector>

#include "loader/bytes.hpp"

namespace accel {
namespace {

constexpr std::uint64_t kLargestPiece = 65536;
constexpr std::size_t kLongestName = 256;
constexpr std::size_t kLongestPath = 4096;
constexpr std::size_t kMostVersions = 256;

// At the end of the file, the result is shorter than `size`.
std::string piece(const Fd& file, std::uint64_t offset, std::uint64_t size) {
  std::string bytes(std::min(size, kLargestPiece), '\0');
  const ssize_t count = ::pread(file.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
  bytes.resize(static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
  return bytes;
}

template <typename Row>
std::vector<Row> table(const Fd& file, std::uint64_t offset, std::uint64_t count) {
  const std::string bytes = piece(file, offset, count * sizeof(Row));
  std::vector<Row> rows;
  while (const auto row = plain_at<Row>(bytes, rows.size() * sizeof(Row))) rows.push_back(*row);
  return rows;
}

// Names become file names, so one with a slash is dropped.
std::string name_at(const Fd& file, std::uint64_t offset) {
  std::string name(string_at(piece(file, offset, kLongestName), 0).value_or(""));
  return name.find('/') == std::string::npos ? name : "";
}

std::string path_at(const Fd& file, std::uint64_t offset) {
  return std::string(string_at(piece(file, offset, kLongestPath), 0).value_or(""));
}

// The offsets of the records of a chain, each of which says how far away the next is.
template <typename Record>
std::vector<std::uint64_t> chain(std::string_view bytes, std::uint64_t at, Elf64_Word Record::*next) {
  std::vector<std::uint64_t> offsets;
  while (const auto record = plain_at<Record>(bytes, at)) {
    offsets.push_back(at);
    if (*record.*next == 0 || offsets.size() == kMostVersions) break;
    at += *record.*next;
  }
  return offsets;
}

// Where the names of the needed symbol versions are in the string table. The tables have one layout for both
// word sizes.
std::vector<std::uint32_t> needed_versions(std::string_view bytes) {
  std::vector<std::uint32_t> names;
  for (const std::uint64_t at : chain(bytes, 0, &Elf64_Verneed::vn_next)) {
    const std::uint64_t first = at + plain_at<Elf64_Verneed>(bytes, at).value_or(Elf64_Verneed{}).vn_aux;
    for (const std::uint64_t offset : chain(bytes, first, &Elf64_Vernaux::vna_next)) {
      const auto version = plain_at<Elf64_Vernaux>(bytes, offset).value_or(Elf64_Vernaux{});
      if ((version.vna_flags & VER_FLG_WEAK) == 0 && names.size() < kMostVersions)
        names.push_back(version.vna_name);
    }
  }
  return names;
}

std::vector<std::uint32_t> defined_versions(std::string_view bytes) {
  std::vector<std::uint32_t> names;
  for (const std::uint64_t at : chain(bytes, 0, &Elf64_Verdef::vd_next)) {
    const std::uint64_t first = at + plain_at<Elf64_Verdef>(bytes, at).value_or(Elf64_Verdef{}).vd_aux;
    if (const auto name = plain_at<Elf64_Verdaux>(bytes, first)) names.push_back(name->vda_name);
  }
  return names;
}

std::string newest_glibc(const Fd& file, std::uint64_t strings, const std::vector<std::uint32_t>& names) {
  std::string newest;
  for (const std::uint32_t offset : names) {
    const std::string name = name_at(file, strings + offset);
    const std::string version = name.substr(name.find('_') + 1);
    if (name.starts_with("GLIBC_2.") && compare_versions(version, newest) > 0) newest = version;
  }
  return newest;
}

template <typename Header, typename Segment, typename Dynamic>
std::optional<ElfNames> read_names(const Fd& file, std::string_view start) {
  const auto header = plain_at<Header>(start, 0);
  if (!header) return std::nullopt;
  const auto segments = table<Segment>(file, header->e_phoff, header->e_phnum);
  const auto dynamic =
      std::find_if(segments.begin(), segments.end(), [](const Segment& s) { return s.p_type == PT_DYNAMIC; });
  ElfNames names{.is_64_bit = sizeof(Header) == sizeof(Elf64_Ehdr)};
  if (dynamic == segments.end()) return names;
  const auto interpreter =
      std::find_if(segments.begin(), segments.end(), [](const Segment& s) { return s.p_type == PT_INTERP; });
  if (interpreter != segments.end()) names.interpreter = path_at(file, interpreter->p_offset);

  auto entries = table<Dynamic>(file, dynamic->p_offset, dynamic->p_filesz / sizeof(Dynamic));
  const auto tagged = [&](int tag) {
    return std::find_if(entries.begin(), entries.end(), [&](const Dynamic& e) { return e.d_tag == tag; });
  };
  entries.erase(tagged(DT_NULL), entries.end());
  if (tagged(DT_STRTAB) == entries.end()) return names;

  // An address that no segment holds gets an offset at which nothing can be read.
  const auto offset_of = [&](std::uint64_t address) {
    for (const Segment& s : segments) {
      if (s.p_type == PT_LOAD && address >= s.p_vaddr && address - s.p_vaddr < s.p_filesz)
        return s.p_offset + (address - s.p_vaddr);
    }
    return std::uint64_t{1} << 62U;
  };
  const std::uint64_t strings = offset_of(tagged(DT_STRTAB)->d_un.d_ptr);
  for (const Dynamic& entry : entries) {
    if (entry.d_tag == DT_NEEDED) names.needed.push_back(name_at(file, strings + entry.d_un.d_val));
  }
  if (const auto soname = tagged(DT_SONAME); soname != entries.end())
    names.soname = name_at(file, strings + soname->d_un.d_val);
  for (const int tag : {DT_RPATH, DT_RUNPATH}) {
    if (const auto paths = tagged(tag); paths != entries.end())
      names.run_paths = split(path_at(file, strings + paths->d_un.d_val), ":");
  }
  const auto table_of = [&](int tag) {
    return tagged(tag) == entries.end() ? "" : piece(file, offset_of(tagged(tag)->d_un.d_ptr), kLongestPath);
  };
  names.glibc_needed = newest_glibc(file, strings, needed_versions(table_of(DT_VERNEED)));
  if (names.soname == "libc.so.6")
    names.glibc_defined = newest_glibc(file, strings, defined_versions(table_of(DT_VERDEF)));
  std::erase(names.needed, "");
  return names;
}

}  // namespace

std::optional<ElfNames> read_elf_names(const Fd& file) {
  const std::string start = piece(file, 0, sizeof(Elf64_Ehdr));
  if (start.starts_with(ELFMAG "\1")) return read_names<Elf32_Ehdr, Elf32_Phdr, Elf32_Dyn>(file, start);
  if (start.starts_with(ELFMAG "\2")) return read_names<Elf64_Ehdr, Elf64_Phdr, Elf64_Dyn>(file, start);
  return std::nullopt;
}

std::optional<std::string> read_elf_note(const Fd& file, std::string_view section_name) {
  const std::string start = piece(file, 0, sizeof(Elf64_Ehdr));
  const auto header = plain_at<Elf64_Ehdr>(start, 0);
  if (!header || !start.starts_with(ELFMAG "\2")) return std::nullopt;
  const auto sections = table<Elf64_Shdr>(file, header->e_shoff, header->e_shnum);
  if (header->e_shstrndx >= sections.size()) return std::nullopt;
  const std::string names =
      piece(file, sections[header->e_shstrndx].sh_offset, sections[header->e_shstrndx].sh_size);

  for (const Elf64_Shdr& section : sections) {
    if (string_at(names, section.sh_name) != section_name) continue;
    const std::string bytes = piece(file, section.sh_offset, section.sh_size);
    const auto note = plain_at<Elf64_Nhdr>(bytes, 0);
    if (!note) break;
    const std::uint64_t payload = sizeof(Elf64_Nhdr) + (std::uint64_t{note->n_namesz} + 3) / 4 * 4;
    if (payload > bytes.size()) break;
    const std::string text = bytes.substr(payload, note->n_descsz);
    return text.substr(0, text.find('\0'));
  }
  return std::nullopt;
}

}  // namespace accel
