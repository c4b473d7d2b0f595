#include "plan/variables.hpp"

#include "base/problem.hpp"

namespace accel {

std::string bare_value(const Environment& env, std::string_view name) {
  return join(split(env.value(name), "\"'"), "");
}

std::optional<bool> read_yes_or_no(const Environment& env, std::string_view name) {
  const std::string word = lower(bare_value(env, name));
  if (word.empty()) return std::nullopt;
  if (contains(Strings{"yes", "true", "on", "1"}, word)) return true;
  if (contains(Strings{"no", "false", "off", "0"}, word)) return false;
  throw Error("{}={} is not a value that we know", name, excerpt(env.value(name)))
      .with_remedy("use yes or no");
}

}  // namespace accel
