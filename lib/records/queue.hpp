#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "sys/fd.hpp"

// The queue of `accel-ctk wait`. Each entry is the name of an abstract socket, which every user can list and
// which the kernel removes when its process ends. No container's start looks at it.
namespace accel {

struct Ticket {
  enum class State {
    waiting,
    at_limit,  // Devices are free, but its user may have no more. It holds nobody up.
    starting,  // Its command runs, and has not yet taken its devices.
  };
  std::string queue;  // A vendor's name, or "any". Requests for different vendors wait apart.
  State state = State::waiting;
  std::uint64_t since = 0;  // In microseconds since 1970.
  pid_t pid = 0;
  uid_t user = 0;
  std::size_t count = 0;

  [[nodiscard]] bool is_starting() const { return state == State::starting; }
};

// The entry lasts as long as the descriptor.
Fd enter_queue(const Ticket& ticket);
// In the order of arrival.
std::vector<Ticket> read_queue();
std::vector<Ticket> parse_queue(std::string_view sockets);

// Empty while another process has that name.
Fd take_name(const std::string& name);

}  // namespace accel
