#include "ctk/installer/node_files.hpp"

#include <unistd.h>

#include "admin/settings.hpp"
#include "app/vendors.hpp"
#include "configure/edit/lines.hpp"
#include "configure/engines/engine.hpp"
#include "ctk/installer/journal.hpp"
#include "host/settings/file.hpp"
#include "records/store.hpp"
#include "sys/error.hpp"
#include "sys/file.hpp"
#include "sys/process.hpp"
#include "sys/replace.hpp"

namespace accel::ctk::installer {
namespace {

// The runtime comes last, so that its hook is never older than it is.
constexpr std::array kPrograms{"accel-ctk", "accel-container-hook", configure::kRuntimeProgram};
constexpr const char* kDefaultNote = "# The installer has made us the default runtime.\n";
constexpr const char* kBootUnit = "/etc/systemd/system/accel-container-toolkit-removal.service";
constexpr const char* kBootLink =
    "/etc/systemd/system/sysinit.target.wants/accel-container-toolkit-removal.service";
// A removal by release 0.2.0 left this file, which would delete the programs at the next boot.
constexpr const char* kOldBootFile = "/etc/tmpfiles.d/accel-container-toolkit-removal.conf";

std::string policy_file() { return fmt::format("{}/20-installer.toml", kDropInDirectory); }
std::string settings_file() { return fmt::format("{}/30-installer-settings.toml", kDropInDirectory); }

// Such a file overrides no value that the administrator wrote on the node.
std::string as_defaults(const std::string& lines) {
  return fmt::format("# Written by the cluster installer.\n{} = true\n{}", kOnlyDefaultsKey, lines);
}

std::string settings_text(const Options& options) {
  return as_defaults(std::string(without_byte_order_mark(options.settings)) + "\n");
}

std::string in_image(const Options& options, const char* name) {
  return fmt::format("{}/installer/{}", options.pod_root, name);
}
std::string on_node(const Options& options, const char* name) {
  return fmt::format("{}/{}", options.directory, name);
}

bool holds(const std::string& path, const std::string& content) {
  return exists(path) && read_whole(path) == content;
}

void put(const std::string& path, const std::string& content) {
  if (holds(path, content)) return;
  journal::remember(path);
  make_directories(parent_path(path));
  save_file(path, content, path);
}

void take_away(const std::string& path) {
  if (!exists(path)) return;
  journal::remember(path);
  remove_if_present(path);
}

void put_link(const std::string& path, const std::string& target) {
  make_directories(parent_path(path));
  replace_symlink_in(open_file(parent_path(path), O_PATH | O_DIRECTORY), file_name(path), target);
}

// The vendors' runtime names.
Strings runtime_links(const Options& options) {
  const std::string runtime = on_node(options, configure::kRuntimeProgram);
  Strings links;
  for (const char* name : configure::kRuntimeNames)
    links.push_back(configure::program_for_name(name, runtime));
  std::erase(links, runtime);
  return links;
}

std::string unit_word(const std::string& text) {
  return '"' + printable(configure::replace_all(escaped(text, "\\\""), "%", "%%")) + '"';
}

}  // namespace

std::string read_whole(const std::string& path) {
  return read_all(open_file(path, O_RDONLY).get(), path, SIZE_MAX / 2);
}

void remove_file_or_empty_folder(const std::string& path) {
  if (link_target(path) || !find_directory(path)) {
    remove_if_present(path);
    return;
  }
  remove_if_present(path + "/.accel-new");  // A writer that was killed leaves it.
  ::rmdir(path.c_str());
}

void check_settings(const Options& options) {
  if (!contains(Strings{"allocations", "auto", "warn"}, options.policy))
    throw Error("POLICY is \"{}\", but must be allocations, auto or warn", excerpt(options.policy));
  const SettingsFile file = parse_settings(settings_text(options), "SETTINGS", vendors());
  Problems problems = file.errors;
  append(problems, file.unknown_keys);
  for (const auto& unworkable : unworkable_settings(file, /*is_for_this_host=*/false))
    problems.push_back(unworkable.second);
  if (problems.empty()) return;
  throw Error("the settings are not valid, so this node keeps those that it has: {}",
              join(texts_of(problems), ". "));
}

void install_settings(const Options& options) {
  put(policy_file(), as_defaults(fmt::format("kubernetes.policy = \"{}\"\n{}", options.policy,
                                             options.set_as_default ? kDefaultNote : "")));
  if (options.settings.empty()) {
    take_away(settings_file());
  } else {
    put(settings_file(), settings_text(options));
  }
  SettingsFile file = load_settings(vendors());
  file.require_valid();
  for (const SettingKey& key : setting_keys(file.settings, vendors())) {
    if (file.origins.contains(key.name))
      say("In force: {} = {}  # {}", key.name, setting_literal(key), file.origins.at(key.name).place);
  }
}

bool was_set_as_default() {
  return read_if_present(policy_file()).value_or("").find(kDefaultNote) != std::string::npos;
}

bool programs_differ(const Options& options) {
  return has(kPrograms, [&](const char* name) {
    return !holds(on_node(options, name), read_whole(in_image(options, name)));
  });
}

void install_programs(const Options& options) {
  for (const char* name : kPrograms) {
    const std::string path = on_node(options, name);
    put(path, read_whole(in_image(options, name)));  // It keeps the mode of the file that it replaces.
    check(::chmod(path.c_str(), 0755), "set the mode of", path);
  }
  for (const std::string& link : runtime_links(options)) {
    if (!link_target(link)) journal::remember(link);
    put_link(link, configure::kRuntimeProgram);
  }
  if (!output_of({on_node(options, "accel-ctk"), "--version"}, own_environment(), std::chrono::minutes(2)))
    throw Error("this node runs no programs in {}", options.directory).with_remedy("choose another folder");
}

void cancel_removal_at_boot() {
  for (const char* path : {kBootLink, kBootUnit, kOldBootFile}) remove_if_present(path);
}

bool has_our_files(const Options& options) {
  return exists(policy_file()) || exists(on_node(options, "accel-ctk"));
}

void remove_our_files(const Options& options) {
  // They belong to the package, if the node has that too.
  if (find_program(configure::kRuntimeProgram, own_path()).empty()) {
    for (const Vendor& vendor : vendors()) {
      const auto marker = find_scheduled_marker(vendor.name);
      if (marker && remove_if_present(*marker)) ::rmdir(parent_path(*marker).c_str());
    }
  }
  cancel_removal_at_boot();
  Strings paths{policy_file(), settings_file(), std::string(kDropInDirectory), parent_path(kDropInDirectory)};
  append(paths, runtime_links(options));
  for (const char* name : kPrograms) paths.push_back(on_node(options, name));
  for (const std::string& path : paths) {
    // A link in place of a folder is the administrator's.
    if (!link_target(path) || !find_directory(path)) remove_file_or_empty_folder(path);
  }
  // A folder without our name is one that the administrator has named, such as /usr/local/bin.
  for (std::string folder = options.directory; folder.find("/accel-container-toolkit") != std::string::npos;
       folder = parent_path(folder)) {
    if (!link_target(folder)) remove_file_or_empty_folder(folder);
  }
}

void remove_at_next_boot(const Options& options) {
  Strings arguments{"node",          "remove",         "--at-boot", "--distribution", options.distribution,
                    "--install-dir", options.directory};
  if (!options.engine_config.empty()) append(arguments, {"--engine-config", options.engine_config});
  // systemd expands variables in arguments, but not in the program's path.
  for (std::string& argument : arguments) argument = configure::replace_all(unit_word(argument), "$", "$$");
  put(kBootUnit,
      fmt::format(
          "# Written by the cluster installer, because pods still used the toolkit when it was removed.\n"
          "[Unit]\nDescription=Finish removing the Accel Container Toolkit\nDefaultDependencies=no\n"
          "After=local-fs.target\nBefore=sysinit.target\n\n[Service]\nType=oneshot\nExecStart={} {}\n",
          unit_word(on_node(options, "accel-ctk")), join(arguments, " ")));
  put_link(kBootLink, kBootUnit);
}

}  // namespace accel::ctk::installer
