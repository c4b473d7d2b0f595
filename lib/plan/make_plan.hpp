#pragma once

#include "model/container.hpp"
#include "model/facts.hpp"
#include "model/plan.hpp"
#include "model/route.hpp"

namespace accel {

// `needs` has one element for each of `facts.vendors`. Throws if the container cannot be given what was
// decided, or if a driver reports an error.
Plan make_plan(const Facts& facts, const Decision& decision, const std::vector<Needs>& needs);

[[noreturn]] void refuse_gvisor();

// Drops repeated nodes. Where the host's nodes will be bound, makes sure that the user can open them, or
// is told why not.
void plan_node_access(const Facts& facts, Plan& plan);

// Decides where the driver's files go and how the container's loader will find them.
void plan_placement(const Facts& facts, Plan& plan);
std::string private_directory_of(const Container& container);

// Capabilities, system calls and the memlock limit, for a container that gets devices of `vendors`.
void plan_privileges(const std::vector<const VendorFacts*>& vendors, const Facts& facts, Plan& plan);

// A limit on locked memory that is far above any distribution's default, so somebody has chosen it.
inline constexpr std::uint64_t kAmpleMemlock = std::uint64_t{1} << 30U;

// Call this once the plan has its limits.
void warn_of_little_memlock(const Facts& facts, Plan& plan);

// Works around each part of the plan that the route cannot deliver, or warns of it if a job may miss it.
// Throws if the container would be left without its driver.
void fit_to_route(const Container& container, const Route& route, Plan& plan);

}  // namespace accel
