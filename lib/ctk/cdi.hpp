#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "host/settings_file.hpp"
#include "host/vendor.hpp"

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
// JSON or YAML, by the file's name.
std::string in_format_of(const std::string& path, const std::string& json);

// What the vendor's file should hold now. Empty if there should be none.
std::optional<std::string> current_cdi_text(const Vendor& vendor, const SettingsFile& file,
                                            Problems& warnings);

// Writes no kind that another file in `directory` defines. With `defers`, the engines' other directory counts
// too.
void generate_cdi(const std::string& directory, bool defers);

// One vendor's file under another name, in place of our usual one. Without an `output` it is printed. Returns
// the path.
std::string generate_cdi_file(const VendorInfo& info, const std::string& output, bool as_json,
                              Problems& warnings);

}  // namespace accel::ctk
