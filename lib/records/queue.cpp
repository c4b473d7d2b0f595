#include "records/queue.hpp"

#include <sys/socket.h>
#include <sys/un.h>

#include <cstddef>

#include "base/text.hpp"
#include "sys/error.hpp"
#include "sys/file.hpp"

namespace accel {
namespace {

constexpr std::string_view kPrefix = "accel-queue/";

}  // namespace

Fd take_name(const std::string& name) {
  Fd socket(check(::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0), "join the queue"));
  sockaddr_un address{.sun_family = AF_UNIX};
  const std::size_t size =
      (std::string(kPrefix) + name).copy(&address.sun_path[1], sizeof address.sun_path - 1);
  const auto length = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + 1 + size);
  if (::bind(socket.get(), reinterpret_cast<const sockaddr*>(&address), length) == 0) return socket;
  if (errno != EADDRINUSE) check(-1, "join the queue");
  return {};
}

Fd enter_queue(const Ticket& ticket) {
  return take_name(fmt::format("{}/{}/{}/{}/{}/{}", ticket.queue, static_cast<int>(ticket.state),
                               ticket.since, ticket.pid, ticket.user, ticket.count));
}

std::vector<Ticket> parse_queue(std::string_view sockets) {
  std::vector<Ticket> tickets;
  for (const std::string& line : split(sockets, "\n")) {
    const std::size_t name = line.find(fmt::format(" @{}", kPrefix));
    const Strings parts = name == std::string::npos ? Strings{} : split(line.substr(name), "/");
    if (parts.size() != 7) continue;
    tickets.push_back({parts[1], static_cast<Ticket::State>(parse_number<std::uint8_t>(parts[2]).value_or(0)),
                       parse_number(parts[3]).value_or(0), parse_number<pid_t>(parts[4]).value_or(0),
                       parse_number<uid_t>(parts[5]).value_or(0),
                       parse_number<std::uint16_t>(parts[6]).value_or(0)});
  }
  std::sort(tickets.begin(), tickets.end(), [](const Ticket& a, const Ticket& b) {
    return std::pair(a.since, a.pid) < std::pair(b.since, b.pid);
  });
  return tickets;
}

std::vector<Ticket> read_queue() { return parse_queue(read_attribute("/proc/net/unix")); }

}  // namespace accel
