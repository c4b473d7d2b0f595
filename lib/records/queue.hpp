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
  std::string queue;         // Requests for different vendors wait apart.
  bool is_starting = false;  // Its command runs, and has not yet taken its devices.
  std::uint64_t since = 0;   // In microseconds since 1970.
  pid_t pid = 0;
  uid_t user = 0;
  std::size_t count = 0;
};

// The entry lasts as long as the descriptor.
Fd enter_queue(const Ticket& ticket);
// In the order of arrival.
std::vector<Ticket> read_queue();
std::vector<Ticket> parse_queue(std::string_view sockets);

// Empty while another process has that name.
Fd take_name(const std::string& name);

}  // namespace accel
