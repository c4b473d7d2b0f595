#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "inject/netlink.hpp"

namespace accel {

struct Interface {
  int index = 0;
  unsigned flags = 0;
  std::uint32_t mtu = 0;
  std::string address;  // The MAC address, as bytes.
};

// All addresses and routes of a namespace, as netlink lists them. Listing them is slow, so it is done once.
struct Addressing {
  std::vector<std::string> addresses;
  std::map<int, std::vector<std::string>> routes;  // By the index of their interface.
};

// The network namespace that the process is in when this is made.
class NetworkNamespace {
 public:
  std::optional<Interface> find_interface(const std::string& name);
  // It has its parent's MAC address, which the card's peers know.
  void create_passthru_macvlan(const Interface& parent, const std::string& name, const Fd& target_namespace,
                               bool up);
  void rename_and_bring_up(const Interface& interface, const std::string& name);
  void remove(const Interface& interface);
  Addressing read_addressing();
  // All but link-local addresses and default routes, which would take over the container's other traffic.
  void copy_addresses_and_routes(const Addressing& source, const Interface& from, const Interface& to);

 private:
  void copy_routes(std::vector<std::string> replies, const Interface& to);

  netlink::Socket socket_;
};

}  // namespace accel
