#pragma once

#include <string>
#include <string_view>

// How Apptainer or Singularity is installed and set up on this host.
namespace accel::configure {

// Empty unless the line of apptainer.conf sets `directive`.
std::string directive_in(std::string_view line, std::string_view directive);
// The same for the whole file. Of several lines, Apptainer takes the first.
std::string directive_of(const std::string& text, std::string_view directive,
                         const std::string& otherwise = {});

// The setuid program through which users' containers start under this apptainer.conf or singularity.conf.
// Empty if they start in a user namespace.
std::string setuid_starter(const std::string& config_file);

std::string usual_apptainer_file();

}  // namespace accel::configure
