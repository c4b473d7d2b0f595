#include "ctk/uninstall/stand_ins.hpp"

#include "app/low_level_runtime.hpp"
#include "configure/engines/docker_daemon.hpp"
#include "configure/local_users.hpp"
#include "host/settings/file.hpp"
#include "records/store.hpp"
#include "sys/file.hpp"
#include "sys/process.hpp"
#include "sys/replace.hpp"

namespace accel::ctk {
namespace {

constexpr std::string_view kStandInHeading =
    "#!/bin/sh\n# Left by the Accel Container Toolkit for engines that still call this path. It gives no "
    "device.\n";

// With the backups, whose text returns when we are unregistered.
constexpr const char* kEnginesFiles =
    "/etc/{docker/daemon.json,containerd/{,conf.d/}*.toml,crio/crio.conf{,.d/*},containers/"
    "containers.conf{,.d/*.conf}}"
    "{,.accel-backup}";
// containerd notes each running container's runtime here.
constexpr const char* kRunningTasks =
    "/run/{containerd,k3s/containerd,k0s/containerd,docker/containerd/daemon}/io.containerd.runtime.v2.task/"
    "*/*/options.json";

constexpr const char* kRootlessDockersTasks =
    "docker/containerd/daemon/io.containerd.runtime.v2.task/*/*/options.json";

bool names_program(const std::string& text, const std::string& path) {
  return has(split(text, "\n"), [&](const std::string& line) {
    return !line.starts_with('#') && has(split(line, "\"'="), [&](const std::string& word) {
      return word == path || word == file_name(path);
    });
  });
}

std::vector<ContainerRecord> our_containers() {
  std::vector<ContainerRecord> records = RecordStore::roots().read_existing();
  std::erase_if(records,
                [](const ContainerRecord& record) { return record.runtime.empty() || !is_live(record); });
  return records;
}

std::string shell_word(const std::string& text) { return '"' + escaped(text, "\\\"$`") + '"'; }

}  // namespace

Strings runtime_paths() {
  Strings paths = matches_of(escaped(sibling_program(""), "\\*?[{") + "*-container-runtime*");
  std::erase_if(paths, [](const std::string& path) {
    return !configure::leads_to_our_runtime(path) && !is_stand_in(path);
  });
  return paths;
}

bool is_stand_in(const std::string& path) {
  return !link_target(path) && read_attribute(path).starts_with(kStandInHeading);
}

std::string caller_of(const std::string& path) {
  for (const std::string& file : matches_of(kRunningTasks)) {
    if (names_program(read_attribute(file), path)) return "a running container was started with it";
  }
  Strings files = matches_of(kEnginesFiles);
  const configure::DockerDaemon docker =
      configure::find_docker_daemon({}).value_or(configure::DockerDaemon{});
  files.push_back(docker.config_file);
  for (const std::string& file : files) {
    if (names_program(read_attribute(file), path)) return file + " names it";
  }
  if (names_program(join(docker.words, "\n"), path)) return "a flag of Docker's names it";
  for (const configure::LocalUser& user : configure::local_users()) {
    for (const std::string& file :
         matches_of(fmt::format("/run/user/{}/{}", user.id, kRootlessDockersTasks))) {
      if (names_program(user.read(file), path))
        return "a running container of " + user.name + " was started with it";
    }
    for (const std::string& file :
         user.find(".config/{docker/daemon.json,containers/containers.conf{,.d/*.conf}}")) {
      if (names_program(user.read(file), path)) return file + " names it";
    }
  }
  return {};
}

bool has_other_containers() {
  // A record cannot tell that its container has since started again under another runtime. containerd can.
  Strings tasks = matches_of(kRunningTasks);
  for (std::string& task : tasks) task = file_name(parent_path(task));
  return has(our_containers(), [&](const ContainerRecord& record) { return !contains(tasks, record.id); }) ||
         has(configure::podman_names_in_use(), configure::is_our_runtime);
}

std::string stand_in_script() {
  const SettingsFile file = load_settings({});
  Strings runtimes = file.sets_runtimes() ? file.settings.runtimes : load_engine_runtimes("docker");
  append(runtimes, Settings{}.runtimes);
  const std::string usual = find_low_level_runtime(runtimes);
  // runc cannot read crun's state, nor crun runc's.
  std::string exceptions;
  for (const ContainerRecord& record : our_containers()) {
    if (record.runtime != usual)
      exceptions += fmt::format("  [ \"$word\" != {} ] || exec {} \"$@\"\n", shell_word(record.id),
                                shell_word(record.runtime));
  }
  return fmt::format("{}{}exec {} \"$@\"\n", kStandInHeading,
                     exceptions.empty() ? "" : "for word; do\n" + exceptions + "done\n", shell_word(usual));
}

void leave_after_removal(const std::string& path, const std::string& program) {
  const std::string waiting = fmt::format("{}/.{}.accel-stays", parent_path(path), file_name(path));
  save_file(waiting, program, sibling_program("accel-ctk"));
}

}  // namespace accel::ctk
