#include "configure/engines/docker_daemon.hpp"

#include <set>

#include "base/environment.hpp"
#include "oci/json.hpp"
#include "sys/file.hpp"
#include "sys/process.hpp"

namespace accel::configure {
namespace {

// One of the XDG base directories, which is `usual` below the home directory if its variable is not set.
std::string base_directory(const char* variable, const char* usual) {
  const Environment variables{own_environment()};
  const std::string set = variables.value(variable);
  return set.empty() ? variables.value("HOME") + usual : set;
}

DockerDaemon usual_daemon(bool is_rootless) {
  if (!is_rootless) {
    return {.config_file = "/etc/docker/daemon.json",
            .run_directory = "/run",
            .usual_data_root = "/var/lib/docker"};
  }
  const std::string run_directory = Environment{own_environment()}.value("XDG_RUNTIME_DIR");
  return {.is_rootless = true,
          .config_file = base_directory("XDG_CONFIG_HOME", "/.config") + "/docker/daemon.json",
          .run_directory = run_directory.empty() ? fmt::format("/run/user/{}", ::geteuid()) : run_directory,
          .usual_data_root = base_directory("XDG_DATA_HOME", "/.local/share") + "/docker"};
}

// The unit's command, and the values of the variables in it, such as Debian's $DOCKER_OPTS.
Strings units_words(bool is_rootless) {
  if (!exists("/run/systemd/system")) return {};
  const auto property = [&](const char* name) {
    return run_from_path({"systemctl", is_rootless ? "--user" : "--system", "show", "--value", "--property",
                          name, "docker.service"})
        .value_or("");
  };
  constexpr std::string_view kSeparators = " \t\n\"';";
  Strings words = split(property("ExecStart"), kSeparators);
  if (!has(words, [](const std::string& word) { return word.starts_with('$'); })) return words;
  Strings settings{property("Environment")};
  for (const std::string& path : split(property("EnvironmentFiles"), " \n"))
    append(settings, path.starts_with('/') ? split(read_attribute(path), "\n") : Strings{});
  for (const std::string& line : settings) {
    for (const std::string& word : line.starts_with('#') ? Strings{} : split(line, kSeparators))
      words.push_back(word.substr(word.find("=--") + 1));  // The first flag follows the variable's name.
  }
  return words;
}

std::string text_in(const std::string& path, std::string_view key) try {
  return text_at(parse_json(read_config(path), path), key);
} catch (const Error&) {
  return {};  // Docker has not finished that file, or cannot use it either.
}

}  // namespace

Strings DockerDaemon::values_of(const std::string& flag) const {
  Strings values;
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (words[i].starts_with(flag + "=")) values.push_back(words[i].substr(flag.size() + 1));
    if (words[i] == flag && i + 1 < words.size()) values.push_back(words[i + 1]);
  }
  return values;
}

std::string DockerDaemon::value_of(const std::string& flag) const {
  const Strings values = values_of(flag);
  return values.empty() ? "" : values.front();
}

std::map<std::string, std::string> DockerDaemon::added_runtimes() const {
  std::map<std::string, std::string> programs;
  for (const std::string& value : values_of("--add-runtime"))
    programs.emplace(value.substr(0, value.find('=')), value.substr(value.find('=') + 1));
  return programs;
}

bool DockerDaemon::has_missed_gpus_hook() const {
  const auto started = status(run_directory + "/docker.pid");
  struct stat link {};
  return started && ::lstat(find_program(kGpusFlagHook, own_path()).c_str(), &link) == 0 &&
         std::tie(started->st_mtim.tv_sec, started->st_mtim.tv_nsec) <
             std::tie(link.st_ctim.tv_sec, link.st_ctim.tv_nsec);
}

bool has_rootless_docker() {
  const DockerDaemon daemon = usual_daemon(/*is_rootless=*/true);
  return ::geteuid() != 0 &&
         (exists(daemon.config_file) || exists(daemon.run_directory + "/docker.pid") ||
          exists(base_directory("XDG_CONFIG_HOME", "/.config") + "/systemd/user/docker.service"));
}

std::optional<DockerDaemon> find_docker_daemon(const Options& options) {
  DockerDaemon daemon = usual_daemon(options.is_rootless);
  const pid_t pid =
      parse_number<pid_t>(trim(read_attribute(daemon.run_directory + "/docker.pid"))).value_or(0);
  if (read_attribute(fmt::format("/proc/{}/comm", pid)) == "dockerd") {
    daemon.pid = pid;
    daemon.words = split(read_attribute(fmt::format("/proc/{}/cmdline", pid)), std::string(1, '\0'));
  }
  append(daemon.words, units_words(options.is_rootless));
  if (const std::string file = daemon.value_of("--config-file"); file.starts_with('/'))
    daemon.config_file = file;
  if (!options.config_file.empty() && final_target(options.config_file) != final_target(daemon.config_file))
    return std::nullopt;
  return daemon;
}

Strings docker_names_in_use(const DockerDaemon& daemon) {
  std::string root = daemon.value_of("--data-root");
  if (root.empty()) root = text_in(daemon.config_file, "data-root");
  if (root.empty()) root = daemon.usual_data_root;
  // Docker does not start without the runtime that its flag names.
  std::set<std::string> names{daemon.value_of("--default-runtime")};
  // With userns-remap, the containers lie below UID.GID.
  for (const std::string& path :
       matches_of(escaped(root, "\\*?[{") + "{,/[0-9]*}/containers/*/hostconfig.json"))
    names.insert(text_in(path, "Runtime"));
  return {names.begin(), names.end()};
}

}  // namespace accel::configure
