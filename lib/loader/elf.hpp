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
  Strings run_paths;          // As written, so they may hold $ORIGIN.
  std::string interpreter;    // Of a program.
  std::string glibc_needed;   // The newest version of glibc whose symbols it uses, such as "2.38".
  std::string glibc_defined;  // For glibc itself, its version.
};

// Empty if the file is not ELF.
std::optional<ElfNames> read_elf_names(const Fd& file);

// The payload of the first note in a section of a 64-bit file.
std::optional<std::string> read_elf_note(const Fd& file, std::string_view section_name);

}  // namespace accel
