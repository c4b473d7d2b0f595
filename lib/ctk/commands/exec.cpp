#include <fmt/format.h>

#include <cstdlib>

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
  Bookkeeper books =
      books_of_caller(::getpid(), file_name(words.front()), image == words.end() ? "" : file_name(*image));
  const Plan plan = plan_for(start, file, books);
  if (books.record().has_reservation() && starts_instance(words)) {
    throw Error("free:N would reserve the devices only until this command returns, and an instance runs on")
        .with_remedy("name the instance's devices, or use `run` or `exec`");
  }
  report_warnings("accel-ctk", plan.problems);
  report_warnings("accel-ctk", lost_in_apptainer(plan, command.run));

  set_variables(apptainer_variables(plan, env, command.run));
  turn_engines_own_support_off();
  if (plan.cpus) set_own_cpus(parse_cpu_list(plan.cpus->value));
  exec_program(command.words.front(), command.words);
}

}  // namespace accel::ctk
