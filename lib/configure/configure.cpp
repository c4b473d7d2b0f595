#include "configure/configure.hpp"

#include <fcntl.h>

#include <cstdlib>
#include <filesystem>
#include <map>
#include <nlohmann/json.hpp>

#include "base/problem.hpp"
#include "configure/edit/toml_text.hpp"
#include "configure/engines/distributions.hpp"
#include "configure/engines/docker_daemon.hpp"
#include "configure/engines/engine.hpp"
#include "configure/engines/handlers.hpp"
#include "configure/loaded.hpp"
#include "model/settings.hpp"
#include "sys/error.hpp"
#include "sys/file.hpp"
#include "sys/process.hpp"
#include "sys/replace.hpp"

namespace accel::configure {
namespace {

using Engine = Proposal (*)(const Options&, const std::string&);

Engine engine_named(const std::string& name) {
  const std::map<std::string, Engine> engines{{"docker", for_docker},       {"containerd", for_containerd},
                                              {"crio", for_crio},           {"podman", for_podman},
                                              {"apptainer", for_apptainer}, {"enroot", for_enroot}};
  const auto found = engines.find(name);
  if (found != engines.end()) return found->second;
  throw Error("unknown engine \"{}\"", excerpt(name))
      .with_remedy("choose docker, containerd, crio, podman, apptainer or enroot");
}

bool is_containerd_1() {
  // As in "containerd github.com/containerd/containerd v1.7.27 05044ec".
  return starts_with_any(version_of("containerd"), std::array{"1.", "v1."});
}

bool calls_no_runtime(const Options& options) {
  return options.engine == "apptainer" || options.engine == "enroot";
}

std::string program_for(const Options& options) {
  const char* name = calls_no_runtime(options) ? "accel-container-hook" : kRuntimeProgram;
  return options.program_directory.empty() ? sibling_program(name) : options.program_directory + "/" + name;
}

// Our runtime reads this file, so that each engine's containers keep the runc or crun that they had.
void note_low_level_runtime(const Options& options, Proposal& proposal) {
  const std::string& runtime = proposal.low_level_runtime;
  const bool is_needed =
      !options.remove && is_runc_or_crun(runtime) && runtime != Settings{}.runtimes.front();
  const std::string setting = "runtimes = " + toml_array({runtime});
  if (::geteuid() == 0 || options.config_file.empty()) {
    const std::string path = fmt::format("{}/{}.toml", kEnginesDirectory, options.engine);
    // A run on some other file, such as a copy to try things on, must not undo the engine's real note.
    const std::string source = proposal.changes.empty() ? "" : printable(proposal.changes.front().path);
    const std::string heading =
        fmt::format("# Written by `accel-ctk configure {}` for {}.\n", options.engine, source);
    if (!options.config_file.empty() && exists(path) && !read_config(path).starts_with(heading)) return;
    const std::string text =
        fmt::format("{}# The setting `runtimes` in ../config.toml overrides it.\n{}\n", heading, setting);
    proposal.changes.insert(proposal.changes.begin(), own_file(path, is_needed ? text : ""));
  } else if (is_needed) {
    proposal.notes.push_back(fmt::format("This engine uses {}. To keep that, have root put {} in {}.",
                                         runtime, setting, kSettingsPath));
  }
}

void import_settings(const SettingsSources& sources, const Options& options, Proposal& proposal) {
  ImportedSettings imported;
  for (const SettingsSource& source : sources)
    source.read_file(source.find_file(proposal.replaced), imported);
  add_imported_settings(imported, std::string(kSettingsPath), proposal);
  if (::geteuid() == 0 || options.config_file.empty() || imported.values.empty()) return;
  // A user who sets up a rootless engine cannot write the host's settings, and can open only what the host
  // lets them.
  if (!difference(proposal.changes.front()).empty())
    proposal.notes.emplace_back("Only root can import the settings of the vendor's toolkit.");
  proposal.changes.erase(proposal.changes.begin());
}

// One line, or nothing if the link is as it should be.
std::string link_difference(const std::string& link, const std::string& hook, bool remove) {
  const auto target = link_target(link);
  if (link.empty() || (remove ? !target : target == hook)) return {};
  return printable(remove ? "unlink " + link : fmt::format("link {} -> {}", link, hook)) + "\n";
}

void write(const Proposal& proposal, const std::string& program, bool remove) {
  const std::string directory = parent_path(proposal.hook_link);
  const bool relink = !link_difference(proposal.hook_link, program, remove).empty();
  if (relink && !remove) {
    if (!exists(directory)) check(::mkdir(directory.c_str(), 0755), "create", directory);
    replace_symlink_in(open_file(directory, O_PATH | O_DIRECTORY), file_name(proposal.hook_link), program);
  }
  for (const Change& change : proposal.changes) commit(change);
  for (const std::string& path : proposal.obsolete) check(::unlink(path.c_str()), "remove", path);
  if (relink && remove) {
    check(::unlink(proposal.hook_link.c_str()), "remove", proposal.hook_link);
    remove_if_ours_and_empty(directory);
  }
}

void write_with_advice(const Proposal& proposal, const std::string& program, bool remove) {
  ::umask(022);  // Rootless Podman and Apptainer read the directories that we make.
  try {
    write(proposal, program, remove);
  } catch (const SystemError& error) {
    if (error.code != EACCES) throw;
    throw error.with_remedy("run this as root, or name a file of your own with --config");
  }
}

// With --json, the text for people goes to standard error.
void show(const Options& options, const std::string& text) {
  write_all(options.as_json || options.talks_on_stderr ? STDERR_FILENO : STDOUT_FILENO, text, "the output");
}
void say(const Options& options, const std::string& line) { show(options, printable(line) + "\n"); }

// A user's own Docker is another daemon than root's, with a file of its own.
Options for_callers_docker(Options options) {
  options.is_rootless = options.engine == "docker" && ::geteuid() != 0 &&
                        (!options.config_file.empty() || has_rootless_docker());
  if (options.is_rootless && options.config_file.empty())
    options.config_file = find_docker_daemon(options).value_or(DockerDaemon{}).config_file;
  if (!options.config_file.empty()) options.config_file = std::filesystem::absolute(options.config_file);
  return options;
}

std::optional<DockerDaemon> docker_of(const Options& options) {
  return options.engine == "docker" ? find_docker_daemon(options) : std::nullopt;
}

Options with_names_in_use(Options options) {
  if (!options.remove || options.hook) return options;
  if (const auto docker = docker_of(options)) options.names_in_use = docker_names_in_use(*docker);
  if (options.engine == "podman" && options.config_file.empty()) options.names_in_use = podman_names_in_use();
  return with_pods_considered(options);
}

// Said whether or not a file has changed.
Strings standing_notes(const Options& options, const Proposal& proposal,
                       const std::optional<DockerDaemon>& docker) {
  Strings notes;
  if (!proposal.kept_names.empty()) {
    notes.push_back(fmt::format("{} Once they are deleted, run `accel-ctk configure {} --remove{}` again.",
                                kept_names_text(options.engine, proposal), options.engine,
                                options.engine == "podman" ? "" : " --restart"));
  }
  if (docker && !options.remove && docker->has_missed_gpus_hook()) {
    notes.push_back(
        fmt::format("Docker started before {} was installed. Unless that name was there already, `docker run "
                    "--gpus` needs "
                    "`systemctl {}restart docker`, which stops running containers.",
                    kGpusFlagHook, options.is_rootless ? "--user " : ""));
  }
  return notes;
}

// The fields are a promise to scripts, and docs/reference/configure.md lists them.
void print_json(const Outcome& outcome, const std::string& restart_command, bool has_restarted) {
  const nlohmann::json json{
      {"changed", !outcome.changed_files.empty()},
      {"files", outcome.changed_files},
      {"notes", outcome.proposal.notes},
      {"restart_command", restart_command.empty() ? nlohmann::json() : nlohmann::json(restart_command)},
      {"restart_stops_containers", !outcome.proposal.restart_warning.empty()},
      {"restarted", has_restarted}};
  write_all(STDOUT_FILENO, json.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + "\n",
            "the output");
}

}  // namespace

Proposal propose(const Options& options) {
  Options complete = options;
  if (!options.config_file.empty()) complete.config_file = std::filesystem::absolute(options.config_file);
  complete.imports_replace_sections = options.engine == "containerd" && !options.remove && is_containerd_1();
  Proposal proposal = engine_named(options.engine)(complete, program_for(options));
  if (!calls_no_runtime(options) && !options.hook && !options.removes_only_that_name &&
      !options.keeps_handlers)
    note_low_level_runtime(options, proposal);
  return proposal;
}

std::string kept_names_text(const std::string& engine, const Proposal& proposal) {
  if (!proposal.handlers.empty()) {
    return fmt::format(
        "Our handlers stay in {}, because pods still use our runtime, and need them for `kubectl exec` and "
        "to stop: {}.",
        engine, join(proposal.kept_names, ", "));
  }
  return fmt::format(
      "{} still has these runtime names, which now run plain runc or crun, because containers may use them: "
      "{}.",
      engine, join(proposal.kept_names, ", "));
}

Outcome show_and_write(const Options& options, const SettingsSources& vendors_settings) {
  const Fd lock = lock_out_other_runs();
  const std::string program = program_for(options);
  if (const auto docker = options.dry_run ? std::nullopt : docker_of(options)) finish_docker_reload(*docker);
  Outcome outcome{propose(with_names_in_use(options))};
  Proposal& proposal = outcome.proposal;
  if (options.replace) import_settings(vendors_settings, options, proposal);

  const auto show_change = [&](const std::string& path, const std::string& text) {
    if (!text.empty()) outcome.changed_files.push_back(path);
    show(options, text);
  };
  show_change(proposal.hook_link, link_difference(proposal.hook_link, program, options.remove));
  for (const Change& change : proposal.changes) show_change(change.path, difference(change));
  for (const std::string& path : proposal.obsolete) show_change(path, "unlink " + printable(path) + "\n");
  if (outcome.changed_files.empty()) {
    const EngineState engine = ask_engine(proposal);
    if (engine.kind != EngineState::Kind::stale)
      return {
          {.changes = proposal.changes, .kept_names = proposal.kept_names, .handlers = proposal.handlers}};
    proposal.notes.push_back(
        fmt::format("The files are right, but the running {} {}.", options.engine, engine.why));
  }
  if (!proposal.restart_warning.empty()) proposal.notes.push_back(proposal.restart_warning);
  for (const std::string& note : proposal.notes) say(options, "Note: " + note);
  if (options.dry_run) {
    say(options, "Dry run: nothing was written.");
  } else {
    if (options.before_writing) options.before_writing(proposal);
    write_with_advice(proposal, program, options.remove);
  }
  return outcome;
}

Outcome run(const Options& given, const SettingsSources& vendors_settings) {
  const Options options = for_callers_docker(given);
  if (options.remove && (options.set_as_default || options.replace)) {
    throw Error("--remove cannot be combined with --set-as-default or --replace");
  }
  if (options.hook && (options.engine != "podman" || options.set_as_default)) {
    throw Error("--hook is only for podman, and cannot be combined with --set-as-default");
  }
  if (options.builds && options.engine != "docker") throw Error("--builds is only for docker");
  if (!options.distribution.empty()) find_distribution(options);  // It refuses one of another engine.
  Strings programs{parent_path(program_for(options)) + "/accel-container-hook"};
  for (const char* name : kRuntimeNames) {
    if (!calls_no_runtime(options)) programs.push_back(program_for_name(name, program_for(options)));
  }
  for (const std::string& program : programs) {
    if (!options.remove && !exists(program))
      throw Error("{} is missing", program).with_remedy("install it beside accel-ctk");
  }
  Outcome outcome = show_and_write(options, vendors_settings);
  Proposal& proposal = outcome.proposal;
  const auto docker = docker_of(options);
  const bool restarts = options.restart && !options.dry_run;
  // An earlier run may have written the file and not reloaded Docker.
  if (restarts && proposal.restart.empty() && docker && has_loaded_runtimes(*docker) == false)
    proposal.restart = {"reload", "docker"};
  if (outcome.changed_files.empty())
    say(options, options.restart && proposal.restart.empty() ? "Nothing to change, so nothing is restarted."
                                                             : "Nothing to change.");
  for (const std::string& note : standing_notes(options, proposal, docker)) {
    say(options, "Note: " + note);
    proposal.notes.push_back(note);
  }
  std::string command = restart_command(proposal);
  const bool needs_restart = !command.empty() && !options.dry_run;
  if (needs_restart && restarts) {
    const bool reloads_docker = docker && docker->pid != 0 && proposal.restart[0] == "reload";
    command = reloads_docker ? reload_docker(*docker) : restart_engine(proposal);
    wait_until_loaded(proposal, std::chrono::seconds(20));
  }
  if (needs_restart) say(options, (restarts ? "Ran: " : "This takes effect after: ") + command);
  if (options.as_json) print_json(outcome, command, needs_restart && restarts);
  return outcome;
}

}  // namespace accel::configure
