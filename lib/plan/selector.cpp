#include "plan/selector.hpp"

#include <set>

namespace accel {
namespace {

// Blanks separate items as commas do, except around the dash of a range.
std::string without_decoration(std::string_view text) {
  std::string plain;
  for (const char c : text) {
    const bool is_blank = trim({&c, 1}).empty();
    if (c == '"' || c == '\'' || (is_blank && (plain.ends_with('-') || plain.ends_with(' ')))) continue;
    if (c == '-' && plain.ends_with(' ')) plain.pop_back();
    plain += is_blank ? ' ' : c;
  }
  return plain;
}

// The 0 of "nvidia.com/gpu=0" and of "runtime.nvidia.com/gpu=0".
std::string without_kind(const std::string& item, std::string_view cdi_kind) {
  const std::size_t equals = item.find('=');
  const bool has_kind = equals != std::string::npos && lower(item.substr(0, equals)).ends_with(cdi_kind);
  return has_kind ? item.substr(equals + 1) : item;
}

}  // namespace

Selector parse_selector(std::string_view text, std::string_view cdi_kind) {
  Selector selector;
  std::set<std::string> seen;
  for (const std::string& typed : split(without_decoration(text), ", ")) {
    const std::string item = without_kind(typed, cdi_kind);
    const std::string word = lower(item);
    if (word == "void") return {};
    // Of `all` and `none`, the first one stands for the whole list.
    if (selector.kind == Selector::Kind::all || selector.kind == Selector::Kind::none) continue;
    if (word == "all") {
      selector = {Selector::Kind::all};
    } else if (word == "none") {
      selector = {Selector::Kind::none};
    } else if (seen.insert(word).second) {
      selector.kind = Selector::Kind::items;
      selector.items.push_back(item);
    }
  }
  return selector;
}

}  // namespace accel
