#pragma once

#include "configure/edit/toml_text.hpp"
#include "configure/engines/engine.hpp"

// What containerd, CRI-O and Podman share: TOML files, read in order, with a table named `runtimes`.
namespace accel::configure {

// Sorts after the vendors' 99-nvidia and the like, so it wins.
inline constexpr const char* kDropInName = "zz-accel";

struct Layer {
  std::string path;
  Key table;               // holds `runtimes` and the default's name
  bool generated = false;  // by a program that would undo an edit
  std::string skeleton;
  std::string backup;  // empty for the usual place
};

struct TomlEngine {
  std::vector<Layer> layers;
  std::string default_key;
  Key program_key;  // within one runtime's entry; empty for Podman, whose entry is a list of paths

  // The keys of these are relative to the layers' tables.
  [[nodiscard]] Values in_force() const;
  [[nodiscard]] Values without_us() const;
  using Programs = std::map<std::string, std::string>;  // By the runtime's name. Empty for the built-in one.
  [[nodiscard]] Programs programs_in(const Values& values) const;
  // An entry for each name: `common`, then what the name had, then `fixed` and our program. Also the default,
  // if that is ours.
  Values registration(Strings names, const Values& common, const Values& fixed, const std::string& ours,
                      const Options& options, Proposal& proposal) const;

  // Puts a registration in `target`, and takes an earlier one out of any other layer.
  [[nodiscard]] std::vector<Change> registered_in(const Layer& target, Values registration) const;
  [[nodiscard]] std::vector<Change> unregistered() const;

  // An engine cannot start a container whose runtime's name is gone. These are the entries that must stay for
  // `options.names_in_use`, with `low_level_runtime` as their program. A vendor's runtime that returns needs
  // none.
  Values kept_entries(const Options& options, const std::string& low_level_runtime, Proposal& proposal) const;
  // Takes the registration back, and leaves `kept` in `target`.
  [[nodiscard]] std::vector<Change> unregistered(const Layer& target, const Values& kept) const;

 private:
  [[nodiscard]] std::string with_entries(std::string text, const Key& table, Values entries) const;
};

// The layer without our edit.
std::string original_of(const Layer& layer);
// The change that takes our edit out. A file without one stays as it is.
Change restoration(const Layer& layer);
// The change that gives the layer `text`, which is its original with our edit.
Change edit_of(const Layer& layer, const std::string& text);
// Those of the files matching a shell pattern, in order.
Strings files_matching(const std::string& pattern);

}  // namespace accel::configure
