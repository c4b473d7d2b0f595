#include "configure/engines/engine.hpp"

#include "base/problem.hpp"
#include "sys/file.hpp"
#include "sys/process.hpp"

namespace accel::configure {

std::string program_for_name(const std::string& name, const std::string& program) {
  // A runtime that we replace may have a longer name, such as nvidia-cdi.
  const std::string vendor = name.substr(0, name.find('-'));
  if (vendor == kDefaultName || !contains(kRuntimeNames, vendor)) return program;
  return fmt::format("{}accel-{}-container-runtime", program.substr(0, program.rfind('/') + 1), vendor);
}

bool is_our_runtime(const std::string& program) {
  return has(kRuntimeNames,
             [&](const char* name) { return file_name(program) == program_for_name(name, kRuntimeProgram); });
}

bool leads_to_our_runtime(const std::string& program) {
  return is_our_runtime(program) || is_our_runtime(real_path(find_program(program, own_path())).value_or(""));
}

bool is_on_host(const std::string& program) { return !find_program(program, own_path()).empty(); }

std::optional<std::string> run_from_path(Strings words, std::chrono::seconds limit) {
  words.insert(words.begin(), "/usr/bin/env");
  return output_of(words, own_environment(), limit);
}

std::string version_of(const std::string& program) {
  const Strings words =
      split(run_from_path({find_program(program, own_path()), "--version"}).value_or(""), " ,\n");
  return words.size() > 2 ? words[2] : "";
}

bool is_vendors_runtime(const std::string& program) {
  const auto is_named_after = [&](const std::string& name) {
    return file_name(program).starts_with(name + "-container-runtime");
  };
  // The compat package links the vendors' names to our program.
  return has(kRuntimeNames, is_named_after) && !is_our_runtime(real_path(program).value_or(program));
}

void claim(const std::string& name, const std::string& holder, const std::string& where,
           const Options& options, Proposal& proposal) {
  if (leads_to_our_runtime(holder)) return;
  if (!options.replace) {
    throw Error("{}: the name \"{}\" is held by {}", where, name,
                holder.empty() ? "another runtime" : excerpt(holder))
        .with_remedy("add --replace to take it over and import its settings");
  }
  proposal.replaced.push_back(holder);
}

bool is_runc_or_crun(const std::string& program) {
  return file_name(program) == "runc" || file_name(program) == "crun";
}

}  // namespace accel::configure
