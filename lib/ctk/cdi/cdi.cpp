#include "ctk/cdi/cdi.hpp"

#include "admin/cdi.hpp"
#include "admin/terminal.hpp"
#include "app/report.hpp"
#include "app/vendors.hpp"
#include "oci/json.hpp"
#include "sys/error.hpp"
#include "sys/file.hpp"

namespace accel::ctk {
namespace {

// Containers cannot start with such a file, and the tool that wrote it may be gone. Our file wins over one in
// the other directory. One beside ours would cancel it, and a reboot would delete it anyway.
void pass_over_broken(Strings& rivals) {
  std::erase_if(rivals, [](const std::string& rival) {
    const std::string flaw = is_our_named_file(rival) ? "" : flaw_of_cdi_file(rival);
    if (flaw.empty()) return false;
    const bool is_beside_ours = parent_path(rival) == kCdiDirectory;
    if (is_beside_ours) check(::rename(rival.c_str(), (rival + ".broken").c_str()), "rename", rival);
    print(
        printable(fmt::format("{} {}, because {}",
                              is_beside_ours ? "Added .broken to the name of" : "Passed over", rival, flaw)) +
        "\n");
    return true;
  });
}

void refresh_or_skip(const Strings& rivals, const Vendor& vendor, const std::string& json) {
  for (const std::string& rival : rivals) {
    if (is_our_named_file(rival)) {
      save_named_file(rival, in_format_of(rival, json));
      print(fmt::format("Wrote {} ({})\n", printable(rival), vendor.cdi_kind));
    } else {
      print(printable(fmt::format("Skipped {}, which {} defines", vendor.cdi_kind, rival)) + "\n");
    }
  }
}

}  // namespace

void generate_cdi(const std::string& directory, bool defers) {
  const Fd lock = lock_cdi_files();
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
      if (defers && other != directory) append(rivals, rival_cdi_files(vendor, other));
    }
    if (text && directory == kCdiDirectory) pass_over_broken(rivals);
    if (text) refresh_or_skip(rivals, vendor, *text);
    if (text && rivals.empty()) {
      make_cdi_directory(directory);
      save_if_changed(path, *text);
      print(fmt::format("Wrote {} ({})\n", printable(path), vendor.cdi_kind));
    } else if (remove_if_present(path)) {
      print(fmt::format("Removed {}\n", printable(path)));
    }
  }
  if (!failures.empty()) throw Error("{}", join(failures, "; "));
  if (!found_any) print("No accelerators found.\n");
}

void list_cdi(const Strings& directories, bool as_json) {
  Problems warnings;
  Json list = Json::array();
  std::string text;
  for (const auto& [name, path] : cdi_devices(directories, warnings)) {
    list.push_back({{"name", name}, {"file", path}});
    text += printable(name) + "\n";
  }
  if (as_json) return print(to_text({{"devices", list}, {"warnings", texts_of(warnings)}}, 2));
  if (list.empty())
    warnings.push_back(
        Problem::warning("no CDI file defines a device").with_remedy("run `accel-ctk cdi generate` as root"));
  report_warnings("accel-ctk", warnings);
  print(text);
}

}  // namespace accel::ctk
