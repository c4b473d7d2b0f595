#include "inject/network_namespace.hpp"

#include <linux/if_link.h>
#include <linux/rtnetlink.h>
#include <net/if.h>

#include <algorithm>

#include "sys/bytes.hpp"
#include "sys/error.hpp"

namespace accel {
namespace {

using netlink::attribute;
using netlink::attributes_after;
using netlink::value_of;

std::string link_header(int index, unsigned flags_to_set = 0) {
  return bytes_of(ifinfomsg{.ifi_index = index, .ifi_flags = flags_to_set, .ifi_change = flags_to_set});
}

std::string name_attribute(const std::string& name) { return attribute(IFLA_IFNAME, name + '\0'); }

std::string copy_of(const std::map<std::uint16_t, std::string>& attributes,
                    std::initializer_list<std::uint16_t> types) {
  std::string bytes;
  for (const std::uint16_t type : types) {
    if (const auto found = attributes.find(type); found != attributes.end()) {
      bytes += attribute(type, found->second);
    }
  }
  return bytes;
}

}  // namespace

std::optional<Interface> NetworkNamespace::find_interface(const std::string& name) try {
  // An ioctl would be quicker, but for a name that is absent it makes the kernel load a module of that name.
  const std::string no_counters = attribute(IFLA_EXT_MASK, bytes_of(std::uint32_t{RTEXT_FILTER_SKIP_STATS}));
  const std::string reply =
      socket_.request(RTM_GETLINK, 0, link_header(0) + name_attribute(name) + no_counters, "look it up")
          .at(0);
  const auto link = value_of<ifinfomsg>(reply);
  auto attributes = attributes_after(sizeof link, reply);
  return Interface{link.ifi_index, link.ifi_flags, value_of<std::uint32_t>(attributes[IFLA_MTU]),
                   attributes[IFLA_ADDRESS]};
} catch (const SystemError& error) {
  if (error.code != ENODEV) throw;
  return std::nullopt;
}

void NetworkNamespace::create_passthru_macvlan(const Interface& parent, const std::string& name,
                                               const Fd& target_namespace, bool up) {
  const std::string mode = attribute(IFLA_MACVLAN_MODE, bytes_of(std::uint32_t{MACVLAN_MODE_PASSTHRU}));
  socket_.request(
      RTM_NEWLINK, NLM_F_CREATE | NLM_F_EXCL,
      link_header(0, up ? IFF_UP : 0) + name_attribute(name) + attribute(IFLA_LINK, bytes_of(parent.index)) +
          attribute(IFLA_MTU, bytes_of(parent.mtu)) +
          attribute(IFLA_NET_NS_FD, bytes_of(target_namespace.get())) +
          attribute(IFLA_LINKINFO, attribute(IFLA_INFO_KIND, "macvlan") + attribute(IFLA_INFO_DATA, mode)),
      "create a macvlan");
}

void NetworkNamespace::rename_and_bring_up(const Interface& interface, const std::string& name) {
  socket_.request(RTM_SETLINK, 0, link_header(interface.index, IFF_UP) + name_attribute(name), "name it");
}

void NetworkNamespace::remove(const Interface& interface) {
  socket_.request(RTM_DELLINK, 0, link_header(interface.index), "remove it");
}

Addressing NetworkNamespace::read_addressing() {
  Addressing all{.addresses =
                     socket_.request(RTM_GETADDR, NLM_F_DUMP, bytes_of(ifaddrmsg{}), "list addresses")};
  for (std::string& reply : socket_.request(RTM_GETROUTE, NLM_F_DUMP, bytes_of(rtmsg{}), "list routes")) {
    const auto route = value_of<rtmsg>(reply);
    if (route.rtm_table != RT_TABLE_MAIN || route.rtm_protocol == RTPROT_KERNEL || route.rtm_dst_len == 0)
      continue;
    all.routes[value_of<int>(attributes_after(sizeof route, reply)[RTA_OIF])].push_back(std::move(reply));
  }
  return all;
}

void NetworkNamespace::copy_addresses_and_routes(const Addressing& source, const Interface& from,
                                                 const Interface& to) {
  for (const std::string& reply : source.addresses) {
    auto address = value_of<ifaddrmsg>(reply);
    const bool is_link_local = address.ifa_family == AF_INET6 && address.ifa_scope == RT_SCOPE_LINK;
    if (static_cast<int>(address.ifa_index) != from.index || is_link_local) continue;
    address.ifa_index = static_cast<std::uint32_t>(to.index);
    address.ifa_flags = IFA_F_NODAD;  // The host has the same address, on purpose.
    socket_.request(RTM_NEWADDR, NLM_F_CREATE | NLM_F_REPLACE,
                    bytes_of(address) + copy_of(attributes_after(sizeof address, reply),
                                                {IFA_LOCAL, IFA_ADDRESS, IFA_BROADCAST}),
                    "add an address");
  }
  if (source.routes.contains(from.index)) copy_routes(source.routes.at(from.index), to);
}

void NetworkNamespace::copy_routes(std::vector<std::string> replies, const Interface& to) {
  // A gateway can be added only after the route that reaches it.
  std::stable_partition(replies.begin(), replies.end(), [](const std::string& reply) {
    return !attributes_after(sizeof(rtmsg), reply).contains(RTA_GATEWAY);
  });
  for (const std::string& reply : replies) {
    auto route = value_of<rtmsg>(reply);
    const auto attributes = attributes_after(sizeof route, reply);
    route.rtm_flags &= RTNH_F_ONLINK;
    try {
      // Appended, because a card's ports all lead to the same networks.
      socket_.request(RTM_NEWROUTE, NLM_F_CREATE | NLM_F_APPEND,
                      bytes_of(route) + attribute(RTA_OIF, bytes_of(to.index)) +
                          copy_of(attributes, {RTA_DST, RTA_GATEWAY, RTA_PRIORITY, RTA_PREFSRC, RTA_METRICS}),
                      "add a route");
    } catch (const SystemError& error) {
      if (error.code != EEXIST) throw;
    }
  }
}

}  // namespace accel
