#pragma once

#include <string>
#include <string_view>

#include "model/container.hpp"
#include "oci/spec.hpp"

// The hooks in a spec that are ours, or a vendor's whose job we do.
namespace accel {

inline constexpr const char* kHookProgram = "accel-container-hook";
// Behind the wrapper. With "=STEPS" after it, the steps are there instead of in the bundle.
inline constexpr std::string_view kReplayFlag = "--replay";
// From one of our CDI files, with the vendor's name after it.
inline constexpr std::string_view kCdiFlag = "--cdi=";

// The container's facts, with what its hooks say about how it asked for devices.
Container read_container_and_hooks(const Spec& spec, const std::string& bundle);

bool has_replay_hook(const Spec& spec);
// Whether this is a later stage than the first at which a hook of ours is listed.
bool is_repeated_stage(const Spec& spec, std::string_view stage);

void remove_accelerator_hooks(Spec& spec);

}  // namespace accel
