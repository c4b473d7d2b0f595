#include "plan/make_plan.hpp"

#include "plan/caller.hpp"
#include "plan/numa.hpp"
#include "plan/rdma.hpp"
#include "plan/shared_memory.hpp"

namespace accel {
namespace {

void add_devices(const VendorFacts& vendor, const Grant& grant, Plan& plan) {
  for (const Grant::Given& given : grant.given) {
    plan.devices.push_back(given.device);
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

void add_needs(const Needs& needs, const Container& container, Plan& plan) {
  append(plan.nodes, needs.nodes);
  for (const Mount& mount : needs.mounts) {
    // What the user mounted stays visible.
    const auto is_there = [&](const auto& other) { return other.destination == mount.destination; };
    if (!has(container.volumes, is_there) && !has(plan.mounts, is_there)) plan.mounts.push_back(mount);
  }
  for (const Variable& variable : needs.variables) plan.set_variable(variable);
  append(plan.steps.drivers, needs.steps.drivers);
  append(plan.steps.files, needs.steps.files);
  append(plan.steps.device_links, needs.steps.device_links);
  append(plan.steps.ports, needs.steps.ports);
  append(plan.problems, needs.problems);
}

DeviceShare share_of(const std::vector<const VendorFacts*>& served, const Plan& plan) {
  const auto count = [](const std::vector<Device>& devices) {
    return static_cast<std::size_t>(std::count_if(
        devices.begin(), devices.end(), [&](const Device& device) { return !is_sliced(device, devices); }));
  };
  DeviceShare share{.granted = count(plan.devices)};
  for (const VendorFacts* vendor : served) share.total += count(vendor->inventory.devices);
  return share;
}

// CUDA_VISIBLE_DEVICES and its like count from 0 among the container's devices, but people give them the
// host's indices.
void warn_of_hosts_indices(const VendorInfo& vendor, std::size_t granted, const Container& container,
                           Plan& plan) {
  for (const std::string_view name : vendor.selection_variables) {
    const std::string value = container.env.value(name);
    if (!has(split(value, ", \"'"), [&](const std::string& item) { return parse_number(item) >= granted; }))
      continue;
    plan.problems.push_back(
        Problem::warning("{}={} names a device that the container does not have: inside it, its {} devices "
                         "count from 0 to {}",
                         name, excerpt(value), vendor.title, granted - 1)
            .with_remedy("unset it, and choose devices with {}", vendor.devices_variable));
  }
}

// `served` are the vendors of which the container gets a device.
void fit_to_container(const Facts& facts, const std::vector<const VendorFacts*>& served, const Route& route,
                      Plan& plan) {
  if (facts.container.runs_under_gvisor && plan.gives_devices_or_files()) refuse_gvisor();
  if (!served.empty()) plan_adapters(facts, plan);
  plan_node_access(facts.container, facts.host, route, plan);
  plan_placement(facts.container, facts.host, route, plan);
  if (served.empty()) return;
  plan_shared_memory(facts.container, facts.host, facts.file.settings, share_of(served, plan), plan);
  plan_local_cpus(facts, plan);
  if (route.knows == Route::Knows::spec) plan_privileges(served, facts, plan);
  warn_of_little_memlock(facts, plan);
}

}  // namespace

Plan make_plan(const Facts& facts, const std::vector<Grant>& grants, const std::vector<Needs>& needs,
               const Route& route) {
  Plan plan;
  if (const auto& redirect = facts.redirect) {
    plan.set_variable({std::string(redirect->from->devices_variable), "void",
                       fmt::format("--gpus means {} here", redirect->to->title), true});
  }
  std::vector<const VendorFacts*> served;
  for (std::size_t i = 0; i < facts.vendors.size(); ++i) {
    append(plan.problems, facts.vendors[i].requests.problems);
    append(plan.problems, grants[i].problems);
    for (const Variable& variable : grants[i].variables) plan.set_variable(variable);
    // A vendor's hook would believe the pod's variables, and gives an old CUDA image every GPU unasked.
    plan.removes_hooks |= facts.vendors[i].allocation.is_enforced() &&
                          contains(facts.container.vendors_with_hooks, facts.vendors[i].info->name);
    if (grants[i].gives_driver) add_devices(facts.vendors[i], grants[i], plan);
    add_needs(needs[i], facts.container, plan);
    if (grants[i].given.empty()) continue;
    served.push_back(&facts.vendors[i]);
    if (route.knows == Route::Knows::spec && !facts.container.is_privileged &&
        !facts.vendors[i].inventory.is_indivisible) {
      warn_of_hosts_indices(*facts.vendors[i].info, grants[i].given.size(), facts.container, plan);
    }
  }
  if (route.knows == Route::Knows::no_container) return plan;

  if (has(facts.vendors, std::mem_fn(&VendorFacts::is_requested_or_allocated)))
    append(plan.problems, facts.file.unknown_keys);
  fit_to_container(facts, served, route, plan);
  if (route.runs_as_caller) plan_callers_view(facts, grants, plan);
  fit_to_route(facts.container, route, plan);
  if (!plan.problems.empty()) plan.set_variable(warnings_variable(plan.problems));
  // A broken settings file only warns if no device was requested, and leaves the spec as it is. We may be the
  // default runtime, and one typo must not stop every container on the host.
  append(plan.problems, facts.file.errors);
  return plan;
}

void refuse_gvisor() {
  throw Error(
      "cannot give accelerators to a gVisor (runsc) container, because it runs on a kernel of its own and "
      "cannot use the host's device nodes")
      .with_remedy("run it on runc or crun");
}

}  // namespace accel
