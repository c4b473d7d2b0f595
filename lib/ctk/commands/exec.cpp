#include <fcntl.h>
#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <tuple>

#include "app/plan_for.hpp"
#include "app/report.hpp"
#include "app/start.hpp"
#include "app/vendors.hpp"
#include "ctk/commands/apptainer_command.hpp"
#include "ctk/commands/commands.hpp"
#include "host/settings/file.hpp"
#include "sys/error.hpp"
#include "sys/process.hpp"

namespace accel::ctk {
namespace {

void set_variables(const Environment& variables) {
  for (const std::string& entry : variables.entries) {
    const std::string name = entry.substr(0, entry.find('='));
    check(::setenv(name.c_str(), entry.substr(name.size() + 1).c_str(), 1), "set", name);
  }
}

bool starts_instance(const Strings& words) {
  return std::adjacent_find(words.begin(), words.end(), [](const std::string& noun, const std::string& verb) {
           return noun == "instance" && (verb == "start" || verb == "run");
         }) != words.end();
}

// An instance outlives the command that starts it, and a record counts only while its process runs. So the
// command runs below a process that adopts the instance and ends with it. Returns that one's id, in the
// process that is to become the command. The original process only passes on the command's exit status.
pid_t fork_below_instances_keeper() {
  std::array<int, 2> ends{};
  check(::pipe2(ends.data(), O_CLOEXEC), "start the instance");
  keep_exit_statuses();
  int exit_status = 1;
  if (check(::fork(), "start the instance") != 0) {
    ::close(ends[1]);
    ::_exit(::read(ends[0], &exit_status, sizeof exit_status) > 0 ? exit_status : 1);
  }
  check(::prctl(PR_SET_CHILD_SUBREAPER, 1), "start the instance");
  const pid_t command = check(::fork(), "start the instance");
  if (command == 0) return ::getppid();
  ::setsid();
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
  ::dup2(ends[1], STDIN_FILENO);
  ::closefrom(STDOUT_FILENO);  // Whoever reads the command's output must not wait for the instance.
  int outcome = 0;
  for (pid_t ended = 0; (ended = ::wait(&outcome)) > 0;) {
    exit_status = exit_status_of(outcome);
    if (ended == command) std::ignore = ::write(STDIN_FILENO, &exit_status, sizeof exit_status);
  }
  ::_exit(0);
}

// The other ways to say --nv and --rocm: the user's variables, and `always use` in the site's file.
void turn_engines_own_support_off() {
  for (const Vendor& vendor : vendors()) {
    for (const char* prefix : {"APPTAINER_", "SINGULARITY_"}) {
      for (const std::string_view flag : vendor.apptainer_flags) {
        set_variables({{prefix + variable_for_flag(flag) + "=0"}});
        if (flag == vendor.apptainer_flags.front())
          set_variables({{prefix + variable_for_flag(flag) + "_OFF=1"}});
      }
    }
  }
}

}  // namespace

void exec(const Strings& words) {
  const Environment env{own_environment()};
  const ApptainerCommand command = read_apptainer_command(words, env);
  const SettingsFile file = load_settings(vendors());
  Environment wishes = env;
  append(wishes.entries, command.flags_requests.entries);
  Start start = start_as_caller(kApptainerRoute, command.container, wishes, std::nullopt, file.settings);
  start.asker.vendors_named_by_flag = command.vendors_named_by_flag;
  const auto image = std::find_if(words.begin(), words.end(),
                                  [](const std::string& word) { return word.ends_with(".sif"); });
  const pid_t holder = starts_instance(words) ? fork_below_instances_keeper() : ::getpid();
  Bookkeeper books =
      books_of_caller(holder, file_name(words.front()), image == words.end() ? "" : file_name(*image));
  const Plan plan = plan_for(start, file, books);
  report_warnings("accel-ctk", plan.problems);
  report_warnings("accel-ctk", lost_in_apptainer(plan, command.run));

  set_variables(apptainer_variables(plan, env, command.run));
  turn_engines_own_support_off();
  if (plan.cpus) set_own_cpus(parse_cpu_list(plan.cpus->value));
  exec_program(command.words.front(), command.words);
}

}  // namespace accel::ctk
