#pragma once

#include <string_view>

namespace accel {

// A way of starting a container, and what it can deliver. docs/reference/routes.md has the same table for
// users.
struct Route {
  // What a container that names no device gets.
  enum class Default { from_settings, nothing, all };

  // Otherwise the plan describes the host's devices, for containers that come later.
  bool is_for_container = true;
  Default default_request = Default::from_settings;
  bool sets_variables = false;
  bool sets_privileges = false;  // Capabilities, groups and system calls.
  bool sets_cpus = false;
  bool runs_steps = false;    // Our hook works in the created container.
  bool changes_host = false;  // It may load a kernel module, and write records.
  // The container keeps the caller's ids and cgroup, so it gets only devices that the caller can already
  // open.
  bool runs_as_caller = false;
  std::string_view remedy;  // For what it cannot deliver.

  // It can note which devices a container has taken before the next one chooses.
  bool can_reserve = true;
};

// accel-container-runtime.
inline constexpr Route kSpecRoute{.sets_variables = true,
                                  .sets_privileges = true,
                                  .sets_cpus = true,
                                  .runs_steps = true,
                                  .changes_host = true};

// Podman runs it before the container exists.
inline constexpr Route kPrecreateRoute{.sets_variables = true,
                                       .sets_privileges = true,
                                       .sets_cpus = true,
                                       .runs_steps = true,
                                       .changes_host = true,
                                       .can_reserve = false};

inline constexpr Route kExplainRoute{
    .sets_variables = true, .sets_privileges = true, .sets_cpus = true, .runs_steps = true};

// The hook alone, as `docker run --gpus` and our CDI files call it.
inline constexpr Route kHookRoute{
    .runs_steps = true,
    .changes_host = true,
    .remedy = "add that yourself, or use accel-container-runtime as the runtime"};
// The hook under the name of a vendor's command, called for a process that an engine has created.
inline constexpr Route kEngineCommandRoute{.default_request = Route::Default::nothing,
                                           .runs_steps = true,
                                           .changes_host = true,
                                           .remedy = "add that yourself"};
// The same in the caller's own namespaces, as Apptainer and enroot call it. We may be setuid root there.
inline constexpr Route kCallerCommandRoute{.default_request = Route::Default::nothing,
                                           .runs_steps = true,
                                           .runs_as_caller = true,
                                           .remedy = "add that yourself"};
// The folder beside apptainer.conf in which `accel-ctk configure` links the hook for that route.
inline constexpr std::string_view kApptainerLinkDirectory = "accel";
// The hook in enroot's hooks.d, where it has this name.
inline constexpr std::string_view kEnrootHookName = "97-accel.sh";
inline constexpr Route kEnrootRoute{
    .sets_variables = true, .runs_steps = true, .runs_as_caller = true, .remedy = "add that yourself"};
// `accel-ctk exec`, which passes everything in Apptainer's variables.
inline constexpr Route kApptainerRoute{.default_request = Route::Default::all,
                                       .sets_variables = true,
                                       .sets_cpus = true,
                                       .runs_as_caller = true};
// `accel-ctk cdi generate`, and doctor's check of the driver's files.
inline constexpr Route kCdiFileRoute{.is_for_container = false, .default_request = Route::Default::all};

}  // namespace accel
