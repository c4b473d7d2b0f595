#include "deliver/apptainer_writer.hpp"

#include "base/problem.hpp"
#include "sys/file.hpp"

namespace accel {
namespace {

constexpr const char* kSingleCopy = "OMPI_MCA_btl_vader_single_copy_mechanism";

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
  throw Error("{} cannot be passed to Apptainer, whose lists cannot hold a comma or a colon", path);
}

std::string bind(const Mount& mount) {
  return listable(mount.source) + ":" + listable(mount.destination) + (mount.is_writable ? "" : ":ro");
}

// The engine lists a library under its file name, so it needs a host's link that has the wanted name.
std::optional<std::string> host_link(const std::string& source, const std::string& name) {
  const std::string link = parent_path(source) + "/" + name;
  return real_path(link) == source ? std::optional(link) : std::nullopt;
}

// These need mount points that the image lacks.
std::vector<Mount> mounts_outside_library_directory(const Plan& plan) {
  std::vector<Mount> mounts = plan.mounts;
  for (const Driver& driver : plan.steps.drivers) {
    for (const DriverFile& file : driver.files) {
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
  // The engine takes a source in /dev for a device, and skips it because it has made /dev/shm already.
  if (run.needs_hosts_shm) mounts.push_back({"/proc/self/root/dev/shm", "/dev/shm", true});
  for (const Driver& driver : plan.steps.drivers) {
    append(mounts, flat_mounts(driver, {libraries, run.writes_image ? libraries : "/usr/bin"}));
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
  Problems problems = plan.problems;
  append(problems, lost_in_apptainer(plan, run));
  std::vector<Variable> inside = plan.process.variables;
  // Such ranks may not read each other's memory, and Open MPI 4 hangs on a large message when it tries.
  if (run.parts_ranks_memory) inside.push_back({kSingleCopy, caller.find(kSingleCopy).value_or("none")});
  if (const Variable warnings = warnings_variable(problems); !problems.empty()) {
    std::erase_if(inside, [&](const Variable& variable) { return variable.name == warnings.name; });
    inside.push_back(warnings);
  }
  // The engine puts each value between double quotes, and escapes only those.
  for (const Variable& variable : inside) {
    if (contains(run.users_variables, variable.name)) continue;
    variables.set_unless_set("ENV_" + variable.name, escaped(variable.value, run.evaluates ? "$`\\" : ""));
  }
  return variables.result();
}

Problems lost_in_apptainer(const Plan& plan, const ApptainerRun& run) {
  Problems warnings;
  if (run.writes_image && !mounts_outside_library_directory(plan).empty()) {
    warnings.push_back(
        Problem::warning("with --writable, the driver's sockets and configuration files are left out"));
  }
  Strings unlinked;
  for (const Driver& driver : plan.steps.drivers) {
    for (const DriverFile& file : driver.files) {
      if (run.renames_libraries || file.kind != DriverFile::Kind::library) continue;
      if (!host_link(file.source, file.names.front())) unlinked.push_back(file.names.front());
    }
  }
  if (!unlinked.empty()) {
    warnings.push_back(Problem::warning("the container gets no {}: the host lacks links of those names",
                                        excerpt(join(unlinked, ", ")))
                           .with_remedy("have root run ldconfig"));
  }
  return warnings;
}

}  // namespace accel
