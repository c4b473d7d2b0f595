#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/text.hpp"
#include "sys/fd.hpp"

// Reads a few bounded pieces of an ELF file. Nothing is mapped or loaded.
namespace accel {

struct ElfNames {
  bool is_64_bit = false;
  std::string soname;
  Strings needed;
};

// Empty if the file is not ELF.
std::optional<ElfNames> read_elf_names(const Fd& file);

// The payload of the first note in a section of a 64-bit file.
std::optional<std::string> read_elf_note(const Fd& file, std::string_view section_name);

}  // namespace accel
