#pragma once

#include <string>
#include <string_view>

#include "model/facts.hpp"
#include "oci/spec.hpp"

// The hooks in a spec that are ours, or a vendor's whose job we do.
namespace accel {

inline constexpr const char* kHookProgram = "accel-container-hook";
// Tells the hook that the wrapper has planned. The steps are in the bundle, or follow as "=STEPS".
inline constexpr std::string_view kReplayFlag = "--replay";
// From one of our CDI files, with the vendor's name after it.
inline constexpr std::string_view kCdiFlag = "--cdi=";

// What the hooks say about how the container asked for devices.
struct ListedHooks {
  Strings vendors;      // Whose own hook is listed.
  Strings cdi_vendors;  // For which one of our CDI files has added ours.
  std::vector<CdiDevice> cdi_devices;
  bool has_vendors_cdi_hook = false;
};
ListedHooks read_listed_hooks(const Spec& spec);

// Refuses a container that got, from one of our CDI files, a node that the host no longer has.
void require_current_cdi(const Start& start, const Plan& plan);

bool has_replay_hook(const Spec& spec);
bool lists_hook(const Spec& spec, const std::string& stage);
// False if the stage starts with a hook of ours that has other arguments, as with several vendors' CDI files.
bool is_first_hook(const Spec& spec, const std::string& stage, const Strings& arguments);

// A vendor that the settings disable keeps its hook.
void remove_accelerator_hooks(const Settings& settings, Spec& spec);

}  // namespace accel
