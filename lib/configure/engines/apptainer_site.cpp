#include "configure/engines/apptainer_site.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "sys/file.hpp"

namespace accel::configure {

std::string directive_in(std::string_view line, std::string_view directive) {
  const std::size_t equals = line.find('=');
  if (equals == std::string_view::npos || trim(line.substr(0, equals)) != directive) return {};
  return std::string(trim(line.substr(equals + 1)));
}

std::string directive_of(const std::string& text, std::string_view directive, const std::string& otherwise) {
  for (const std::string& line : split(without_byte_order_mark(text), "\n")) {
    if (std::string value = directive_in(line, directive); !value.empty()) return value;
  }
  return otherwise;
}

std::string setuid_starter(const std::string& config_file) {
  if (directive_of(read_attribute(config_file), "allow setuid") == "no") return {};
  // The file is PREFIX/etc/NAME/NAME.conf, and in /etc for the usual prefixes.
  const std::string directory = parent_path(config_file);
  const std::string etc = parent_path(directory);
  const std::string prefix = etc == "/etc" ? "/usr{,/local}" : escaped(parent_path(etc), "\\{}[]*?");
  const std::string name = file_name(config_file).starts_with("singularity") ? "singularity" : "apptainer";
  for (const std::string& path :
       matches_of(fmt::format("{}/lib{{exec,64,,/*}}/{}/bin/starter-suid", prefix, name))) {
    if (const auto file = status(path); file && (file->st_mode & S_ISUID) != 0) return path;
  }
  return {};
}

std::string usual_apptainer_file() {
  const char* from_source = "/usr/local/etc/apptainer/apptainer.conf";
  return exists(from_source) ? from_source : "/etc/apptainer/apptainer.conf";
}

}  // namespace accel::configure
