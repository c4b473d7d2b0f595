#pragma once

#include "host/vendor.hpp"
#include "model/facts.hpp"

namespace accel {

// Reads the host. Each vendor has one lookup for both steps, so that its helper runs at most once.
class Gatherer {
 public:
  explicit Gatherer(const Vendors& vendors) : vendors_(vendors) {}

  // All that choosing needs. Only the devices of vendors that the container may get are read.
  Facts gather_facts(const Start& start, const SettingsFile& file);

  // What the granted devices need: driver files, network ports and further nodes. One element for each grant.
  std::vector<Needs> gather_needs(const Facts& facts, const Decision& decision);

 private:
  std::optional<GpusFlagRedirect> find_redirect(const Facts& facts);
  std::vector<Presence> find_present(const Settings& settings);
  void gather_topology(Facts& facts) const;
  void gather_inventory(const Facts& facts, VendorFacts& own);

  const Vendors& vendors_;
  std::map<std::string_view, Lookup> lookups_;
};

}  // namespace accel
