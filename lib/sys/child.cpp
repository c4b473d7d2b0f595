#include "sys/child.hpp"

#include <fcntl.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstdint>

#include "sys/bytes.hpp"
#include "sys/error.hpp"
#include "sys/file.hpp"
#include "sys/process.hpp"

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
    if (bytes.size() < sizeof length + std::size_t{length}) throw Error("{} sent a broken reply", name);
    reply.emplace_back(bytes.substr(sizeof length, length));
    bytes.remove_prefix(sizeof length + length);
  }
  return reply;
}

// Exits with 0 after writing the reply, or with 1 after writing the two parts of a problem.
[[noreturn]] void serve(int descriptor, const std::function<Reply(int)>& work) noexcept {
  Reply reply;
  int status = 1;
  try {
    reply = work(descriptor);
    status = 0;
  } catch (const Error& error) {
    reply = {error.problem().what, error.problem().remedy};
  } catch (const std::bad_alloc&) {
    reply = {"out of memory", ""};
  } catch (const std::exception& error) {
    reply = {error.what(), ""};
  }
  write_all(descriptor, encode(reply), "a reply");
  ::_exit(status);
}

}  // namespace

Reply run_in_child(const std::string& name, const std::function<Reply(int)>& work) {
  std::array<int, 2> ends{};
  check(::pipe2(ends.data(), O_CLOEXEC), "start", name);
  const Fd from_child(ends[0]);
  Fd to_parent(ends[1]);
  to_parent = Fd(check(::fcntl(to_parent.get(), F_DUPFD_CLOEXEC, kLowestReplyDescriptor), "start", name));
  keep_exit_statuses();
  const pid_t child = check(::fork(), "start", name);
  if (child == 0) serve(to_parent.get(), work);
  to_parent = Fd();

  const std::string bytes = read_all(from_child.get(), "the reply of " + name, kLargestReply);
  int outcome = 0;
  check(::waitpid(child, &outcome, 0), "wait for", name);
  if (WIFSIGNALED(outcome))
    throw Error("{} was killed by signal {}", name, std::to_string(WTERMSIG(outcome)));
  Reply reply = decode(bytes, name);
  if (outcome == 0) return reply;
  if (reply.size() != 2) throw Error("{} exited with status {}", name, WEXITSTATUS(outcome));
  throw Error(Problem{Severity::error, reply[0], reply[1]});
}

}  // namespace accel
