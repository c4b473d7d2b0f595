#include <fcntl.h>
#include <net/if.h>
#include <sched.h>

#include <chrono>
#include <thread>

#include "base/problem.hpp"
#include "inject/live_writer.hpp"
#include "inject/network_namespace.hpp"
#include "sys/error.hpp"
#include "sys/file.hpp"
#include "sys/privilege.hpp"

namespace accel {
namespace {

using Clock = std::chrono::steady_clock;

NetworkNamespace connect_inside(const Fd& network) {
  const Fd hosts = open_file("/proc/self/ns/net", O_RDONLY);
  check(::setns(network.get(), CLONE_NEWNET), "enter the container's network namespace");
  NetworkNamespace inside;
  check(::setns(hosts.get(), CLONE_NEWNET), "leave the container's network namespace");
  return inside;
}

class PortGiver {
 public:
  explicit PortGiver(const Fd& network) : network_(network), inside_(connect_inside(network)) {}

  void give(const std::string& name) {
    const auto port = host_.find_interface(name);
    if (!port) throw Error("the host has no such interface");
    if ((port->flags & IFF_UP) == 0) return;  // The administrator has not set it up for scale-out.
    const std::string given_name = create(*port, name);
    if (given_name.empty()) return;
    const auto own = inside_.find_interface(given_name);
    if (!own) throw Error("it vanished");
    try {
      if (given_name != name) inside_.rename_and_bring_up(*own, name);
      inside_.copy_addresses_and_routes(hosts_addressing_, *port, *own);
    } catch (const SystemError&) {
      inside_.remove(*own);
      throw;
    }
  }

 private:
  // Returns the name that the new interface has. Empty if an earlier container of the pod has brought the
  // port.
  std::string create(const Interface& port, const std::string& name) {
    try {
      create_when_free(port, name, /*up=*/true);
      return name;
    } catch (const SystemError& error) {
      if (error.code != EEXIST) throw;
    }
    if (const auto present = inside_.find_interface(name)) {
      if (present->address == port.address) return {};
      throw Error("the container has another interface of that name");
    }
    // Older kernels look for a clash of names on the host's side.
    std::string temporary = "accel" + std::to_string(port.index);
    create_when_free(port, temporary, /*up=*/false);
    return temporary;
  }

  // A port takes one passthru macvlan, and the kernel frees a stopped container's a moment after it has gone.
  void create_when_free(const Interface& port, const std::string& name, bool up) {
    while (true) {
      try {
        return host_.create_passthru_macvlan(port, name, network_, up);
      } catch (const SystemError& error) {
        if (error.code == EBUSY) {
          throw Error("the host has it in a bond or a bridge")
              .with_remedy("take it out, or use host networking");
        }
        if (error.code != EINVAL && error.code != EADDRINUSE) throw;
        if (!deadline_) deadline_ = Clock::now() + std::chrono::seconds(2);
        if (Clock::now() > *deadline_) {
          throw Error("another container holds it").with_remedy("stop that one, or use host networking");
        }
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
      }
    }
  }

  const Fd& network_;
  NetworkNamespace host_;
  NetworkNamespace inside_;
  Addressing hosts_addressing_ = host_.read_addressing();
  std::optional<Clock::time_point> deadline_;  // All ports share one deadline.
};

}  // namespace

void add_ports(const std::vector<Port>& ports, const LiveProcess& container) {
  const Fd& network = container.namespaces().network();
  if (ports.empty() || !network) return;  // With host networking it has them all.
  if (is_rootless()) {
    container.warn(Problem::warning("a rootless container cannot be given scale-out ports")
                       .with_remedy("use host networking to train across nodes"));
    return;
  }
  PortGiver giver(network);
  for (const Port& port : ports) {
    try {
      giver.give(port.name);
    } catch (const Error& error) {
      const Problem problem =
          error.as_warning().with_prefix(fmt::format("cannot give the container port {}: ", port.name));
      if (port.is_required) throw Error(problem);
      container.warn(problem);
    }
  }
}

}  // namespace accel
