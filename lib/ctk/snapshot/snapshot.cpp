#include "ctk/snapshot/snapshot.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/utsname.h>

#include "admin/terminal.hpp"
#include "app/vendors.hpp"
#include "ctk/snapshot/anonymizer.hpp"
#include "host/settings/file.hpp"
#include "sys/file.hpp"
#include "sys/replace.hpp"

namespace accel::ctk {
namespace {

// Comments may name people and machines. Their lines stay, since messages give line numbers.
std::string without_comments(const std::string& toml) {
  std::string result;
  char quote = 0;
  bool in_comment = false;
  for (const char c : toml) {
    if (c == '\n') {
      quote = 0;
      in_comment = false;
    } else if (quote == 0 && c == '#') {
      in_comment = true;
    } else if (c == quote) {
      quote = 0;
    } else if (quote == 0 && (c == '"' || c == '\'')) {
      quote = c;
    }
    if (!in_comment) result += c;
  }
  return result;
}

void record_configuration(Recorder& recorder) {
  for (const std::string& path :
       matches_of(fmt::format("{{{},{}/*.toml}}", kSettingsPath, kDropInDirectory))) {
    if (exists(path)) recorder.add_text(path, without_comments(read_attribute(path)) + "\n");
  }
}

// The key that gives an entry's kind comes first, for the reader.
std::string line_of(Json entry, Anonymizer& anonymize) {
  Strings members;
  for (auto& [key, value] : entry.items()) {
    if (value.is_string()) value = anonymize(value.get<std::string>());
    const bool is_kind =
        contains(Strings{"file", "directory", "link", "node", "socket", "library", "tool", "port"}, key);
    members.insert(is_kind ? members.begin() : members.end(), fmt::format("\"{}\": {}", key, to_text(value)));
  }
  return "  {" + join(members, ", ") + "}";
}

std::string serialize(const Recorder& recorder) {
  utsname system{};
  ::uname(&system);
  const std::string release = system.release;
  // What follows the number is chosen by whoever built the kernel.
  const std::string description =
      fmt::format("A snapshot by accel-ctk {} on Linux {} ({}), with ids replaced.", ACCEL_VERSION,
                  split(release, "-+").at(0), system.machine);
  Anonymizer anonymize;
  Strings lines;
  for (const Json& entry : recorder.entries()) lines.push_back(line_of(entry, anonymize));
  return fmt::format("{{\"format\": 1, \"description\": {}, \"entries\": [\n{}\n]}}\n", to_text(description),
                     join(lines, ",\n"));
}

}  // namespace

void snapshot(const std::string& output_file) {
  // Broken settings are no reason to refuse: they may be what the report is about.
  const Settings settings = load_settings(vendors()).settings;
  Recorder recorder;
  record_configuration(recorder);
  record_kernel_files(settings, recorder);
  for (const Vendor& vendor : vendors()) record_user_space(vendor, settings, recorder);
  record_linker_directories(recorder);

  const std::string text = serialize(recorder);
  if (output_file.empty() || output_file == "-") return print(text);
  // Renaming over /dev/stdout or a pipe would destroy it.
  if (const auto old = status(output_file); old && !S_ISREG(old->st_mode)) {
    return write_all(open_file(output_file, O_WRONLY).get(), text, output_file);
  }
  replace_file(output_file, text);
}

}  // namespace accel::ctk
