#include "plan/request_grammar.hpp"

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

// Strips the CDI kind from "nvidia.com/gpu=0" or "runtime.nvidia.com/gpu=0", leaving "0".
std::string without_kind(const std::string& item, std::string_view cdi_kind) {
  const std::size_t equals = item.find('=');
  const bool has_kind = equals != std::string::npos && lower(item.substr(0, equals)).ends_with(cdi_kind);
  return has_kind ? item.substr(equals + 1) : item;
}

DeviceName parse_name(const std::string& item) {
  constexpr std::size_t kLongestIndex = 8;  // A longer run of digits is an id.
  const std::size_t dash = item.find('-');
  const auto first = parse_number(item.substr(0, dash));
  const auto last = dash == std::string::npos ? first : parse_number(item.substr(dash + 1));
  if (first && last && (dash != std::string::npos || item.size() <= kLongestIndex)) {
    return {DeviceName::Kind::numbers, item, *first, *last};
  }
  const auto address = canonical_pci_address(item);
  return address ? DeviceName{DeviceName::Kind::pci_address, *address}
                 : DeviceName{DeviceName::Kind::id, item};
}

}  // namespace

Request parse_request(const VendorInfo& vendor, const std::string& origin, std::string_view text) {
  Request request{.origin = origin,
                  .source = origin + "=" + excerpt(text),
                  .names_modules = !origin.empty() && origin == vendor.modules_variable};
  std::set<std::string> seen;
  for (const std::string& typed : split(without_decoration(text), ", ")) {
    const std::string item = without_kind(typed, vendor.cdi_kind);
    const std::string word = lower(item);
    if (word == "void") {
      request.kind = Request::Kind::nothing;
      break;
    }
    if (word.starts_with("free")) {
      request.kind = Request::Kind::free;
      // A bad count stays 0, which choosing refuses. We may not throw here, because a pod's allocation may
      // overrule its variable.
      const std::string whole = join(split(lower(without_decoration(text)), " "), "");
      if (whole.starts_with("free:"))
        request.count = parse_number<std::uint32_t>(whole.substr(5)).value_or(0);
      break;
    }
    // Of `all` and `none`, the first one stands for the whole list.
    if (request.kind == Request::Kind::all || request.kind == Request::Kind::driver_only) continue;
    request.kind = word == "all"    ? Request::Kind::all
                   : word == "none" ? Request::Kind::driver_only
                                    : Request::Kind::listed;
    if (seen.insert(word).second) request.names.push_back(parse_name(item));
  }
  if (request.kind != Request::Kind::listed) request.names.clear();
  return request;
}

}  // namespace accel
