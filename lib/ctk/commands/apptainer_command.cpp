#include "ctk/commands/apptainer_command.hpp"

#include <fmt/format.h>

#include <map>

#include "app/vendors.hpp"
#include "configure/engines/apptainer_site.hpp"
#include "host/schedulers/slurm.hpp"
#include "sys/file.hpp"
#include "sys/process.hpp"

namespace accel::ctk {
namespace {

// As of Apptainer 1.5 and SingularityCE 4.5. Any other is taken for a switch.
constexpr std::string_view kFlagsWithValue =
    "add-caps app apply-cgroups arch authfile bind blkio-weight blkio-weight-device buildkit-host cdi-dirs "
    "config containlibs cpu-shares cpus cpuset-cpus cpuset-mems cwd data device dmtcp-launch dmtcp-restart "
    "dns docker-host docker-password docker-username drop-caps env env-file fusemount home hostname memory "
    "memory-reservation memory-swap mount netns-path network network-args no-env no-mount overlay pem-path "
    "pid-file pids-limit platform proot pwd runscript-timeout scratch security shell tmpdir workdir";

std::string long_name(char letter) {
  const std::map<char, std::string> names{
      {'B', "bind"},    {'c', "contain"},  {'C', "containall"}, {'f', "fakeroot"}, {'H', "home"},
      {'i', "ipc"},     {'p', "pid"},      {'u', "userns"},     {'o', "overlay"},  {'s', "shell"},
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

  [[nodiscard]] bool is_on(std::string_view flag) const {
    return parse_boolean(flags_.find(flag).value_or(from_variable(variable_for_flag(flag)))).value_or(false);
  }

  // These flags' variables have names of their own.
  [[nodiscard]] bool unshares(const std::string& name_space) const {
    return parse_boolean(flags_.find(name_space).value_or(from_variable("UNSHARE_" + upper(name_space))))
        .value_or(false);
  }

  // What the user sets for the container, with --env or its prefix.
  [[nodiscard]] std::optional<std::string> containers_variable(const std::string& name) const {
    std::optional<std::string> value = caller_.find("APPTAINERENV_" + name);
    bool is_in_value = false;
    for (const std::string& item : items("env")) {
      if (contains(item, '=')) {
        is_in_value = Environment::is_named(item, name);
        if (is_in_value) value = item.substr(name.size() + 1);
      } else if (is_in_value) {
        value = value.value_or("") + "," + item;
      }
    }
    return value;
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

std::string config_file_of(const std::string& program) {
  const std::string prefix = parent_path(parent_path(program));
  return fmt::format("{0}/etc/{1}/{1}.conf", prefix == "/usr" ? "" : prefix, file_name(program));
}

// What the container will not share with the host, and so with other ranks' containers.
struct Isolation {
  bool dev = false;
  bool ipc = false;
  bool processes = false;  // It has a user or PID namespace.
  bool is_oci = false;
};

Isolation isolation_of(const Options& options, const std::string& program, const Environment& caller) {
  const std::string config_file = config_file_of(program);
  const std::string site = read_attribute(config_file);
  Isolation own{.is_oci = (options.is_on("oci") || configure::directive_of(site, "oci mode") == "yes") &&
                          !options.is_on("no-oci")};
  // SingularityCE's OCI mode is like --compat. Even with --no-compat, only crun can bind the host's /dev.
  const bool is_whole =
      options.is_on("compat") || options.is_on("containall") || (own.is_oci && !options.is_on("no-compat"));
  own.dev = is_whole || options.is_on("contain") || configure::directive_of(site, "mount dev") == "minimal" ||
            (own.is_oci && find_program("crun", caller.value("PATH")).empty());
  own.dev = own.dev && !contains(users_paths(options), "/dev");
  own.ipc = is_whole || options.unshares("ipc");
  own.processes = is_whole || own.is_oci || options.unshares("pid") || options.is_on("userns") ||
                  options.is_on("fakeroot") || configure::setuid_starter(config_file).empty();
  return own;
}

// MPI and NCCL need the ranks of a node to share /dev/shm. --sharens starts them all in the first one's
// container.
void keep_ranks_together(const Options& options, const Isolation& own, ApptainerCommand& command) {
  if (options.is_on("sharens")) {
    command.container.inherited_by_ranks = Container::Inherited::mounts;
    return;
  }
  command.run.parts_ranks_memory = own.processes;
  if (!own.dev || contains(command.run.users_paths, "/dev/shm")) return;
  // Whoever asks for an IPC namespace does not want to share memory with the host.
  command.container.has_own_shm = own.ipc;
  command.run.needs_hosts_shm = !own.ipc;
}

void read_vendors_flags(const Options& options, ApptainerCommand& command) {
  for (const Vendor& vendor : vendors()) {
    if (!has(vendor.apptainer_flags, [&](std::string_view flag) { return options.is_on(flag); })) continue;
    command.vendors_named_by_flag.emplace_back(vendor.name);
    const auto request = options.containers_variable(std::string(vendor.devices_variable));
    if (request && !vendor.apptainer_binds_libraries)
      command.flags_requests.add(vendor.devices_variable, *request);
  }
}

}  // namespace

std::string variable_for_flag(std::string_view flag) { return join(split(upper(flag), "-"), "_"); }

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
  const Isolation own = isolation_of(options, program, caller);
  command.container = {.network = Container::Network::hosts, .has_own_dev = own.dev};
  if (own.is_oci) command.container.how_to_get_own_dev = "leave --no-compat out";
  ApptainerRun& run = command.run;
  run.has_own_dev = own.dev;
  run.writes_image = options.is_on("writable");
  // Older Singularity always evaluates. A needless escape shows, but a missing one would run text.
  run.evaluates = !is_apptainer || !(options.is_on("compat") || options.is_on("no-eval"));
  run.renames_libraries = is_apptainer;
  run.users_paths = users_paths(options);
  for (const std::string& entry : options.items("env")) {
    run.users_variables.push_back(entry.substr(0, entry.find('=')));
  }
  if (read_ranks(caller).share_node) keep_ranks_together(options, own, command);
  read_vendors_flags(options, command);
  return command;
}

}  // namespace accel::ctk
