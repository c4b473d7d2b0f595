#include "ctk/cdi.hpp"

#include <filesystem>

#include "app/plan_for.hpp"
#include "app/report.hpp"
#include "app/spec_hooks.hpp"
#include "app/vendors.hpp"
#include "base/problem.hpp"
#include "ctk/terminal.hpp"
#include "deliver/cdi_writer.hpp"
#include "host/settings_file.hpp"
#include "sys/error.hpp"
#include "sys/file.hpp"
#include "sys/process.hpp"
#include "sys/replace.hpp"

namespace accel::ctk {
namespace {

// In JSON and YAML alike, the kind is the word after "kind".
bool is_of_kind(const std::string& text, std::string_view kind) {
  const Strings words = split(text, " \t\r\n\"':,{}");
  const std::array<std::string_view, 2> wanted{"kind", kind};
  return std::search(words.begin(), words.end(), wanted.begin(), wanted.end()) != words.end();
}

void make_directory(const std::string& path) {
  ::umask(022);  // Rootless engines read it too.
  std::error_code failure;
  std::filesystem::create_directories(path, failure);
  if (failure) throw SystemError("create " + path, failure.value());
}

bool remove_if_present(const std::string& path) {
  return exists(path) && check(::unlink(path.c_str()), "remove", path) == 0;
}

}  // namespace

std::string cdi_file_name(const Vendor& vendor) { return fmt::format("accel-{}.json", vendor.name); }

Strings rival_cdi_files(const Vendor& vendor, std::string_view directory) {
  Strings paths;
  for (const std::string& name : list_directory(std::string(directory))) {
    const std::string path = fmt::format("{}/{}", directory, name);
    const bool is_read = name.ends_with(".json") || name.ends_with(".yaml");
    if (is_read && name != cdi_file_name(vendor) && is_of_kind(read_attribute(path), vendor.cdi_kind))
      paths.push_back(path);
  }
  return paths;
}

std::optional<std::string> current_cdi_text(const Vendor& vendor, const SettingsFile& file,
                                            Problems& warnings) {
  const Plan plan = plan_for(kCdiFileRoute, {}, file, {vendor});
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

void generate_cdi(const std::string& directory, bool defers) {
  const SettingsFile file = load_settings(vendors());
  file.require_valid();
  Strings failures;
  bool found_any = false;
  for (const Vendor& vendor : vendors()) {
    const std::string path = directory + "/" + cdi_file_name(vendor);
    std::optional<std::string> text;
    try {
      Problems warnings;
      text = current_cdi_text(vendor, file, warnings);
      report_warnings("accel-ctk", warnings);
    } catch (const Error& refusal) {
      failures.emplace_back(refusal.what());  // One vendor's broken driver must not leave the others stale.
    }
    found_any = found_any || text;
    Strings rivals = rival_cdi_files(vendor, directory);
    for (const std::string_view other : kCdiDirectories) {
      if (defers) append(rivals, rival_cdi_files(vendor, other));
    }
    if (text && !rivals.empty()) {
      print(printable(fmt::format("Skipped {}, which {} defines", vendor.cdi_kind, rivals.front())) + "\n");
    }
    if (text && rivals.empty()) {
      make_directory(directory);
      // A path unit runs us whenever this directory changes, so a file that is right must not be touched.
      if (read_if_present(path) != text) save_file(path, *text, path);
      print(fmt::format("Wrote {} ({})\n", printable(path), vendor.cdi_kind));
    } else if (remove_if_present(path)) {
      print(fmt::format("Removed {}\n", printable(path)));
    }
  }
  if (!failures.empty()) throw Error("{}", join(failures, "; "));
  if (!found_any) print("No accelerators found.\n");
}

}  // namespace accel::ctk
