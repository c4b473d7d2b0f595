#pragma once

#include "base/environment.hpp"
#include "model/facts.hpp"
#include "oci/spec.hpp"

// How each kind of route states who is asking, and what has been chosen already.
namespace accel {

// For the routes that have the container's OCI spec. `program` is the name under which the engine ran us.
Start start_from_spec(const Route& route, const Spec& spec, const std::string& bundle,
                      const Settings& settings, const std::string& id = "", const std::string& program = "");

// For the routes that run as the user who starts the container. `caller` has that user's variables, which
// outrank those of the image.
Start start_as_caller(const Route& route, const Container& container, const Environment& caller,
                      const std::optional<Environment>& image, const Settings& settings);

}  // namespace accel
