#include "sys/flags.hpp"

#include <getopt.h>

#include <array>
#include <list>
#include <map>

#include "base/problem.hpp"

namespace accel {
namespace {

// getopt returns a letter for a short flag, and this plus its position for a long one.
constexpr int kFirstLongCode = 256;

struct FlagTables {
  std::string letters;
  std::vector<option> options;
  std::map<int, std::string> first_names;  // By getopt's code.
};

// The tables point into `spellings`.
FlagTables tables_for(const Strings& flags, std::list<std::string>& spellings) {
  FlagTables tables;
  for (const std::string& flag : flags) {
    const Strings names = split(flag, "|=?");
    const int code = kFirstLongCode + static_cast<int>(tables.options.size());
    for (const std::string& name : names) {
      tables.first_names[name.size() == 1 ? name[0] : code] = names.front();
      if (name.size() > 1) {
        tables.options.push_back({spellings.emplace_back(name).c_str(),
                                  flag.ends_with('=') ? required_argument : optional_argument, nullptr,
                                  code});
      } else {
        tables.letters += name + (flag.ends_with('=') ? ":" : "") + (flag.ends_with('?') ? "::" : "");
      }
    }
  }
  tables.options.push_back({});
  return tables;
}

}  // namespace

bool Flags::is_on(std::string_view name) const {
  const std::string value = given.find(name).value_or("false");
  if (const auto is_true = parse_boolean(value)) return *is_true;
  throw Error("--{} takes true or false, not {}", name, excerpt(value));
}

Strings Flags::all(std::string_view name) const {
  Strings values;
  for (const std::string& entry : given.entries) {
    if (Environment::is_named(entry, name)) values.push_back(entry.substr(name.size() + 1));
  }
  return values;
}

Flags take_flags(Strings& words, std::string_view known, const std::string& remedy, FlagStyle style) {
  std::list<std::string> spellings;
  const FlagTables tables = tables_for(split(known, " "), spellings);
  const std::string letters = (style == FlagStyle::gnu_anywhere ? "-:" : "+:") + tables.letters;
  const auto next_flag = style == FlagStyle::go ? ::getopt_long_only : ::getopt_long;
  std::string program;
  std::vector<char*> pointers{program.data()};
  for (std::string& word : words) pointers.push_back(word.data());
  const int count = static_cast<int>(pointers.size());
  pointers.push_back(nullptr);

  Flags flags;
  Strings operands;
  optind = 0;  // Starts afresh.
  for (int code = 0, at = 1;
       (code = next_flag(count, pointers.data(), letters.c_str(), tables.options.data(), nullptr)) != -1;
       at = optind) {
    const std::string& word = words.at(static_cast<std::size_t>(at) - 1);
    if (code == ':') throw Error("{} needs a value", excerpt(word));
    if (code == '?') throw Error("unknown option {}", excerpt(word)).with_remedy("{}", remedy);
    if (code == 1) {
      operands.push_back(word);
    } else {
      flags.given.add(tables.first_names.at(code), optarg == nullptr ? "true" : optarg);
    }
  }
  operands.insert(operands.end(), words.begin() + (optind - 1), words.end());
  words = operands;
  return flags;
}

std::string take_word(Strings& words) {
  if (words.empty()) return {};
  std::string word = words.front();
  words.erase(words.begin());
  return word;
}

}  // namespace accel
