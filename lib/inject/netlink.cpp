#include "inject/netlink.hpp"

#include <linux/rtnetlink.h>
#include <sys/socket.h>

#include <algorithm>

#include "sys/bytes.hpp"
#include "sys/error.hpp"

namespace accel::netlink {
namespace {

std::size_t aligned(std::size_t size) { return (size + 3) / 4 * 4; }

void skip(std::string_view& bytes, std::size_t size) {
  bytes.remove_prefix(std::min(aligned(size), bytes.size()));
}

}  // namespace

std::string attribute(std::uint16_t type, std::string_view payload) {
  std::string bytes = bytes_of(rtattr{static_cast<std::uint16_t>(sizeof(rtattr) + payload.size()), type});
  bytes.append(payload);
  bytes.resize(aligned(bytes.size()));
  return bytes;
}

std::map<std::uint16_t, std::string> attributes_after(std::size_t header_size, std::string_view body) {
  std::map<std::uint16_t, std::string> attributes;
  for (skip(body, header_size); body.size() >= sizeof(rtattr);) {
    const auto header = value_of<rtattr>(body);
    if (header.rta_len < sizeof header) break;
    attributes[header.rta_type] = body.substr(sizeof header, header.rta_len - sizeof header);
    skip(body, header.rta_len);
  }
  return attributes;
}

Socket::Socket()
    : socket_(check(::socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_ROUTE), "open a netlink socket")) {}

std::vector<std::string> Socket::request(std::uint16_t type, std::uint16_t flags, const std::string& body,
                                         const std::string& action) {
  nlmsghdr header{};
  header.nlmsg_len = static_cast<std::uint32_t>(sizeof header + body.size());
  header.nlmsg_type = type;
  header.nlmsg_flags = static_cast<std::uint16_t>(flags | NLM_F_REQUEST | NLM_F_ACK);
  const std::string message = bytes_of(header) + body;
  check(::send(socket_.get(), message.data(), message.size(), 0), action);

  std::vector<std::string> replies;
  while (true) {
    const ssize_t size = check(::recv(socket_.get(), buffer_.data(), buffer_.size(), 0), action);
    for (std::string_view rest(buffer_.data(), static_cast<std::size_t>(size));
         rest.size() >= sizeof header;) {
      header = value_of<nlmsghdr>(rest);
      if (header.nlmsg_len < sizeof header) throw SystemError(action, EBADMSG);
      const std::string_view reply = rest.substr(sizeof header, header.nlmsg_len - sizeof header);
      if (header.nlmsg_type == NLMSG_ERROR || header.nlmsg_type == NLMSG_DONE) {
        if (const int result = value_of<int>(reply); result < 0) throw SystemError(action, -result);
        return replies;
      }
      replies.emplace_back(reply);
      skip(rest, header.nlmsg_len);
    }
  }
}

}  // namespace accel::netlink
