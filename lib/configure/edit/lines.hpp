#pragma once

#include <string>
#include <string_view>

#include "base/text.hpp"

namespace accel::configure {

// Each ends in a newline, the last one too.
Strings lines_of(std::string_view text);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);
// Where the JSON or TOML string that starts at `begin` ends. One that is never closed ends with its line.
std::size_t end_of_string(std::string_view text, std::size_t begin);

// In a file with "#" comments, the lines that we add go between two marker lines (a fence), and the lines
// that we replace are commented out. So our edit can be undone whatever else has changed in the file.
inline constexpr std::string_view kReplaced = "# accel-ctk replaced: ";
bool begins_fence(std::string_view line);
bool ends_fence(std::string_view line);
std::string fenced(std::string_view lines);
std::string with_fenced(std::string_view text, std::string_view lines);
std::string commented_out(std::string_view lines);
std::string without_our_edit(std::string_view text, const std::string& path);
// `current` if our lines in both texts are the same, so that lines added after ours are no reason for a
// restart.
std::string unless_only_moved(const std::string& current, const std::string& edited);

}  // namespace accel::configure
