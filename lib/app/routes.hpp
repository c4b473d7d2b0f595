#pragma once

#include <string>

#include "base/text.hpp"
#include "host/vendor.hpp"
#include "oci/runtime_call.hpp"

namespace accel {

// accel-container-runtime. It execs runc or crun, and so returns only on failure or after a `delete`.
int runtime_command(const std::string& program, const Strings& arguments);

// accel-container-hook, under any of its names.
int hook_command(const std::string& program, const Strings& arguments);

// The three jobs of the hook. Each takes its input from standard input.

// Podman's `precreate`: does to a spec what the wrapper does to a bundle.
void filter_spec();

// After the wrapper or `precreate`: runs only the steps, which a spec cannot express. `given` is empty or
// "=STEPS".
void replay_steps(const std::string& given);

// With no wrapper before it: plans, and does all that a hook can.
void run_alone(const std::string& stage, const Strings& arguments);

// The hook under the name of a vendor's command. There is no spec, so the container is known only from the
// command line and from its own files.
void serve_command(const Vendor& vendor, const CommandCall& call);

// The hook under the name that the vendor's own CDI files call. The runtime runs it at createContainer, in
// the container's namespaces.
void serve_cdi_hook(const Vendor& vendor, const Strings& arguments);

// The hook as enroot runs it: as the caller, in the container's namespaces, with the container described by
// ENROOT_ variables.
void serve_enroot();

// Engines build `exec` and `update` from their own records, which know nothing of our edits. Without a saved
// plan both leave the call as it is. `runtime` is the path of runc or crun.

void replay_into_exec(const RuntimeCall& call, const std::string& runtime);
void replay_into_update(const RuntimeCall& call, const std::string& runtime);

}  // namespace accel
