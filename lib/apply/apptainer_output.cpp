#include "apply/apptainer_output.hpp"

#include "model/refusal.hpp"
#include "sys/file.hpp"

namespace accel {
namespace {

// `singularity` may be either program. Apptainer reads both spellings, and complains only if they differ.
class BothSpellings {
 public:
  explicit BothSpellings(const Environment& caller) : caller_(caller) {}

  void set_unless_set(const std::string& suffix, const std::string& value) {
    if (caller_.find("APPTAINER" + suffix) || caller_.find("SINGULARITY" + suffix)) return;
    result_.add("APPTAINER" + suffix, value);
    result_.add("SINGULARITY" + suffix, value);
  }

  void extend(const std::string& suffix, const Strings& items, std::string_view separator) {
    if (items.empty()) return;
    const auto add = [&](const std::string& name, const std::string& other) {
      const std::string users = caller_.find(name).value_or(caller_.value(other));
      result_.add(name, (trim(users).empty() ? "" : users + std::string(separator)) + join(items, separator));
    };
    add("APPTAINER" + suffix, "SINGULARITY" + suffix);
    add("SINGULARITY" + suffix, "APPTAINER" + suffix);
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

// What means `value` between double quotes. Where the engine adds those, it escapes only them.
std::string escaped(const std::string& value, std::string_view special) {
  std::string text;
  for (const char c : value) {
    if (contains(special, c)) text += '\\';
    text += c;
  }
  return text;
}

// The engine lists a library under its file name, so it needs a host's link that has the wanted name.
std::optional<std::string> host_link(const std::string& source, const std::string& name) {
  const std::string link = parent_path(source) + "/" + name;
  return real_path(link) == source ? std::optional(link) : std::nullopt;
}

// These need mount points that the image lacks.
std::vector<Mount> mounts_outside_library_directory(const Plan& plan) {
  std::vector<Mount> mounts = plan.mounts;
  for (const Stack& stack : plan.steps.stacks) {
    for (const DriverFile& file : stack.files) {
      if (file.kind != DriverFile::Kind::library && file.kind != DriverFile::Kind::data) continue;
      for (const std::string& path : file.image_paths) mounts.push_back({file.source, path});
    }
  }
  for (const GeneratedFile& file : plan.steps.files) {
    if (!file.source.empty()) mounts.push_back({file.source, file.path});
  }
  return mounts;
}

std::vector<Mount> mounts_for(const Plan& plan, const ApptainerRun& run) {
  const std::string libraries(kApptainerLibraries);
  std::vector<Mount> mounts;
  // Into the host's /dev the engine would bind them again with nodev, and nobody could open them.
  for (const Node& node : plan.nodes) {
    if (run.has_own_dev) mounts.push_back({node.host_path, node.path, true});
  }
  for (const Stack& stack : plan.steps.stacks) {
    append(mounts, flat_mounts(stack, {libraries, run.writes_image ? libraries : "/usr/bin"}));
  }
  if (!run.writes_image) append(mounts, mounts_outside_library_directory(plan));
  std::erase_if(mounts, [&](const Mount& mount) {
    return has(run.users_paths,
               [&](const std::string& path) { return is_at_or_below(mount.destination, path); });
  });
  return mounts;
}

}  // namespace

Environment apptainer_variables(const Plan& plan, const Environment& caller, const ApptainerRun& run) {
  Strings binds;
  Strings libraries;
  for (const Mount& mount : mounts_for(plan, run)) {
    const bool is_library = is_at_or_below(mount.destination, kApptainerLibraries);
    if (const auto link = host_link(mount.source, file_name(mount.destination)); link && is_library) {
      libraries.push_back(listable(*link));
    } else if (!is_library || run.renames_libraries) {
      binds.push_back(bind(mount));
    }
  }

  BothSpellings variables(caller);
  variables.extend("_BIND", binds, ",");
  variables.extend("_CONTAINLIBS", libraries, ",");
  if (run.writes_image && !libraries.empty()) {
    variables.extend("ENV_APPEND_PATH", {std::string(kApptainerLibraries)}, ":");
  }
  for (const Variable& variable : plan.process.variables) {
    if (contains(run.users_variables, variable.name)) continue;
    variables.set_unless_set("ENV_" + variable.name, escaped(variable.value, run.evaluates ? "$`\\" : ""));
  }
  return variables.result();
}

Strings lost_in_apptainer(const Plan& plan, const ApptainerRun& run) {
  Strings warnings;
  if (run.writes_image && !mounts_outside_library_directory(plan).empty()) {
    warnings.emplace_back("with --writable, the driver's sockets and configuration files are left out");
  }
  Strings unlinked;
  for (const Stack& stack : plan.steps.stacks) {
    for (const DriverFile& file : stack.files) {
      if (run.renames_libraries || file.kind != DriverFile::Kind::library) continue;
      if (!host_link(file.source, file.names.front())) unlinked.push_back(file.names.front());
    }
  }
  if (!unlinked.empty()) {
    warnings.push_back(
        fmt::format("the container gets no {}: the host lacks links of those names; have root run ldconfig",
                    excerpt(join(unlinked, ", "))));
  }
  return warnings;
}

GeneratedFile apptainer_environment_script(const Plan& plan) {
  GeneratedFile script{.path = "/.singularity.d/env/93-accel.sh", .reason = "sets the container's variables"};
  for (const Variable& variable : plan.process.variables) {
    if (variable.is_informative) continue;
    script.content += fmt::format("export {}=\"{}\"\n", variable.name, escaped(variable.value, "$`\\\""));
  }
  return script;
}

}  // namespace accel
