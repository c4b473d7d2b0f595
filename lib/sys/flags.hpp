#pragma once

#include "base/environment.hpp"

namespace accel {

// The flags of a command line that another project designed.
struct Flags {
  Environment given;  // Under each flag's first name. A switch without a value has "true".

  [[nodiscard]] bool is_on(std::string_view name) const;
  [[nodiscard]] Strings all(std::string_view name) const;
};

enum class FlagStyle {
  go,            // A long flag may have one dash.
  gnu,           // Short flags may be joined, as in -cu.
  gnu_anywhere,  // The same, and flags may stand between the operands.
};

// Takes the flags from the start of `words`. `known` lists them with blanks between, as in "output|o= dry-run
// user|u?": a flag may have several names, needs a value if it ends in "=", and takes an attached one if it
// ends in "?". The refusal of any other flag has `remedy`.
Flags take_flags(Strings& words, std::string_view known, const std::string& remedy,
                 FlagStyle style = FlagStyle::go);

// Removes the first word and returns it. Empty if there is none.
std::string take_word(Strings& words);

}  // namespace accel
