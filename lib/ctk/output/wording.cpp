#include "ctk/output/wording.hpp"

#include <fmt/format.h>

#include <set>

#include "model/topology.hpp"

namespace accel::ctk {

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

Strings fold_numbered(const Strings& names) {
  struct Family {
    std::string stem;
    std::set<unsigned> numbers;  // Empty for a name that stands alone.
  };
  std::vector<Family> families;
  for (const std::string& name : names) {
    const std::string stem = name.substr(0, name.find_last_not_of("0123456789") + 1);
    const auto number = number_after(stem, name);
    if (!number || name != stem + std::to_string(*number)) {  // A range could not show leading zeros.
      families.push_back({name, {}});
      continue;
    }
    auto family = std::find_if(families.begin(), families.end(),
                               [&](const Family& f) { return f.stem == stem && !f.numbers.empty(); });
    if (family == families.end()) family = families.insert(family, {stem, {}});
    family->numbers.insert(*number);
  }
  Strings folded;
  for (const auto& [stem, numbers] : families) {
    folded.push_back(numbers.size() > 1 ? fmt::format("{}[{}]", stem, format_ranges(numbers))
                                        : stem + format_ranges(numbers));
  }
  return folded;
}

std::string abridged(const Strings& words, std::size_t width) {
  if (std::string whole = join(words, " "); whole.size() <= width || words.size() < 2) return whole;
  const auto rest_after = [&](std::size_t shown) {
    return fmt::format(" and {} more", words.size() - shown);
  };
  std::string line = words.front();
  std::size_t shown = 1;
  while (shown + 1 < words.size() &&
         line.size() + 1 + words[shown].size() + rest_after(shown + 1).size() <= width)
    line += " " + words[shown++];
  return line + rest_after(shown);
}

}  // namespace accel::ctk
