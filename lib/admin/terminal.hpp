#pragma once

#include <string>
#include <vector>

#include "base/text.hpp"

namespace accel::ctk {

enum class Style { plain, heading, good, warning, bad, faint };

// In colour only on a terminal, and not if NO_COLOR is set or TERM is dumb.
std::string styled(const std::string& text, Style style);

void print(const std::string& text);

// Lines of words, no wider than `width` unless one word is.
Strings fill_lines(const Strings& words, std::size_t width);

// `text` after `lead`, which is `indent` columns wide. Only a terminal gets it wrapped, so that grep finds it
// whole.
std::string paragraph(const std::string& lead, std::size_t indent, const std::string& text,
                      Style style = Style::plain);

// Aligned columns. Every cell is made printable.
std::string table(const std::vector<Strings>& rows, const std::string& indent = "");

// The same, no wider than the terminal. The `expendable` columns go first, in that order, and then cells are
// cut.
std::string fitted_table(std::vector<Strings> rows, const Strings& expendable = {},
                         const std::string& indent = "");
// The first row has the headings. An empty cell of a column that stays becomes a dash.
std::vector<Strings> without_empty_columns(const std::vector<Strings>& rows);

}  // namespace accel::ctk
