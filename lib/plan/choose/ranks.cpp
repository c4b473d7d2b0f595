#include "plan/choose/caller.hpp"

namespace accel {
namespace {

constexpr std::string_view kGiveTasksAll =
    "ask Slurm for --gpus-per-node, without --gpus-per-task or --gpu-bind";

// The first task's values would be wrong for the others. Slurm has given each its own indices, but no
// modules.
void drop_tasks_variables(const VendorInfo& vendor, const Grant& grant, Plan& plan) {
  std::erase_if(plan.process.variables, [&](const Variable& variable) {
    return contains(vendor.index_variables, variable.name) || variable.name == vendor.modules_variable ||
           variable.name == vendor.own_module_variable;
  });
  if (grant.given.empty()) return;
  const auto& share = grant.caller.slurm;
  const bool has_indices = !vendor.index_variables.empty() && (!share || share->numbers_are_indices);
  if (has_indices || (!share && vendor.modules_variable.empty())) return;
  const Problem problem =
      Problem::warning(
          "this node's tasks share one container, so none can be told which {} device is its own",
          vendor.title)
          .with_remedy("{}", kGiveTasksAll);
  // No cgroup would stop a task that picks another job's.
  if (share) throw Error(problem);
  plan.problems.push_back(problem);
}

}  // namespace

void plan_for_ranks(const Facts& facts, const std::vector<Grant>& grants, Plan& plan) {
  const Container& container = facts.container;
  if (!facts.asker.ranks.share_node || plan.devices.empty()) return;
  if (container.has_own_shm) {
    plan.problems.push_back(
        Problem::warning("each rank has a /dev/shm of its own, so MPI and NCCL cannot use shared memory")
            .with_remedy("add --sharens, or use `accel-ctk exec` and --contain alone"));
  }
  if (!facts.asker.job.has_devices_per_task || container.inherited_by_ranks == Container::Inherited::nothing)
    return;
  if (container.has_own_dev) {
    throw Error("this node's tasks share one container, whose /dev would have only the first task's devices")
        .with_remedy("{}", kGiveTasksAll);
  }
  if (container.inherited_by_ranks == Container::Inherited::mounts) return;
  for (std::size_t i = 0; i < grants.size(); ++i)
    drop_tasks_variables(*facts.vendors[i].info, grants[i], plan);
}

}  // namespace accel
