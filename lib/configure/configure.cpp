#include "configure/configure.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <cstdlib>
#include <filesystem>
#include <map>

#include "configure/engine.hpp"
#include "configure/restart.hpp"
#include "configure/toml_text.hpp"
#include "configure/vendor_settings.hpp"
#include "model/refusal.hpp"
#include "sys/error.hpp"
#include "sys/file.hpp"
#include "sys/process.hpp"
#include "sys/replace.hpp"

namespace accel::configure {
namespace {

using Engine = Proposal (*)(const Options&, const std::string&);

Engine engine_named(const std::string& name) {
  const std::map<std::string, Engine> engines{{"docker", for_docker},
                                              {"containerd", for_containerd},
                                              {"crio", for_crio},
                                              {"podman", for_podman},
                                              {"apptainer", for_apptainer}};
  const auto found = engines.find(name);
  if (found != engines.end()) return found->second;
  throw Refusal("unknown engine \"{}\"; choose docker, containerd, crio, podman or apptainer", excerpt(name));
}

bool is_containerd_1() {
  const auto version =
      output_of({"/usr/bin/env", "containerd", "--version"}, own_environment(), std::chrono::seconds(20));
  // As in "containerd github.com/containerd/containerd v1.7.27 05044ec".
  const Strings words = split(version.value_or(""), " ");
  return words.size() > 2 && starts_with_any(words[2], std::array{"1.", "v1."});
}

std::string program_for(const Options& options) {
  return sibling_program(options.engine == "apptainer" ? "accel-container-hook" : kRuntimeProgram);
}

// Our runtime reads this file, so that each engine's containers keep the runc or crun that they had.
void note_low_level_runtime(const Options& options, Proposal& proposal) {
  const std::string& runtime = proposal.low_level_runtime;
  const bool is_needed =
      !options.remove && is_runc_or_crun(runtime) && runtime != Settings{}.runtimes.front();
  const std::string setting = "runtimes = " + toml_array({runtime});
  if (::geteuid() == 0 || options.config_file.empty()) {
    const std::string text = fmt::format(
        "# Written by `accel-ctk configure {}`. The setting `runtimes` in ../config.toml overrides it.\n{}\n",
        options.engine, setting);
    proposal.changes.insert(
        proposal.changes.begin(),
        own_file(fmt::format("{}/{}.toml", kEnginesDirectory, options.engine), is_needed ? text : ""));
  } else if (is_needed) {
    proposal.notes.push_back(fmt::format("This engine uses {}. To keep that, have root put {} in {}.",
                                         runtime, setting, kSettingsPath));
  }
}

// Runs exclude each other, because each reads several files before it writes any. Only root can open root's
// lock, so no user can hold it up.
Fd lock_out_other_runs() {
  const char* home = std::getenv("HOME");
  Fd lock(::geteuid() == 0 ? ::open("/run/accel-ctk.lock", O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600)
                           : -1);
  for (const char* directory : {home == nullptr ? "/" : home, "/"}) {
    if (!lock) lock = Fd(::open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  }
  check(::flock(lock.get(), LOCK_EX), "wait for another run of accel-ctk configure");
  return lock;
}

VendorFiles vendor_files(const Proposal& proposal) {
  VendorFiles files;
  for (const std::string& program : proposal.replaced) {
    // NVIDIA's GPU Operator keeps the settings beside the programs.
    const std::string beside = parent_path(program) + "/.config/nvidia-container-runtime/config.toml";
    if (program.starts_with('/') && exists(beside)) files.nvidia = beside;
  }
  return files;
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
    ::rmdir(directory.c_str());  // It stays if somebody else has put a file there.
  }
}

void write_or_advise(const Proposal& proposal, const std::string& program, bool remove) {
  ::umask(022);  // Rootless Podman and Apptainer read the directories that we make.
  try {
    write(proposal, program, remove);
  } catch (const SystemError& error) {
    if (error.code != EACCES) throw;
    throw Refusal("{}; run this as root, or name a file of your own with --config", error.what());
  }
}

void say(const std::string& line) { write_all(STDOUT_FILENO, printable(line) + "\n", "the output"); }

// Prints the changes and makes them. Returns the proposal if it wrote anything.
std::optional<Proposal> show_and_write(const Options& options) {
  const Fd lock = lock_out_other_runs();
  const std::string program = program_for(options);
  Proposal proposal = propose(options);
  if (options.replace) import_vendor_settings(vendor_files(proposal), proposal);

  std::string differences = link_difference(proposal.hook_link, program, options.remove);
  for (const Change& change : proposal.changes) differences += difference(change);
  for (const std::string& path : proposal.obsolete) differences += "unlink " + printable(path) + "\n";
  if (differences.empty()) {
    say(options.restart ? "Nothing to change, so nothing is restarted." : "Nothing to change.");
    return std::nullopt;
  }
  write_all(STDOUT_FILENO, differences, "the output");
  for (const std::string& note : proposal.notes) say("Note: " + note);
  if (!proposal.restart_warning.empty()) say("Note: " + proposal.restart_warning);
  if (options.dry_run) {
    say("Dry run: nothing was written.");
    return std::nullopt;
  }
  write_or_advise(proposal, program, options.remove);
  return proposal;
}

}  // namespace

Proposal propose(const Options& options) {
  Options complete = options;
  if (!options.config_file.empty()) complete.config_file = std::filesystem::absolute(options.config_file);
  complete.imports_replace_sections = options.engine == "containerd" && !options.remove && is_containerd_1();
  Proposal proposal = engine_named(options.engine)(complete, program_for(options));
  if (options.engine != "apptainer" && !options.hook) note_low_level_runtime(options, proposal);
  return proposal;
}

void run(const Options& options) {
  if (options.remove && (options.set_as_default || options.replace)) {
    throw Refusal("--remove cannot be combined with --set-as-default or --replace");
  }
  if (options.hook && (options.engine != "podman" || options.set_as_default)) {
    throw Refusal("--hook is only for podman, and cannot be combined with --set-as-default");
  }
  if (!options.remove && !exists(program_for(options))) {
    throw Refusal("{} is missing; install it beside accel-ctk", program_for(options));
  }
  const auto written = show_and_write(options);
  if (!written || written->restart.empty()) return;
  say(options.restart ? "Ran: " + restart_engine(*written, !options.remove)
                      : "This takes effect after: " + restart_command(*written));
}

}  // namespace accel::configure
