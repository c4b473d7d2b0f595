#include <sys/file.h>

#include <filesystem>

#include "admin/cdi.hpp"
#include "admin/terminal.hpp"
#include "app/plan_for.hpp"
#include "app/spec_hooks.hpp"
#include "app/vendors.hpp"
#include "base/problem.hpp"
#include "deliver/cdi_writer.hpp"
#include "host/settings/file.hpp"
#include "sys/error.hpp"
#include "sys/file.hpp"
#include "sys/process.hpp"
#include "sys/replace.hpp"

namespace accel::ctk {
namespace {

// Engines skip a file that they cannot read.
bool is_of_kind(const std::string& path, std::string_view kind) try {
  return parse_cdi_names(read_file(path), path).kind == kind;
} catch (const Error&) {
  return false;
}

// A file that we wrote under a name of the user's choice has this copy beside it. While the two are equal,
// nobody has edited the file, and we keep it current.
std::string hidden_copy_of(const std::string& path) {
  return fmt::format("{}/.{}.accel", parent_path(path), file_name(path));
}

// The copy of a text that is about to be written, so that the file stays ours wherever we are killed.
std::string next_copy_of(const std::string& path) { return hidden_copy_of(path) + "-next"; }

void adopt_next_copy(const std::string& path) {
  const auto next = read_if_present(next_copy_of(path));
  if (next && next == read_if_present(path))
    check(::rename(next_copy_of(path).c_str(), hidden_copy_of(path).c_str()), "replace",
          hidden_copy_of(path));
}

bool is_engines_directory(const std::string& directory) {
  return has(kCdiDirectories, [&](std::string_view known) {
    return exists(directory) && real_path(std::string(known)) == real_path(directory);
  });
}

// Two files of one kind cancel each other.
void make_way_for(const std::string& path, const Vendor& vendor) {
  const std::string directory = parent_path(path);
  Strings rivals = rival_cdi_files(vendor, directory);
  std::erase(rivals, path);
  if (!is_engines_directory(directory)) rivals.clear();
  for (const std::string& rival : rivals) {
    if (!is_our_named_file(rival))
      throw Error("{} defines {} too, and the two files would cancel each other", rival, vendor.cdi_kind)
          .with_remedy("delete it, or write to that file");
  }
  for (const std::string& rival : rivals) remove_cdi_file(rival);
  Strings directories{directory};
  if (is_engines_directory(directory)) directories.assign(kCdiDirectories.begin(), kCdiDirectories.end());
  for (const std::string& other : directories) {
    if (file_name(path) != cdi_file_name(vendor)) remove_if_present(other + "/" + cdi_file_name(vendor));
  }
}

}  // namespace

// A path unit runs us whenever the engines' directories change, so a file that is right must not be touched.
void save_if_changed(const std::string& path, const std::string& text) {
  if (read_if_present(path) != text) save_file(path, text, path);
}

void save_named_file(const std::string& path, const std::string& text) {
  if (!is_engines_directory(parent_path(path))) return save_if_changed(path, text);
  adopt_next_copy(path);
  if (read_if_present(path) == text && is_our_named_file(path)) return;
  save_file(next_copy_of(path), text, path);
  save_if_changed(path, text);
  adopt_next_copy(path);
}

void remove_cdi_file(const std::string& path) {
  for (const std::string& each : {path, hidden_copy_of(path), next_copy_of(path)}) remove_if_present(each);
}

// Not the lock of the settings: systemd makes an engine's reload wait for our unit, and that is held
// meanwhile. Only root writes the engines' directories, and only root can open this.
Fd lock_cdi_files() {
  Fd lock(::open("/run/accel-cdi.lock", O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600));
  if (lock) check(::flock(lock.get(), LOCK_EX), "wait for another run of accel-ctk");
  return lock;
}

void make_cdi_directory(const std::string& path) {
  ::umask(022);  // Rootless engines read it too.
  make_directories(path);
}

std::string cdi_file_name(const Vendor& vendor) { return fmt::format("accel-{}.json", vendor.name); }

Strings rival_cdi_files(const Vendor& vendor, std::string_view directory) {
  Strings paths = cdi_files_in(directory);
  std::erase_if(paths, [&](const std::string& path) {
    return file_name(path) == cdi_file_name(vendor) || !is_of_kind(path, vendor.cdi_kind);
  });
  return paths;
}

bool is_our_named_file(const std::string& path) {
  const std::string text = read_file(path);
  return read_if_present(hidden_copy_of(path)) == text || read_if_present(next_copy_of(path)) == text;
}

std::string in_format_of(const std::string& path, const std::string& json) {
  return path.ends_with(".json") ? json : yaml_from_json(json);
}

std::optional<std::string> current_cdi_text(const Vendor& vendor, const SettingsFile& file,
                                            Problems& warnings) {
  const Plan plan = plan_for_host(vendor, file).plan;
  if (plan.devices.empty() && !plan.problems.empty()) throw Error(plan.problems.front());
  if (plan.devices.empty()) return std::nullopt;
  append(warnings, plan.problems);
  if (has(plan.devices, [](const Device& device) { return !device.has_index; })) {
    warnings.push_back(
        Problem::warning("the CDI file lacks the names of MIG slices, because the driver did not report them")
            .with_remedy("run this again when the driver works"));
  }
  return cdi_text(vendor, plan, sibling_program(kHookProgram), fmt::format("{}{}", kCdiFlag, vendor.name));
}

std::string generate_cdi_file(const VendorInfo& info, const std::string& output, bool as_json,
                              Problems& warnings) {
  const Fd lock = lock_cdi_files();
  const SettingsFile file = load_settings(vendors());
  file.require_valid();
  const Vendor& vendor = vendor_named(info.name);
  const auto json = current_cdi_text(vendor, file, warnings);
  if (!json)
    throw Error("this host has no {} device", vendor.title)
        .with_remedy("`accel-ctk doctor` checks the driver");
  if (output.empty()) {
    // A redirection into an engines' directory, as NVIDIA's guides show it, makes a second file of this kind.
    const std::string redirected = link_target("/proc/self/fd/1").value_or("");
    if (is_engines_directory(parent_path(redirected)) &&
        contains(cdi_files_in(parent_path(redirected)), redirected))
      make_way_for(redirected, vendor);
    print(as_json ? *json : yaml_from_json(*json));
    return {};
  }
  // Engines read no other names.
  const std::string suffix = as_json ? ".json" : ".yaml";
  std::string path = std::filesystem::absolute(output).lexically_normal();
  if (!path.ends_with(".json") && !path.ends_with(".yaml")) path += suffix;
  make_cdi_directory(parent_path(path));
  make_way_for(path, vendor);
  save_named_file(path, in_format_of(path, *json));
  return path;
}

void refresh_cdi_files(Problems& warnings) {
  const Fd lock = lock_cdi_files();
  const SettingsFile file = load_settings(vendors());
  for (const Vendor& vendor : file.errors.empty() ? vendors() : Vendors{}) {
    for (const std::string_view directory : kCdiDirectories) try {
        Strings paths = rival_cdi_files(vendor, directory);
        std::erase_if(paths, std::not_fn(is_our_named_file));
        const std::string usual = fmt::format("{}/{}", directory, cdi_file_name(vendor));
        if (paths.empty() && !exists(usual)) continue;
        const auto json = current_cdi_text(vendor, file, warnings);
        for (const std::string& path : json ? paths : Strings{})
          save_named_file(path, in_format_of(path, *json));
        if (json && exists(usual)) save_if_changed(usual, *json);
        if (!json) remove_if_present(usual);
      } catch (const Error& error) {
        warnings.push_back(error.as_warning().with_suffix(", so the CDI file is stale"));
      }
  }
}

}  // namespace accel::ctk
