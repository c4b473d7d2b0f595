#pragma once

#include <string_view>

// The targets for files that people type.
namespace accel::fuzz {

// Our settings, a value as `config set` takes it, and a CDI file.
void settings(std::string_view input);
// The editors of engines' TOML and JSON, and the readers of apptainer.conf, Docker's flags and dpkg's list.
void engine_config(std::string_view input);

}  // namespace accel::fuzz
