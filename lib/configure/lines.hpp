#pragma once

#include <string>
#include <string_view>

#include "model/text.hpp"

namespace accel::configure {

// Each ends in a newline, the last one too.
Strings lines_of(std::string_view text);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);
// The body of a unified diff.
std::string hunks(const Strings& before, const Strings& after);

// In a file with "#" comments our edit is its own record: what we add is fenced, and what we replace is
// commented out. So it can be taken back whatever else has changed in the file.
std::string fenced(std::string_view lines);
std::string with_fenced(std::string_view text, std::string_view lines);
std::string commented_out(std::string_view lines);
std::string without_our_edit(std::string_view text, const std::string& path);

}  // namespace accel::configure
