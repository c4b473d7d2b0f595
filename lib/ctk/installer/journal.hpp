#pragma once

#include <optional>
#include <string>

// What an unfinished install or removal has done. It is kept in /run, so it outlives a pod that is killed,
// but not a reboot, which restarts the engine anyway.
namespace accel::ctk::installer {

namespace journal {

// Notes are named texts. Each is written whole or not at all.
void note(const std::string& name, const std::string& text = {});
std::optional<std::string> find(const std::string& name);
void drop(const std::string& name);

// Keeps a file as it is now, or notes that it is absent, unless an earlier attempt has done so.
void remember(const std::string& path);
// Puts every remembered file back. Those that are new in the folder `spared` stay.
void restore(const std::string& spared = {});

bool is_open();
void close();

}  // namespace journal

}  // namespace accel::ctk::installer
