#include "app/spec_hooks.hpp"

#include <array>

#include "app/vendors.hpp"
#include "oci/container_facts.hpp"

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

}  // namespace

Container read_container_and_hooks(const Spec& spec, const std::string& bundle) {
  Container container = read_container(spec, bundle);
  for (const std::string& argument : arguments_of_accelerator_hooks(spec)) {
    if (contains(vendor_named("nvidia").hook_names, argument)) container.asked_with_gpus_flag = true;
    if (argument.starts_with(kCdiFlag)) container.cdi_vendors.push_back(argument.substr(kCdiFlag.size()));
  }
  return container;
}

bool has_replay_hook(const Spec& spec) {
  return has(arguments_of_accelerator_hooks(spec),
             [](const std::string& a) { return a.starts_with(kReplayFlag); });
}

bool is_repeated_stage(const Spec& spec, std::string_view stage) {
  return stage != "prestart" && has(spec["hooks/prestart"], is_accelerator_hook);
}

void remove_accelerator_hooks(Spec& spec) {
  for (const char* stage : kStages) spec.remove_if(stage, is_accelerator_hook);
}

}  // namespace accel
