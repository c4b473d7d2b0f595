#include "inject/login_files.hpp"

#include "base/problem.hpp"

namespace accel {

std::optional<std::string> read_pam_environment(const Tree& rootfs) try {
  return rootfs.read(kPamEnvironmentPath);
} catch (const Error&) {
  return std::nullopt;  // PAM cannot read it either, and most containers never have a login.
}

std::vector<GeneratedFile> login_files(const Steps& steps,
                                       const std::optional<std::string>& pam_environment) {
  if (steps.login_variables.empty()) return {};
  GeneratedFile profile{"/etc/profile.d/accel.sh"};
  GeneratedFile pam{kPamEnvironmentPath};
  // A value that the login has already, or that the image sets further down, wins.
  for (const auto& [name, value] : steps.login_variables) {
    profile.content += fmt::format("export {0}=\"${{{0}-{1}}}\"\n", name, value);
    pam.content += fmt::format("{0} DEFAULT={1} OVERRIDE=${{{0}}}\n", name, value);
  }
  if (!pam_environment) return {profile};
  pam.content += *pam_environment;
  return {profile, pam};
}

}  // namespace accel
