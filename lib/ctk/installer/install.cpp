#include <sys/prctl.h>

#include <csignal>

#include "ctk/installer/engine.hpp"
#include "ctk/installer/installer.hpp"
#include "ctk/installer/journal.hpp"
#include "ctk/installer/node_files.hpp"
#include "sys/file.hpp"
#include "sys/replace.hpp"

namespace accel::ctk::installer {
namespace {

constexpr const char* kFirstInstallNote = "first-install";
constexpr const char* kFailureNote = "failure";

const configure::Distribution& distribution_of(const Options& options) {
  const configure::Distribution& distribution =
      configure::find_distribution({.distribution = options.distribution});
  configure::refuse_unchangeable(distribution);
  return distribution;
}

Options completed(Options options, const configure::Distribution& distribution) {
  if (options.cluster.nodes_at_once < 1) throw Error("NODES_AT_ONCE must be 1 or more");
  options.distribution = distribution.name;
  if (options.directory.empty()) options.directory = distribution.program_directory;
  if (!options.directory.starts_with('/') || split(options.directory, "/").empty())
    throw Error("INSTALL_DIR is \"{}\", but must be an absolute path", excerpt(options.directory));
  options.directory = "/" + join(split(options.directory, "/"), "/");
  return options;
}

// Any step may be the last, because the pod can be killed. The next pod starts again from the top.
class Node {
 public:
  explicit Node(const Options& options)
      : distribution_(distribution_of(options)),
        options_(completed(options, distribution_)),
        cluster_(options.cluster),
        engine_(options_, distribution_, cluster_) {
    ::umask(022);
    if (options.pod_root.empty()) return;
    // Without the pod's shell, the pod's files are gone.
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    replace_file(options.pod_root + "/tmp/install-dir", options_.directory + "\n");
  }

  int install() {
    if (const auto failure = journal::find(kFailureNote)) return undo(*failure);
    check_settings(options_);
    try {
      take_install_steps();
    } catch (const std::exception& error) {
      return undo(error.what());
    }
    cancel_removal_at_boot();
    cluster_.end_turn();
    journal::close();
    cluster_.lift_startup_taints();
    say("Installed in {}.", options_.directory);
    return 0;
  }

  int remove() {
    cluster_.set_ready(false);
    if (!has_our_files(options_) && !journal::is_open()) {
      say("Removed from {} already, or never installed.", options_.directory);
      return 0;
    }
    cluster_.resume_turn();
    journal::note("removal");  // The next pod must go on, even if our files are gone by then.
    take_removal_steps();
    cluster_.end_turn();
    journal::close();
    return 0;
  }

 private:
  void take_install_steps() {
    cluster_.resume_turn();
    if (!engine_.is_registered()) {
      journal::note(kFirstInstallNote);
      cluster_.set_ready(false);  // The node may have lost its registration in a reboot.
    }
    // A new release takes effect with no restart, so it too reaches one node at a time.
    if (programs_differ(options_)) cluster_.wait_for_turn();
    install_programs(options_);
    if (was_set_as_default() && !options_.set_as_default) engine_.remove_registration();
    install_settings(options_);
    engine_.add_registration();
    engine_.load_registration();
    cluster_.run_test_pod();
    cluster_.set_ready(true);
  }

  // An engine stops a container with the program that started it, so our files outlive the last one.
  void take_removal_steps() {
    engine_.remove_registration();
    if (!options_.is_boot) engine_.load_removal();
    if (engine_.runs_our_pods() || engine_.is_registered()) {
      remove_at_next_boot(options_);
      say("Pods still use {}, so it and our handlers stay until the next boot, or until this pod runs again.",
          options_.directory);
    } else {
      remove_our_files(options_);
      say("Removed from {}.", options_.directory);
    }
  }

  int undo(const std::string& failure) {
    say("The install failed: {}", failure);
    const bool has_changed_engine = Engine::was_changed();
    if (journal::find(kFailureNote)) cluster_.resume_turn();
    try {
      journal::note(kFailureNote, failure);
      put_node_back();
    } catch (const std::exception& error) {
      // The journal stays, so the next attempt knows the old files, and that the engine needs a restart.
      say("Putting the node back failed too: {}", error.what());
      journal::drop(kFailureNote);
      cluster_.end_turn();
      return 1;
    }
    cluster_.end_turn();
    journal::close();
    return has_changed_engine ? kFailedAfterRestart : 1;
  }

  void put_node_back() {
    // As the default runtime we may have started other pods in the meantime.
    const auto has_new_pods = [&] { return Engine::was_changed() && engine_.runs_our_pods(); };
    const bool is_first_install = journal::find(kFirstInstallNote).has_value();
    if (is_first_install && has_new_pods()) return take_removal_steps();
    if (!journal::find("restored")) {
      if (Engine::was_changed()) Engine::expect_change();
      journal::restore(/*spared=*/options_.directory);
      journal::note("restored");
    }
    engine_.restart_if_changed();
    if (!has_new_pods()) {
      journal::restore();
    } else if (is_first_install) {
      remove_at_next_boot(options_);
    }
    say("Everything is put back, and this node is as it was.");
  }

  const configure::Distribution& distribution_;
  Options options_;
  Cluster cluster_;
  Engine engine_;
};

}  // namespace

int install(const Options& options) { return Node(options).install(); }

int remove(const Options& options) { return Node(options).remove(); }

}  // namespace accel::ctk::installer
