// When Docker reloads, it keeps the old value of a key that is not in its file, and drops the runtimes that
// only its flags name. So for that moment the file spells out both, and the real one waits beside it.
#include <csignal>
#include <thread>

#include "configure/engines/docker_daemon.hpp"
#include "oci/json.hpp"
#include "sys/error.hpp"
#include "sys/file.hpp"
#include "sys/replace.hpp"

namespace accel::configure {
namespace {

// What the waiting file holds if there was no real one.
constexpr std::string_view kNoFile = "There was no file.\n";

std::string waiting_file(const DockerDaemon& daemon) {
  return final_target(daemon.config_file) + ".accel-reload";
}

Json settings_in(const std::string& path) {
  const std::string text = read_config(path);
  return trim(text).empty() || text == kNoFile ? Json::object() : parse_json(text, path);
}

// Null if Docker does not answer.
Json ask_docker(const DockerDaemon& daemon) {
  Strings hosts = value_at<Strings>(settings_in(daemon.config_file), "hosts");
  for (const char* flag : {"--host", "-H"}) append(hosts, daemon.values_of(flag));
  std::erase_if(hosts, [](const std::string& host) { return !host.starts_with("unix:///"); });
  hosts.push_back("unix://" + daemon.run_directory + "/docker.sock");
  const auto answer = run_from_path({"docker", "--host", hosts.front(), "info", "--format", "{{json .}}"});
  const Json info = Json::parse(answer.value_or(""), nullptr, /*allow_exceptions=*/false);
  return at(info, "Runtimes").is_object() ? info : Json();
}

std::string wanted_default(const DockerDaemon& daemon, const Json& settings) {
  std::string name = text_at(settings, "default-runtime");
  if (name.empty()) name = daemon.value_of("--default-runtime");
  return name.empty() ? "runc" : name;
}

Json spelled_out(const DockerDaemon& daemon, Json settings, const Json& info) {
  if (!settings["runtimes"].is_object()) settings["runtimes"] = Json::object();
  for (const auto& [name, program] : daemon.added_runtimes())
    settings["runtimes"].emplace(name, Json{{"path", program}});
  // Docker refuses the key beside the flag.
  const std::string name = wanted_default(daemon, settings);
  if (name != text_at(info, "DefaultRuntime") && daemon.value_of("--default-runtime").empty())
    settings["default-runtime"] = name;
  return settings;
}

bool is_in_force(const DockerDaemon& daemon, const Json& settings, const Json& info) {
  const Json wanted = spelled_out(daemon, settings, info).at("runtimes");
  const Json& loaded = at(info, "Runtimes");
  for (const auto& runtime : wanted.items()) {
    if (!loaded.contains(runtime.key()) ||
        text_at(loaded.at(runtime.key()), "path") != text_at(runtime.value(), "path"))
      return false;
  }
  return wanted_default(daemon, settings) == text_at(info, "DefaultRuntime") &&
         !has(kRuntimeNames,
              [&](const char* name) { return loaded.contains(name) && !wanted.contains(name); });
}

void write_for_reload(const DockerDaemon& daemon, const Json& settings) {
  const std::string waiting = waiting_file(daemon);
  if (exists(daemon.config_file)) {
    check(::link(final_target(daemon.config_file).c_str(), waiting.c_str()), "create", waiting);
  } else {
    make_directories(parent_path(waiting));
    save_file(waiting, kNoFile, waiting);
  }
  save_file(daemon.config_file, to_text(settings, 2), daemon.config_file);
}

std::string signal_docker(const DockerDaemon& daemon) {
  Strings words{"systemctl", "reload", "docker"};
  if (daemon.is_rootless) words.insert(words.begin() + 1, "--user");
  if (exists("/run/systemd/system") && run_from_path(words, std::chrono::minutes(5))) return join(words, " ");
  check(::kill(daemon.pid, SIGHUP), "signal Docker");  // Something else has started it.
  return fmt::format("kill -HUP {}", daemon.pid);
}

// Docker reads its file a moment after the signal, and only logs a fault in it.
void wait_for_reload(const DockerDaemon& daemon, const Json& settings) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(20);
  while (!is_in_force(daemon, settings, ask_docker(daemon))) {
    if (std::chrono::steady_clock::now() > deadline) {
      throw Error("the files are written, but Docker did not take the runtimes in {} when it reloaded",
                  daemon.config_file)
          .with_remedy("`journalctl {}-u docker` says why", daemon.is_rootless ? "--user " : "");
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
}

}  // namespace

std::optional<bool> has_loaded_runtimes(const DockerDaemon& daemon) {
  const Json info = daemon.pid == 0 ? Json() : ask_docker(daemon);
  if (info.is_null()) return std::nullopt;
  return is_in_force(daemon, settings_in(daemon.config_file), info);
}

std::string reload_docker(const DockerDaemon& daemon) {
  const Fd lock = lock_out_other_runs();
  finish_docker_reload(daemon);
  const Json settings = settings_in(daemon.config_file);
  const Json info = ask_docker(daemon);
  if (info.is_null()) return signal_docker(daemon) + " (not checked, because `docker info` gets no answer)";
  try {
    if (const Json full = spelled_out(daemon, settings, info); full != settings)
      write_for_reload(daemon, full);
    std::string command = signal_docker(daemon);
    wait_for_reload(daemon, settings);
    finish_docker_reload(daemon);
    return command;
  } catch (const Error&) {
    finish_docker_reload(daemon);
    throw;
  }
}

void finish_docker_reload(const DockerDaemon& daemon) {
  const std::string waiting = waiting_file(daemon);
  if (!exists(waiting)) return;
  const std::string target = final_target(daemon.config_file);
  // A file that somebody has edited since stays as it is.
  const Json before = settings_in(waiting);
  const Json now = settings_in(target);
  const auto is_ours = [&](const Json& info) { return spelled_out(daemon, before, info) == now; };
  if (is_ours(Json()) || is_ours({{"DefaultRuntime", wanted_default(daemon, before)}})) {
    if (read_file(waiting) == kNoFile) {
      remove_if_present(target);
    } else {
      check(::rename(waiting.c_str(), target.c_str()), "restore", target);
    }
  }
  remove_if_present(waiting);
}

}  // namespace accel::configure
