#include "app/spec_hooks.hpp"

#include <sys/sysmacros.h>

#include <array>

#include "app/vendors.hpp"
#include "base/problem.hpp"
#include "deliver/apptainer_writer.hpp"
#include "deliver/cdi_writer.hpp"
#include "sys/file.hpp"

namespace accel {
namespace {

constexpr std::array kStages{"hooks/prestart", "hooks/createRuntime"};

std::string program_of(const Json& hook) { return file_name(text_at(hook, "path")); }

bool is_accelerator_hook(const Json& hook) {
  const std::string program = program_of(hook);
  return program == kHookProgram ||
         has(vendors(), [&](const Vendor& v) { return contains(v.hook_names, program); });
}

Strings arguments_of_accelerator_hooks(const Spec& spec) {
  Strings arguments;
  for (const char* stage : kStages) {
    for (const Json& hook : spec[stage]) {
      if (!is_accelerator_hook(hook)) continue;
      arguments.push_back(program_of(hook));
      append(arguments, value_at<Strings>(hook, "args"));
    }
  }
  return arguments;
}

std::vector<CdiDevice> cdi_devices_of(const Json& hook) {
  std::vector<CdiDevice> devices;
  for (const std::string& entry :
       split(Environment{value_at<Strings>(hook, "env")}.value(kCdiDevicesVariable), " ")) {
    const Strings parts = split(entry, ",");
    const auto number = [&](std::size_t i) { return parse_number<std::uint32_t>(parts[i]).value_or(0); };
    if (parts.size() == 4) devices.push_back({{number(0), number(1)}, parts[2], parts[3]});
  }
  return devices;
}

// A node that is not in the plan may be the user's own `--device`.
bool is_current(const Node& listed, const Plan& plan) {
  for (const Node& node : plan.nodes) {
    if (node.path == listed.path) return node.number == listed.number;
  }
  const auto hosts = status(listed.path);
  return hosts && hosts->st_rdev == makedev(listed.number.major, listed.number.minor);
}

}  // namespace

ListedHooks read_listed_hooks(const Spec& spec) {
  ListedHooks listed;
  for (const std::string& argument : arguments_of_accelerator_hooks(spec)) {
    for (const Vendor& vendor : vendors()) {
      if (contains(vendor.hook_names, argument)) listed.vendors.emplace_back(vendor.name);
    }
    if (argument.starts_with(kCdiFlag)) listed.cdi_vendors.push_back(argument.substr(kCdiFlag.size()));
  }
  for (const Json& hook : spec["hooks/createRuntime"]) {
    if (is_accelerator_hook(hook)) append(listed.cdi_devices, cdi_devices_of(hook));
  }
  listed.has_vendors_cdi_hook = has(spec["hooks/createContainer"], [](const Json& hook) {
    return has(vendors(),
               [&](const Vendor& vendor) { return contains(vendor.cdi_hook_programs, program_of(hook)); });
  });
  return listed;
}

void require_current_cdi(const Start& start, const Plan& plan) {
  const Container& container = start.container;
  if (container.pod) return;  // The policy may grant a pod fewer nodes than its spec lists.
  for (const Vendor& vendor : vendors()) {
    if (!contains(start.asker.cdi_vendors, vendor.name)) continue;
    for (const Node& node : container.listed_nodes) {
      if (!is_vendors_node(vendor, node) || is_current(node, plan)) continue;
      throw Error("the CDI file's {} ({}:{}) is no longer on this host", excerpt(node.path),
                  node.number.major, node.number.minor)
          .with_remedy("run `accel-ctk cdi generate` as root");
    }
  }
}

bool has_replay_hook(const Spec& spec) {
  return has(arguments_of_accelerator_hooks(spec),
             [](const std::string& a) { return a.starts_with(kReplayFlag); });
}

bool lists_hook(const Spec& spec, const std::string& stage) {
  return has(spec["hooks/" + stage], is_accelerator_hook);
}

bool is_first_hook(const Spec& spec, const std::string& stage, const Strings& arguments) {
  for (const Json& hook : spec["hooks/" + stage]) {
    if (!is_accelerator_hook(hook)) continue;
    const auto listed = value_at<Strings>(hook, "args");
    return !listed.empty() && Strings(listed.begin() + 1, listed.end()) == arguments;
  }
  return true;
}

void remove_accelerator_hooks(const Settings& settings, Spec& spec) {
  const auto is_our_job = [&](const Json& hook) {
    return is_accelerator_hook(hook) && !has(vendors(), [&](const Vendor& vendor) {
             return !settings.vendors.at(vendor.name).enabled &&
                    contains(vendor.hook_names, program_of(hook));
           });
  };
  // Our CDI files also have mounts for Apptainer, which runs no hook. They are of no use where the hook runs.
  if (!read_listed_hooks(spec).cdi_vendors.empty())
    spec.remove_if("mounts", [](const Json& mount) {
      return is_at_or_below(destination_of(mount), kApptainerLibraries);
    });
  for (const char* stage : kStages) spec.remove_if(stage, is_our_job);
}

}  // namespace accel
