#include "sys/process.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sched.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <memory>
#include <thread>
#include <tuple>

#include "base/text.hpp"
#include "sys/error.hpp"
#include "sys/file.hpp"

namespace accel {
namespace {

std::vector<char*> pointers_to(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

bool succeeds_within(pid_t child, std::chrono::seconds limit) {
  const auto deadline = std::chrono::steady_clock::now() + limit;
  while (std::chrono::steady_clock::now() < deadline) {
    int outcome = 0;
    if (check(::waitpid(child, &outcome, WNOHANG), "wait for a child") == child) return outcome == 0;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  ::kill(child, SIGKILL);  // Not waited for: a process that is stuck in a driver cannot die.
  return false;
}

}  // namespace

std::string sibling_program(const std::string& name) {
  const auto self = link_target("/proc/self/exe");
  if (!self) check(-1, "read /proc/self/exe");
  return self->substr(0, self->rfind('/') + 1) + name;
}

std::string own_path() {
  const char* path = std::getenv("PATH");
  return fmt::format("{}:/usr/local/sbin:/usr/local/bin:{}", path == nullptr ? "" : path, kSystemPath);
}

std::string find_program(const std::string& name, std::string_view path) {
  const auto self = status("/proc/self/exe");
  for (const std::string& directory : split(path, ":")) {
    std::string candidate = name.starts_with('/') ? name : directory + "/" + name;
    // A relative entry would be looked for in the bundle.
    const auto file = candidate.starts_with('/') ? status(candidate) : std::nullopt;
    if (file && S_ISREG(file->st_mode) && (file->st_mode & 0111U) != 0 &&
        !(self && is_same_file(*self, *file)))
      return candidate;
  }
  return {};
}

std::vector<std::string> own_environment() {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) entries.emplace_back(*entry);
  return entries;
}

Fd standard_error_of(pid_t pid) {
  const Fd process(::syscall(SYS_pidfd_open, pid, 0));
  return Fd(::syscall(SYS_pidfd_getfd, process.get(), STDERR_FILENO, 0));
}

void keep_exit_statuses() { std::ignore = std::signal(SIGCHLD, SIG_DFL); }

void exec_program(const std::string& program, const std::vector<std::string>& arguments) {
  const std::vector<char*> pointers = pointers_to(arguments);
  ::execvp(program.c_str(), pointers.data());
  const int code = errno;
  throw SystemError("run " + program, code);
}

int exit_status_of(int outcome) {
  return WIFEXITED(outcome) ? WEXITSTATUS(outcome) : 128 + WTERMSIG(outcome);
}

std::optional<int> run_and_wait(const std::vector<std::string>& arguments) {
  keep_exit_statuses();
  pid_t child = 0;
  if (::posix_spawn(&child, arguments[0].c_str(), nullptr, nullptr, pointers_to(arguments).data(), environ) !=
      0) {
    return std::nullopt;
  }
  int outcome = 0;
  check(::waitpid(child, &outcome, 0), "wait for", arguments[0]);
  return exit_status_of(outcome);
}

std::optional<std::string> output_of(const std::vector<std::string>& arguments,
                                     const std::vector<std::string>& environment,
                                     std::chrono::seconds limit) {
  keep_exit_statuses();
  const Fd output(check(::memfd_create("output", MFD_CLOEXEC), "make a buffer for", arguments[0]));
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_adddup2(&actions, output.get(), STDOUT_FILENO);
  ::posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  ::posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  pid_t child = 0;
  const int failure = ::posix_spawn(&child, arguments[0].c_str(), &actions, nullptr,
                                    pointers_to(arguments).data(), pointers_to(environment).data());
  ::posix_spawn_file_actions_destroy(&actions);
  if (failure != 0 || !succeeds_within(child, limit)) return std::nullopt;
  check(::lseek(output.get(), 0, SEEK_SET), "read the output of", arguments[0]);
  return read_all(output.get(), arguments[0]);
}

std::set<unsigned> own_cpus() {
  cpu_set_t mask{};
  check(::sched_getaffinity(0, sizeof mask, &mask), "read this process's CPUs");
  std::set<unsigned> cpus;
  for (unsigned cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &mask)) cpus.insert(cpu);
  }
  return cpus;
}

void set_own_cpus(const std::set<unsigned>& cpus) {
  cpu_set_t mask{};
  for (const unsigned cpu : cpus) CPU_SET(cpu, &mask);
  check(::sched_setaffinity(0, sizeof mask, &mask), "set this process's CPUs");
}

}  // namespace accel
