#pragma once

#include <string>
#include <vector>

#include "model/text.hpp"

namespace accel::ctk {

enum class Style { heading, good, warning, bad };

// In colour only on a terminal, and not if NO_COLOR is set.
std::string styled(const std::string& text, Style style);

void print(const std::string& text);

// Aligned columns. Every cell is made printable.
std::string table(const std::vector<Strings>& rows, const std::string& indent = "");

}  // namespace accel::ctk
