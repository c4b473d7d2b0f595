#pragma once

#include "ctk/installer/installer.hpp"
#include "oci/json.hpp"

// Calls to Kubernetes' API server. The node's curl makes them, so that accel-ctk needs no TLS library.
namespace accel::ctk::installer {

struct Answer {
  int code = 0;
  Json body;

  [[nodiscard]] bool is_success() const { return code / 100 == 2; }
};

struct Call {
  std::string method;
  std::string path;
  Json body;
  std::string format = "json";  // As in application/merge-patch+json.
};

// It tries for five minutes, because on k3s a restart of the engine restarts the API server too. So a call
// may arrive twice. It throws unless the answer is a success or has one of the `expected` codes.
Answer call_api(const ClusterOptions& options, const Call& call, const std::vector<int>& expected = {});

// A null value takes the label off.
void label_node(const ClusterOptions& options, const std::string& node, const Json& value);

std::string pods_path(const ClusterOptions& options);
std::string leases_path(const ClusterOptions& options);
std::string lease_name(const ClusterOptions& options, int slot);

inline constexpr int kNotFound = 404;
inline constexpr int kConflict = 409;
inline constexpr int kUnprocessable = 422;

}  // namespace accel::ctk::installer
