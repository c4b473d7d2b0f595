#pragma once

#include "configure/engines/toml_engine.hpp"

// CRI-O and Podman merge FILE.d/ over FILE key by key, so each gets a drop-in and no file of theirs is
// edited.
namespace accel::configure {

std::vector<Layer> layers_of(const std::string& main, std::string_view suffix, const Key& table);

void note_vendors_hooks(Proposal& proposal);

// `extra` holds keys besides the runtimes' entries.
Proposal with_drop_in(const TomlEngine& engine, const std::string& main, const Values& common,
                      const std::string& program, Values extra, const Options& options);

}  // namespace accel::configure
