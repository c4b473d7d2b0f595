#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "sys/netlink.hpp"

namespace accel {

struct Interface {
  int index = 0;
  unsigned flags = 0;
  std::uint32_t mtu = 0;
  std::string address;  // The MAC address, as bytes.
};

// The network namespace that the process is in when this is made.
class NetworkNamespace {
 public:
  std::optional<Interface> find_interface(const std::string& name);
  // It has its parent's MAC address, which the card's peers know.
  void create_passthru_macvlan(const Interface& parent, const std::string& name, const Fd& target_namespace);
  void rename(const Interface& interface, const std::string& name);
  void bring_up(const Interface& interface);
  void remove(const Interface& interface);
  // All but link-local addresses and default routes, which would take over the container's other traffic.
  void copy_addresses_and_routes(NetworkNamespace& source, const Interface& from, const Interface& to);

 private:
  void copy_routes(NetworkNamespace& source, const Interface& from, const Interface& to);

  netlink::Socket socket_;
};

}  // namespace accel
