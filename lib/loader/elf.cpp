#include "loader/elf.hpp"

#include <elf.h>

#include <vector>

#include "loader/bytes.hpp"

namespace accel {
namespace {

constexpr std::uint64_t kLargestPiece = 65536;
constexpr std::size_t kLongestName = 256;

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

template <typename Header, typename Segment, typename Dynamic>
std::optional<ElfNames> read_names(const Fd& file, std::string_view start) {
  const auto header = plain_at<Header>(start, 0);
  if (!header) return std::nullopt;
  const auto segments = table<Segment>(file, header->e_phoff, header->e_phnum);
  const auto dynamic =
      std::find_if(segments.begin(), segments.end(), [](const Segment& s) { return s.p_type == PT_DYNAMIC; });
  ElfNames names{.is_64_bit = sizeof(Header) == sizeof(Elf64_Ehdr)};
  if (dynamic == segments.end()) return names;

  auto entries = table<Dynamic>(file, dynamic->p_offset, dynamic->p_filesz / sizeof(Dynamic));
  const auto tagged = [&](int tag) {
    return std::find_if(entries.begin(), entries.end(), [&](const Dynamic& e) { return e.d_tag == tag; });
  };
  entries.erase(tagged(DT_NULL), entries.end());
  if (tagged(DT_STRTAB) == entries.end()) return names;

  const std::uint64_t address = tagged(DT_STRTAB)->d_un.d_ptr;
  const auto holder = std::find_if(segments.begin(), segments.end(), [&](const Segment& s) {
    return s.p_type == PT_LOAD && address >= s.p_vaddr && address - s.p_vaddr < s.p_filesz;
  });
  if (holder == segments.end()) return names;
  const std::uint64_t strings = holder->p_offset + (address - holder->p_vaddr);
  for (const Dynamic& entry : entries) {
    if (entry.d_tag == DT_SONAME) names.soname = name_at(file, strings + entry.d_un.d_val);
    if (entry.d_tag == DT_NEEDED) names.needed.push_back(name_at(file, strings + entry.d_un.d_val));
  }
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
