#include "plan/make_plan.hpp"

#include "plan/choose/caller.hpp"

namespace accel {
namespace {

void add_devices(const VendorFacts& vendor, const Grant& grant, Plan& plan) {
  for (const Grant::Given& given : grant.given) {
    for (Node node : given.device.nodes) {
      node.owner = fmt::format("{} {}", vendor.info->title, given.device.index);
      node.reason = grant.reason;
      if (vendor.settings.device_nodes || node.is_extra) plan.nodes.push_back(std::move(node));
    }
  }
  for (Node node : vendor.inventory.control_nodes) {
    node.reason = fmt::format("shared by all {} devices", vendor.info->title);
    plan.nodes.push_back(std::move(node));
  }
}

void add_variables(const std::vector<Variable>& variables, const Wishes& wishes, Plan& plan) {
  for (const Variable& variable : variables) {
    if (!variable.is_default || !wishes.names.contains(variable.name)) plan.set_variable(variable);
  }
}

// A driver's error means that no job can compute. Monitors and graphical programs do not need to.
void add_driver_problems(const Problems& problems, const Grant& grant, Plan& plan) {
  for (const Problem& problem : problems) {
    if (problem.severity == Severity::error && grant.must_compute) throw Error(problem);
    plan.problems.push_back(Error(problem).as_warning());
  }
}

void add_needs(const Needs& needs, const Container& container, Plan& plan) {
  append(plan.nodes, needs.nodes);
  for (const Mount& mount : needs.mounts) {
    // What the user mounted stays visible.
    const auto is_there = [&](const auto& other) { return other.destination == mount.destination; };
    if (!has(container.volumes, is_there) && !has(plan.mounts, is_there)) plan.mounts.push_back(mount);
  }
  append(plan.steps.drivers, needs.steps.drivers);
  append(plan.steps.files, needs.steps.files);
  append(plan.steps.device_links, needs.steps.device_links);
  append(plan.steps.ports, needs.steps.ports);
}

// CUDA_VISIBLE_DEVICES and its like count from 0 among the container's devices, but people give them the
// host's indices.
void warn_of_hosts_indices(const VendorInfo& vendor, std::size_t granted, const Wishes& wishes, Plan& plan) {
  for (const Wish<Strings>& selection : wishes.of(vendor).selections) {
    if (!has(selection.value, [&](const std::string& item) { return parse_number(item) >= granted; }))
      continue;
    plan.problems.push_back(
        Problem::warning("{} names a device that the container does not have: inside it, its {} devices "
                         "count from 0 to {}",
                         selection.source, vendor.title, granted - 1)
            .with_remedy("unset it, and choose devices with {}", vendor.devices_variable));
  }
}

// mpirun starts its ranks over SSH, and a login has none of the container's variables.
void add_login_variables(const Facts& facts, const VendorInfo& vendor, const Grant& grant, Plan& plan) {
  const Container& container = facts.container;
  const bool may_write_etc =
      container.rootfs_is_writable && facts.host.has_openat2 &&
      !has(container.foreign_paths, [](const std::string& path) { return is_at_or_below(path, "/etc"); });
  if (!container.has_spec || !facts.route.runs_steps || !may_write_etc) return;
  // Its root may be unable to make the private directory, and these variables are not worth a failed start.
  if (container.has_user_namespace && !plan.steps.changes_container_files()) return;
  for (const Variable& variable : grant.variables) {
    if (variable.name == vendor.modules_variable) plan.steps.login_variables[variable.name] = variable.value;
  }
}

void add_vendor(const Facts& facts, const VendorFacts& vendor, const Grant& grant, const Needs& needs,
                Plan& plan) {
  const Container& container = facts.container;
  append(plan.problems, grant.problems);
  if (!container.is_privileged) append(plan.removed_nodes, grant.removed_nodes);
  add_variables(grant.variables, facts.wishes, plan);
  // A vendor's hook would believe the pod's variables, and gives an old CUDA image every GPU unasked.
  plan.removes_hooks |=
      vendor.allocation.is_enforced() && contains(container.vendors_with_hooks, vendor.info->name);
  for (const auto& entry : grant.memory_limits) plan.steps.memory_limits.push_back(entry.second);
  if (!grant.gives_driver) return;
  add_devices(vendor, grant, plan);
  add_needs(needs, container, plan);
  add_login_variables(facts, *vendor.info, grant, plan);
  add_variables(needs.variables, facts.wishes, plan);
  add_driver_problems(vendor.inventory.problems, grant, plan);
  add_driver_problems(needs.problems, grant, plan);
  if (!grant.given.empty() && container.has_spec && !container.is_privileged &&
      !vendor.inventory.is_indivisible && !grant.caller.slurm)
    warn_of_hosts_indices(*vendor.info, grant.given.size(), facts.wishes, plan);
}

}  // namespace

Plan make_plan(const Facts& facts, const Decision& decision, const std::vector<Needs>& needs) {
  Plan plan{.devices = decision.devices,
            .has_adapters = !decision.adapter_nodes.empty(),
            .shm_bytes = decision.shm_bytes,
            .shm_rule = decision.shm_rule,
            .shm_huge_pages = decision.shm_huge_pages,
            .cpus = decision.cpus};
  std::vector<const VendorFacts*> served;
  for (std::size_t i = 0; i < facts.vendors.size(); ++i) {
    add_vendor(facts, facts.vendors[i], decision.grants[i], needs[i], plan);
    if (!decision.grants[i].given.empty()) served.push_back(&facts.vendors[i]);
  }
  append(plan.nodes, decision.adapter_nodes);
  add_variables(decision.variables, facts.wishes, plan);
  append(plan.problems, decision.problems);
  if (!facts.route.is_for_container) return plan;

  if (has(facts.vendors, std::mem_fn(&VendorFacts::is_requested_or_allocated)))
    append(plan.problems, facts.file.unknown_keys);
  if (facts.container.runs_under_gvisor && plan.gives_devices_or_files()) refuse_gvisor();
  plan_node_access(facts, plan);
  plan_placement(facts, plan);
  if (!served.empty() && facts.container.has_spec) plan_privileges(served, facts, plan);
  warn_of_little_memlock(facts, plan);
  if (facts.route.runs_as_caller || facts.asker.job.exists) plan_callers_view(facts, decision.grants, plan);
  fit_to_route(facts.container, facts.route, plan);
  if (!plan.problems.empty()) plan.set_variable(warnings_variable(plan.problems));
  // A broken settings file only warns if no device was requested, and leaves the spec as it is. We may be the
  // default runtime, and one typo must not stop every container on the host.
  for (const Problem& error : facts.file.errors) {
    const auto is_it = [&](const Problem& known) { return known.what == error.what; };
    if (!has(plan.problems, is_it)) plan.problems.push_back(Error(error).as_warning());
  }
  return plan;
}

void refuse_gvisor() {
  throw Error(
      "cannot give accelerators to a gVisor (runsc) container, because it runs on a kernel of its own and "
      "cannot use the host's device nodes")
      .with_remedy("run it on runc or crun");
}

}  // namespace accel
