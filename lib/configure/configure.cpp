#include "configure/configure.hpp"

#include <fcntl.h>

#include <filesystem>
#include <map>

#include "configure/engine.hpp"
#include "configure/vendor_settings.hpp"
#include "model/refusal.hpp"
#include "sys/error.hpp"
#include "sys/file.hpp"
#include "sys/process.hpp"

namespace accel::configure {
namespace {

using Engine = Proposal (*)(const Options&, const std::string&);

Engine engine_named(const std::string& name) {
  const std::map<std::string, Engine> engines{{"docker", for_docker}, {"containerd", for_containerd},
                                              {"crio", for_crio},     {"cri-o", for_crio},
                                              {"podman", for_podman}, {"apptainer", for_apptainer}};
  const auto found = engines.find(lower(name));
  if (found != engines.end()) return found->second;
  throw Refusal("unknown engine \"{}\"; choose docker, containerd, crio, podman or apptainer", excerpt(name));
}

Options with_absolute_path(Options options) {
  if (!options.config_file.empty()) options.config_file = std::filesystem::absolute(options.config_file);
  return options;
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
  return remove ? fmt::format("unlink {}\n", link) : fmt::format("link {} -> {}\n", link, hook);
}

void write(const Proposal& proposal, const std::string& program, bool remove) {
  const std::string directory = parent_path(proposal.hook_link);
  const bool relink = !link_difference(proposal.hook_link, program, remove).empty();
  if (relink && !remove) {
    if (!exists(directory)) check(::mkdir(directory.c_str(), 0755), "create", directory);
    replace_symlink_in(open_file(directory, O_PATH | O_DIRECTORY), file_name(proposal.hook_link), program);
  }
  for (const Change& change : proposal.changes) commit(change);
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

void restart(const Strings& arguments, bool now) {
  if (arguments.empty()) return;
  const std::string command =
      fmt::format(fmt::runtime(contains(arguments[1], '*') ? "systemctl {} '{}'" : "systemctl {} {}"),
                  arguments[0], arguments[1]);
  if (!now) {
    fmt::print("This takes effect after: {}\n", command);
  } else if (output_of({"/usr/bin/env", "systemctl", arguments[0], arguments[1]}, own_environment(),
                       std::chrono::minutes(5))) {
    fmt::print("Ran: {}\n", command);
  } else {
    throw Refusal("the files are written, but `{}` failed; run it to see why", command);
  }
}

}  // namespace

void run(const Options& options) {
  const Engine engine = engine_named(options.engine);
  if (options.remove && (options.set_as_default || options.replace)) {
    throw Refusal("--remove cannot be combined with --set-as-default or --replace");
  }
  const std::string program =
      sibling_program(engine == for_apptainer ? "accel-container-hook" : kRuntimeProgram);
  if (!options.remove && !exists(program)) {
    throw Refusal("{} is missing; install it beside accel-ctk", program);
  }

  Proposal proposal = engine(with_absolute_path(options), program);
  if (options.replace) import_vendor_settings(vendor_files(proposal), proposal);

  std::string differences = link_difference(proposal.hook_link, program, options.remove);
  for (const Change& change : proposal.changes) differences += difference(change);
  if (differences.empty()) {
    fmt::print("Nothing to change{}.\n", options.restart ? ", so nothing is restarted" : "");
    return;
  }
  fmt::print("{}", differences);
  for (const std::string& note : proposal.notes) fmt::print("Note: {}\n", note);
  if (options.dry_run) {
    fmt::print("Dry run: nothing was written.\n");
    return;
  }
  check(std::fflush(stdout), "print the diff");  // The diff comes before an error, in a log too.
  write_or_advise(proposal, program, options.remove);
  restart(proposal.restart, options.restart);
}

}  // namespace accel::configure
