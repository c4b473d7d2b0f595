#include "host/schedulers/slurm.hpp"

#include "host/schedulers/slurm_node.hpp"
#include "oci/json.hpp"
#include "sys/file.hpp"
#include "sys/privilege.hpp"
#include "sys/process.hpp"

namespace accel {
namespace {

// Not by getppid: we may be in the container's PID namespace while /proc is still the host's.
std::string parent_of(const std::string& process) {
  for (const std::string& line : split(read_attribute("/proc/" + process + "/status"), "\n")) {
    if (line.starts_with("PPid:")) return split(line, "\t").back();
  }
  return "0";
}

Environment parents_environment() {
  Environment parents;
  const std::string text = read_attribute("/proc/" + parent_of("self") + "/environ");
  for (std::size_t at = 0; at < text.size(); at += parents.entries.back().size() + 1)
    parents.entries.emplace_back(text.c_str() + at);
  return parents;
}

// As in /slurm/uid_1000/job_7/step_0, or /system.slice/slurmstepd.scope/job_7/step_0/user/task_0.
std::string own_slurm_cgroup() {
  for (const std::string& line : split(read_attribute("/proc/self/cgroup"), "\n")) {
    if (line.find("/step_", line.find("slurm")) != std::string::npos) return line;
  }
  return {};
}

// The kernel's word, for when an engine has dropped Slurm's variables. Not every cluster uses cgroups.
bool runs_under_slurm() {
  if (!own_slurm_cgroup().empty()) return true;
  for (std::string pid = parent_of("self"); pid != "0"; pid = parent_of(pid)) {
    if (read_attribute("/proc/" + pid + "/comm") == "slurmstepd") return true;
  }
  return false;
}

// An image that was committed in an earlier job has that job's variables.
bool is_of_this_job(const Environment& variables) {
  const std::string cgroup = own_slurm_cgroup();
  if (cgroup.find("/job_") == std::string::npos) return runs_under_slurm();
  return cgroup.find("/job_" + variables.value("SLURM_JOB_ID") + "/") != std::string::npos;
}

// A step without GPUs inherits SLURM_JOB_GPUS, which describes the batch script's node and not its own.
Strings granted_positions(const Environment& caller) {
  constexpr std::uint64_t kFirstSpecialStep = 0xfffffff0;  // The interactive step's id is above this.
  const bool is_step =
      parse_number(caller.value("SLURM_STEP_ID")).value_or(kFirstSpecialStep) < kFirstSpecialStep;
  return split(caller.find("SLURM_STEP_GPUS").value_or(is_step ? "" : caller.value("SLURM_JOB_GPUS")), ",");
}

void read_selections(const Environment& variables, const VendorInfos& vendors, SlurmJob& job) {
  job.indices.clear();
  for (const VendorInfo* vendor : vendors) {
    for (const std::string_view name : vendor->index_variables) {
      if (const auto value = variables.find(name)) job.indices.emplace(name, split(*value, ","));
    }
  }
}

bool is_above_one(const std::string& count) { return parse_number(count).value_or(0) > 1; }

}  // namespace

SlurmJob read_slurm_job(const Environment& caller, const VendorInfos& vendors) {
  const bool has_variables = caller.find("SLURM_JOB_ID").has_value();
  if (!has_variables && !runs_under_slurm()) return {};
  SlurmJob job{.exists = true,
               .has_lost_variables = !has_variables,
               .granted = granted_positions(caller),
               .node = read_slurm_node(caller)};
  job.has_devices_per_task =
      job.granted.size() < parse_number(caller.value("SLURM_GPUS_ON_NODE")).value_or(0);
  // slurmd names a job's GPUs only if it has a gres.conf, so we have looked in the wrong place.
  if (caller.find("SLURMD_NODENAME") && !job.granted.empty() && !job.node.has_gres_conf &&
      job.node.why_unknown.empty())
    job.node.why_unknown = "there is no gres.conf beside $SLURM_CONF or in /etc/slurm";
  read_selections(caller, vendors, job);
  return job;
}

SlurmJob read_engines_slurm_job(const Environment& container, const VendorInfos& vendors) {
  if (!is_rootless()) return {};
  const Environment own{own_environment()};
  const bool takes_containers =
      !own.find("SLURM_JOB_ID") && container.find("SLURM_JOB_ID") && is_of_this_job(container);
  SlurmJob job = read_slurm_job(takes_containers ? container : own, vendors);
  read_selections(container, vendors, job);
  return job;
}

Ranks read_ranks(const Environment& caller) {
  // Slurm's is a list such as "4(x2),3". The others are Open MPI's, and MPICH's and Intel MPI's.
  const auto is_several = [](const std::string& item) {
    return is_above_one(item.substr(0, item.find('(')));
  };
  const bool share_node = has(split(caller.value("SLURM_STEP_TASKS_PER_NODE"), ","), is_several) ||
                          is_above_one(caller.value("OMPI_COMM_WORLD_LOCAL_SIZE")) ||
                          is_above_one(caller.value("MPI_LOCALNRANKS"));
  return {.are_several = share_node || is_above_one(caller.value("SLURM_STEP_NUM_TASKS")) ||
                         is_above_one(caller.value("OMPI_COMM_WORLD_SIZE")) ||
                         is_above_one(caller.value("PMI_SIZE")),
          .share_node = share_node};
}

Container::Inherited inherited_from_hook(const Environment& caller) {
  const bool runs_once = caller.find("PYXIS_VERSION") || caller.find("APPTAINER_SHARENS_MASTER");
  return runs_once ? Container::Inherited::mounts_and_variables : Container::Inherited::nothing;
}

Environment job_environment() {
  const bool is_root = !is_rootless();
  if (is_root && !runs_under_slurm()) return {};
  // enroot passes its environment on. Apptainer does not, but its starter was given the container's, as JSON
  // in numbered pieces.
  const Environment starter = parents_environment();
  std::string text;
  for (int n = 1; const auto piece = starter.find("ENGINE_CONFIG" + std::to_string(n)); ++n) text += *piece;
  Environment variables{own_environment()};
  if (!text.empty()) {
    const Json configuration = parse_json(text, "Apptainer's configuration");
    variables = {value_at<Strings>(configuration, "engineConfig/ociConfig/process/env")};
    // Those of --env and APPTAINERENV_*.
    for (const char* path :
         {"engineConfig/jsonConfig/apptainerEnv", "engineConfig/jsonConfig/singularityEnv"}) {
      for (const auto& [name, value] : value_at<std::map<std::string, std::string>>(configuration, path))
        variables.add(name, value);
    }
  }
  if (is_root) variables.add("SLURM_CONF", "");
  return variables;
}

}  // namespace accel
