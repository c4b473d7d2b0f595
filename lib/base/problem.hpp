#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace accel {

enum class Severity {
  note,     // Nothing is wrong.
  warning,  // Some jobs fail, or run worse.
  error,    // It stops a container, and fails doctor.
};

// Something to tell the user. It is thrown in an Error, listed as a warning, or shown by doctor. No code
// parses its text.
struct Problem {
  Severity severity = Severity::warning;
  std::string what;
  std::string remedy;  // Empty if we know none.

  template <typename... Arguments>
  static Problem warning(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    return {Severity::warning, fmt::format(format, std::forward<Arguments>(arguments)...)};
  }

  template <typename... Arguments>
  [[nodiscard]] Problem with_remedy(fmt::format_string<Arguments...> format, Arguments&&... arguments) const {
    return {severity, what, fmt::format(format, std::forward<Arguments>(arguments)...)};
  }
  [[nodiscard]] Problem with_prefix(const std::string& prefix) const {
    return {severity, prefix + what, remedy};
  }
  [[nodiscard]] Problem with_suffix(const std::string& suffix) const {
    return {severity, what + suffix, remedy};
  }

  // "WHAT; REMEDY"
  [[nodiscard]] std::string text() const { return remedy.empty() ? what : what + "; " + remedy; }
};
using Problems = std::vector<Problem>;

inline std::vector<std::string> texts_of(const Problems& problems) {
  std::vector<std::string> texts;
  for (const Problem& problem : problems) texts.push_back(problem.text());
  return texts;
}

// A problem that stops the command.
class Error : public std::runtime_error {
 public:
  explicit Error(const Problem& problem)
      : std::runtime_error(problem.text()), what_(problem.what), remedy_(problem.remedy) {}
  template <typename... Arguments>
  explicit Error(fmt::format_string<Arguments...> format, Arguments&&... arguments)
      : Error(Problem::warning(format, std::forward<Arguments>(arguments)...)) {}

  template <typename... Arguments>
  [[nodiscard]] Error with_remedy(fmt::format_string<Arguments...> format, Arguments&&... arguments) const {
    return Error(problem().with_remedy(format, std::forward<Arguments>(arguments)...));
  }
  [[nodiscard]] Problem problem(Severity severity = Severity::error) const {
    return {severity, what_.what(), remedy_.what()};
  }
  [[nodiscard]] Problem as_warning() const { return problem(Severity::warning); }

 private:
  // Unlike strings, these are copied without allocating, as an exception must be.
  std::runtime_error what_;
  std::runtime_error remedy_;
};

// A refusal that can end when another job does.
struct Unavailable : Error {
  explicit Unavailable(const Problem& problem) : Error(problem) {}
};

}  // namespace accel
