#pragma once

#include <cstdint>
#include <cstring>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "sys/fd.hpp"

// Just enough rtnetlink. Debian has no static libmnl, and libnl needs getaddrinfo, which a static program
// cannot use.
namespace accel::netlink {

// Zero-filled where `bytes` is too short.
template <typename Plain>
Plain value_of(std::string_view bytes) {
  Plain value{};
  bytes.copy(reinterpret_cast<char*>(&value), sizeof value);
  return value;
}

// A message's body is a fixed header and then attributes, so bodies are built by joining these.
std::string attribute(std::uint16_t type, std::string_view payload);
std::map<std::uint16_t, std::string> attributes_after(std::size_t header_size, std::string_view body);

// Talks to the network namespace that the process was in when it made the socket.
class Socket {
 public:
  Socket();
  // The bodies of the replies. Throws SystemError, with `action` in its message.
  std::vector<std::string> request(std::uint16_t type, std::uint16_t flags, const std::string& body,
                                   const std::string& action);

 private:
  Fd socket_;
  std::string buffer_ = std::string(32768, '\0');  // The most that the kernel sends at once.
};

}  // namespace accel::netlink
