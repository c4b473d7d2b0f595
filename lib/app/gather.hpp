#pragma once

#include "host/vendor.hpp"
#include "model/route.hpp"

namespace accel {

// Reads the host. Each vendor has one lookup for both steps, so that its helper runs at most once.
class Gatherer {
 public:
  Gatherer(const Route& route, const Vendors& vendors) : route_(route), vendors_(vendors) {}

  // All that choosing needs. Only the devices of vendors that the container may get are read.
  Facts gather_facts(const Container& container, const SettingsFile& file);

  // What the granted devices need: driver files, network ports and further nodes. One element for each grant.
  std::vector<Needs> gather_needs(const Facts& facts, const std::vector<Grant>& grants);

 private:
  std::optional<GpusFlagRedirect> find_redirect(const Facts& facts);
  void gather_topology(Facts& facts) const;
  VendorFacts gather_vendor(const Vendor& vendor, const Facts& facts);

  const Route& route_;
  const Vendors& vendors_;
  std::map<std::string_view, Lookup> lookups_;
};

}  // namespace accel
