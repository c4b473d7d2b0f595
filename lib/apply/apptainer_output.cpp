#include "apply/apptainer_output.hpp"

#include "model/refusal.hpp"
#include "sys/file.hpp"

namespace accel {
namespace {

// `singularity` may be either program. Apptainer reads both spellings, and complains only if they differ.
class BothSpellings {
 public:
  explicit BothSpellings(const Environment& caller) : caller_(caller) {}

  [[nodiscard]] std::optional<std::string> users(const std::string& suffix) const {
    const auto value = caller_.find("APPTAINER" + suffix);
    return value ? value : caller_.find("SINGULARITY" + suffix);
  }

  void set(const std::string& suffix, const std::string& value) {
    result_.add("APPTAINER" + suffix, value);
    result_.add("SINGULARITY" + suffix, value);
  }

  void extend(const std::string& suffix, Strings items) {
    if (items.empty()) return;
    if (const auto own = users(suffix); own && !own->empty()) items.push_back(*own);
    set(suffix, join(items, ","));
  }

  [[nodiscard]] const Environment& result() const { return result_; }

 private:
  const Environment& caller_;
  Environment result_;
};

const std::string& listable(const std::string& path) {
  if (path.find_first_of(",:") == std::string::npos) return path;
  throw Refusal("{} cannot be passed to Apptainer, whose lists cannot hold a comma or a colon", path);
}

std::string bind(const Mount& mount) {
  return listable(mount.source) + ":" + listable(mount.destination) + (mount.is_writable ? "" : ":ro");
}

// The engine puts values between double quotes and escapes only those.
std::string as_shell_text(const std::string& value) {
  std::string escaped;
  for (const char c : value) {
    if (c == '$' || c == '`' || c == '\\') escaped += '\\';
    escaped += c;
  }
  return escaped;
}

}  // namespace

Environment apptainer_variables(const Plan& plan, const Environment& caller, bool evaluates) {
  Strings binds;
  Strings libraries;
  for (const Node& node : plan.nodes) binds.push_back(bind({node.host_path, node.path, true}));
  for (const Mount& mount : plan.mounts) binds.push_back(bind(mount));
  for (const Stack& stack : plan.steps.stacks) {
    for (const Mount& mount : flat_mounts(stack, {std::string(kApptainerLibraries), "/usr/bin", true})) {
      // A library keeps its file name, so the host's link of the wanted name is given. Only Apptainer can
      // rename.
      const std::string link = parent_path(mount.source) + "/" + file_name(mount.destination);
      if (is_at_or_below(mount.destination, kApptainerLibraries) && real_path(link) == mount.source) {
        libraries.push_back(listable(link));
      } else {
        binds.push_back(bind(mount));
      }
    }
  }
  for (const GeneratedFile& file : plan.steps.files) {
    if (!file.source.empty()) binds.push_back(bind({file.source, file.path}));
  }

  BothSpellings variables(caller);
  variables.extend("_BIND", binds);
  variables.extend("_CONTAINLIBS", libraries);
  for (const Variable& variable : plan.process.variables) {
    const std::string suffix = "ENV_" + variable.name;
    if (!variables.users(suffix))
      variables.set(suffix, evaluates ? as_shell_text(variable.value) : variable.value);
  }
  return variables.result();
}

}  // namespace accel
