#include "ctk/commands/apptainer_command.hpp"

#include <fmt/format.h>

#include <map>

#include "app/vendors.hpp"
#include "sys/file.hpp"
#include "sys/process.hpp"

namespace accel::ctk {
namespace {

// As of Apptainer 1.5 and SingularityCE 3.9. Any other is taken for a switch.
constexpr std::string_view kFlagsWithValue =
    "add-caps app apply-cgroups authfile bind blkio-weight blkio-weight-device cdi-dirs config containlibs "
    "cpu-shares cpus cpuset-cpus cpuset-mems cwd device dmtcp-launch dmtcp-restart dns docker-host drop-caps "
    "env env-file fusemount home hostname memory memory-reservation memory-swap mount netns-path network "
    "network-args no-env no-mount overlay pem-path pid-file pids-limit pwd runscript-timeout scratch "
    "security "
    "shell tmpdir workdir";

std::string long_name(char letter) {
  const std::map<char, std::string> names{{'B', "bind"},    {'c', "contain"},  {'C', "containall"},
                                          {'H', "home"},    {'o', "overlay"},  {'s', "shell"},
                                          {'S', "scratch"}, {'w', "writable"}, {'W', "workdir"}};
  const auto name = names.find(letter);
  return name == names.end() ? std::string(1, letter) : name->second;
}

bool takes_value(const std::string& name) { return contains(split(kFlagsWithValue, " "), name); }

bool is_vendors_flag(const std::string& word) {
  return word.starts_with("--") && has(vendors(), [&](const Vendor& vendor) {
           return contains(vendor.apptainer_flags, word.substr(2, word.find('=') - 2));
         });
}

// Adds the flags of one word as NAME=VALUE. Says whether the last of them still lacks its value.
bool read_flags(const std::string& word, Environment& flags) {
  const bool is_long = word.starts_with("--");
  for (std::size_t at = is_long ? 2 : 1; at < word.size();) {
    const std::size_t end = is_long ? std::min(word.find('='), word.size()) : at + 1;
    const std::string name = is_long ? word.substr(at, end - at) : long_name(word[at]);
    const std::string rest = word.substr(end);
    if (rest.starts_with('=') || takes_value(name)) {
      flags.add(name, rest.substr(rest.starts_with('=') ? 1 : 0));
      return rest.empty();
    }
    flags.add(name, "true");
    at = end;
  }
  return false;
}

// The engine's options, from its flags or else its variables.
class Options {
 public:
  Options(Environment flags, const Environment& caller) : flags_(std::move(flags)), caller_(caller) {}

  [[nodiscard]] bool is_on(const std::string& flag, const std::string& variable) const {
    return parse_boolean(flags_.find(flag).value_or(from_variable(variable))).value_or(false);
  }

  [[nodiscard]] Strings items(const std::string& flag, const Strings& variables = {}) const {
    Strings items;
    for (const std::string& entry : flags_.entries) {
      if (Environment::is_named(entry, flag)) append(items, split(entry.substr(flag.size() + 1), ","));
    }
    for (const std::string& variable : variables) append(items, split(from_variable(variable), ","));
    return items;
  }

 private:
  [[nodiscard]] std::string from_variable(const std::string& name) const {
    return caller_.find("APPTAINER_" + name).value_or(caller_.value("SINGULARITY_" + name));
  }

  Environment flags_;
  const Environment& caller_;
};

Strings users_paths(const Options& options) {
  Strings paths;
  for (const std::string& bind : options.items("bind", {"BIND", "BINDPATH"})) {
    const Strings parts = split(bind, ":");
    if (!parts.empty()) paths.push_back(parts.at(parts.size() > 1 ? 1 : 0));
  }
  for (const std::string& library : options.items("containlibs", {"CONTAINLIBS"})) {
    paths.push_back(std::string(kApptainerLibraries) + "/" + file_name(library));
  }
  return paths;
}

// The file behind the name, which for Apptainer's `singularity` is `apptainer`.
std::string file_behind(const std::string& name, const Environment& caller) {
  return real_path(contains(name, '/') ? name : find_program(name, caller.value("PATH"))).value_or("");
}

bool site_wants_minimal_dev(const std::string& program) {
  const std::string prefix = parent_path(parent_path(program));
  const std::string path =
      fmt::format("{0}/etc/{1}/{1}.conf", prefix == "/usr" ? "" : prefix, file_name(program));
  return has(split(read_attribute(path), "\n"), [](const std::string& line) {
    return split(line, "=") == Strings{"mount dev", "minimal"};
  });
}

}  // namespace

ApptainerCommand read_apptainer_command(const Strings& words, const Environment& caller) {
  const auto engine = std::find_if(words.begin(), words.end(), [](const std::string& word) {
    return file_name(word) == "apptainer" || file_name(word) == "singularity";
  });
  auto word = std::find_if(engine, words.end(), [](const std::string& action) {
    return contains(Strings{"exec", "run", "shell", "test", "start"}, action);
  });
  if (word != words.end()) ++word;

  ApptainerCommand command{.words{words.begin(), word}};
  Environment flags;
  for (; word != words.end() && word->starts_with('-') && *word != "--"; ++word) {
    if (!is_vendors_flag(*word)) {
      command.words.push_back(*word);
    }
    if (read_flags(*word, flags) && word + 1 != words.end()) {
      command.words.push_back(*++word);
      flags.entries.back() += *word;
    }
  }
  command.words.insert(command.words.end(), word, words.end());

  const Options options(flags, caller);
  const std::string program = engine == words.end() ? "" : file_behind(*engine, caller);
  const bool is_apptainer = file_name(program) == "apptainer";
  const bool is_compat = options.is_on("compat", "COMPAT");
  ApptainerRun& run = command.run;
  run.has_own_dev = is_compat || options.is_on("contain", "CONTAIN") ||
                    options.is_on("containall", "CONTAINALL") || site_wants_minimal_dev(program);
  run.writes_image = options.is_on("writable", "WRITABLE");
  // Older Singularity always evaluates. A needless escape shows, but a missing one would run text.
  run.evaluates = !is_apptainer || !(is_compat || options.is_on("no-eval", "NO_EVAL"));
  run.renames_libraries = is_apptainer;
  run.users_paths = users_paths(options);
  for (const std::string& entry : options.items("env")) {
    run.users_variables.push_back(entry.substr(0, entry.find('=')));
  }
  for (const Vendor& vendor : vendors()) {
    const auto is_on = [&](std::string_view flag) { return options.is_on(std::string(flag), upper(flag)); };
    if (has(vendor.apptainer_flags, is_on)) command.vendors_named_by_flag.emplace_back(vendor.name);
  }
  return command;
}

}  // namespace accel::ctk
