#include "sys/child.hpp"

#include <fcntl.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstdint>

#include "sys/bytes.hpp"
#include "sys/error.hpp"
#include "sys/file.hpp"

namespace accel {
namespace {

using Length = std::uint32_t;

// Room for an image's linker cache and its three other loader files, each at the limit.
constexpr std::size_t kLargestReply = 5 * kLargestFile;

std::string encode(const Reply& reply) {
  std::string bytes;
  for (const std::string& part : reply) bytes.append(bytes_of(static_cast<Length>(part.size()))).append(part);
  return bytes;
}

// The child may have been taken over by what it read, so no length is trusted.
Reply decode(std::string_view bytes, const std::string& name) {
  Reply reply;
  while (!bytes.empty()) {
    Length length = 0;
    bytes.copy(reinterpret_cast<char*>(&length), sizeof length);
    if (bytes.size() < sizeof length + std::size_t{length})
      throw std::runtime_error(name + " sent a broken reply");
    reply.emplace_back(bytes.substr(sizeof length, length));
    bytes.remove_prefix(sizeof length + length);
  }
  return reply;
}

// Exits with 0 after writing the reply, or with 1 after writing the message of an exception.
[[noreturn]] void serve(int descriptor, const std::function<Reply(int)>& work) noexcept {
  try {
    write_all(descriptor, encode(work(descriptor)), "a reply");
    ::_exit(0);
  } catch (const std::bad_alloc&) {
    write_line(descriptor, "out of memory");
  } catch (const std::exception& error) {
    write_line(descriptor, error.what());
  }
  ::_exit(1);
}

}  // namespace

Reply run_in_child(const std::string& name, const std::function<Reply(int)>& work) {
  std::array<int, 2> ends{};
  check(::pipe2(ends.data(), O_CLOEXEC), "start", name);
  const Fd from_child(ends[0]);
  Fd to_parent(ends[1]);
  to_parent = Fd(check(::fcntl(to_parent.get(), F_DUPFD_CLOEXEC, kLowestReplyDescriptor), "start", name));
  const pid_t child = check(::fork(), "start", name);
  if (child == 0) serve(to_parent.get(), work);
  to_parent = Fd();

  const std::string bytes = read_all(from_child.get(), "the reply of " + name, kLargestReply);
  int outcome = 0;
  check(::waitpid(child, &outcome, 0), "wait for", name);
  if (WIFSIGNALED(outcome))
    throw std::runtime_error(name + " was killed by signal " + std::to_string(WTERMSIG(outcome)));
  if (outcome != 0) throw std::runtime_error(bytes.substr(0, bytes.size() - 1));
  return decode(bytes, name);
}

}  // namespace accel
