#include "ctk/snapshot/anonymizer.hpp"

#include <fmt/format.h>

#include <regex>

#include "base/text.hpp"

namespace accel::ctk {
namespace {

template <typename Replace>
std::string replace_all(const std::string& text, const std::regex& pattern, Replace replace) {
  std::string result;
  auto rest = text.begin();
  for (std::smatch match; std::regex_search(rest, text.end(), match, pattern); rest = match[0].second) {
    result += match.prefix().str() + replace(match);
  }
  return result.append(rest, text.end());
}

}  // namespace

std::size_t Anonymizer::number_of(const std::string& id) {
  return numbers_.try_emplace(lower(id), numbers_.size() + 1).first->second;
}

std::string Anonymizer::operator()(const std::string& text) {
  static const std::regex uuid("[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}");
  static const std::regex mac("[[:xdigit:]]{2}(:[[:xdigit:]]{2}){5}");
  static const std::regex interface_named_by_mac("enx([[:xdigit:]]{12})");
  static const std::regex kfd_id("(unique_id|hive_id) ([1-9][0-9]*)");
  // NVIDIA's module says who built it and where, which with DKMS is this host.
  static const std::regex builder(R"(\([^() ]*@[^() ]*\))");

  std::string result = replace_all(text, uuid, [&](const std::smatch& match) {
    return fmt::format("{:08x}-0000-4000-8000-000000000000", number_of(match.str()));
  });
  result = replace_all(result, mac, [&](const std::smatch& match) {
    const std::size_t number = number_of(join(split(match.str(), ":"), ""));
    return fmt::format("02:00:00:00:{:02x}:{:02x}", number / 256, number % 256);
  });
  result = replace_all(result, interface_named_by_mac, [&](const std::smatch& match) {
    return fmt::format("enx02000000{:04x}", number_of(match.str(1)));
  });
  result = replace_all(result, kfd_id, [&](const std::smatch& match) {
    constexpr std::uint64_t kAsLongAsRealOnes = 0xa000'0000'0000'0000;
    return fmt::format("{} {}", match.str(1), kAsLongAsRealOnes + number_of(match.str(2)));
  });
  return std::regex_replace(result, builder, "(builder@host)");
}

}  // namespace accel::ctk
