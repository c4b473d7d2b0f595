#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/text.hpp"

namespace accel {

// NAME=VALUE entries in their original order.
struct Environment {
  Strings entries;

  // The last entry of a repeated name counts, because engines append to the image's.
  [[nodiscard]] std::optional<std::string> find(std::string_view name) const {
    for (std::size_t i = entries.size(); i-- > 0;) {
      if (is_named(entries[i], name)) return entries[i].substr(name.size() + 1);
    }
    return std::nullopt;
  }

  [[nodiscard]] std::string value(std::string_view name) const { return find(name).value_or(""); }

  void add(std::string_view name, std::string_view value) {
    entries.push_back(std::string(name).append("=").append(value));
  }

  static bool is_named(std::string_view entry, std::string_view name) {
    return !name.empty() && entry.size() > name.size() && entry[name.size()] == '=' &&
           entry.starts_with(name);
  }
};

}  // namespace accel
