#include "sys/system_log.hpp"

#include <sys/socket.h>
#include <sys/un.h>
#include <syslog.h>

#include "base/text.hpp"
#include "sys/fd.hpp"

namespace accel {

void write_to_system_log(Severity severity, const std::string& text) {
  constexpr std::size_t kLongest = 2000;
  const std::string line = fmt::format("<{}>accel-container-runtime[{}]: {}",
                                       LOG_DAEMON | (severity == Severity::note ? LOG_INFO : LOG_WARNING),
                                       ::getpid(), printable(text).substr(0, kLongest));
  const sockaddr_un address{AF_UNIX, "/dev/log"};
  const Fd log(::socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  ::sendto(log.get(), line.data(), line.size(), MSG_NOSIGNAL, reinterpret_cast<const sockaddr*>(&address),
           sizeof address);
}

}  // namespace accel
