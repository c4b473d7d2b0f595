#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/steps.hpp"
#include "sys/tree.hpp"

// The files that give a login Steps::login_variables. `ssh HOST COMMAND` reads no profile, but sshd's PAM
// stack reads pam_env.conf. PAM reads /etc/environment too, but entry points append to that file, and could
// not if we covered it.
namespace accel {

inline constexpr const char* kPamEnvironmentPath = "/etc/security/pam_env.conf";

// The image's own file. Empty if it has none that we can extend.
std::optional<std::string> read_pam_environment(const Tree& rootfs);

std::vector<GeneratedFile> login_files(const Steps& steps, const std::optional<std::string>& pam_environment);

}  // namespace accel
