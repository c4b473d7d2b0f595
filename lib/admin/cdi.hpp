#pragma once

#include <array>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "base/problem.hpp"
#include "base/text.hpp"
#include "host/settings/file.hpp"
#include "host/vendor.hpp"
#include "sys/fd.hpp"

namespace accel::ctk {

// Emptied by a reboot, which may renumber devices.
inline constexpr std::string_view kCdiDirectory = "/var/run/cdi";

// Where engines look. Of two files that define a device, the one in the later directory wins; two in the same
// directory cancel each other.
inline constexpr std::array<std::string_view, 2> kCdiDirectories{"/etc/cdi", kCdiDirectory};

std::string cdi_file_name(const Vendor& vendor);

// Other tools' files in `directory` that define the vendor's kind.
Strings rival_cdi_files(const Vendor& vendor, std::string_view directory);

// Whether `generate_cdi_file` wrote it, and nobody has edited it since.
bool is_our_named_file(const std::string& path);
// Why containers fail with this file, as in "/dev/x does not exist". Empty if nothing that it names is amiss.
std::string flaw_of_cdi_file(const std::string& path);
// Deletes the file, and what marks it as ours.
void remove_cdi_file(const std::string& path);
// Every writer of CDI files holds this, because each looks at the others' files first.
[[nodiscard]] Fd lock_cdi_files();
// JSON or YAML, by the file's name.
std::string in_format_of(const std::string& path, const std::string& json);

// What the vendor's file should hold now. Empty if there should be none.
std::optional<std::string> current_cdi_text(const Vendor& vendor, const SettingsFile& file,
                                            Problems& warnings);

void make_cdi_directory(const std::string& path);
void save_if_changed(const std::string& path, const std::string& text);
// The same for a file under a name of the user's choice.
void save_named_file(const std::string& path, const std::string& text);

// One vendor's file under another name, in place of our usual one. Without an `output` it is printed. Returns
// the path.
std::string generate_cdi_file(const VendorInfo& info, const std::string& output, bool as_json,
                              Problems& warnings);

// Rewrites the files of ours that exist, after a change of the settings.
void refresh_cdi_files(Problems& warnings);

// Those that engines read, in name order.
Strings cdi_files_in(std::string_view directory);

// Every KIND=NAME that an engine would accept, with the file that defines it. With no `directories`, the
// engines' own.
std::map<std::string, std::string> cdi_devices(Strings directories, Problems& warnings);

struct CdiNames {
  std::string kind;
  Strings devices;
  std::set<std::string> host_paths;            // The hooks, mounts and device files that must exist.
  std::map<std::string, std::string> numbers;  // MAJOR:MINOR, of the device files that have one.
};

// Reads YAML, and so JSON too, as engines do. `name` is for messages.
CdiNames parse_cdi_names(const std::string& text, const std::string& name);

// In block style, because scripts edit CDI files by lines.
std::string yaml_from_json(const std::string& json);

}  // namespace accel::ctk
