#pragma once

#include "base/environment.hpp"
#include "model/container.hpp"
#include "model/scheduler.hpp"
#include "model/wishes.hpp"

// The only code that reads a container's variables. It decides nothing and never throws.
namespace accel {

struct WishSources {
  Environment variables;
  Environment typed;  // Those of `variables` that the route knows to be the user's own.
  std::vector<Volume> volumes;
};

Wishes read_wishes(const WishSources& sources, const Settings& settings, const VendorInfos& vendors);

Wishes read_wishes(const CommandFlags& flags, const VendorInfo& vendor);

// A device plugin asks a runtime for devices in the same words as a container does.
struct PluginRequest {
  Request request;
  std::vector<Switch> switches;
};
PluginRequest read_plugin_request(const PluginAnswer& answer, const VendorInfo& vendor);

}  // namespace accel
