#include "ctk/installer/engine.hpp"

#include "configure/configure.hpp"
#include "configure/engines/handlers.hpp"
#include "configure/loaded.hpp"
#include "ctk/installer/journal.hpp"
#include "ctk/vendor_list.hpp"
#include "sys/file.hpp"

namespace accel::ctk::installer {
namespace {

constexpr const char* kChangedNote = "engine-changed";
// Empty while the files are being changed. Afterwards it names the run of the engine that must end.
constexpr const char* kRestartNote = "restart";

// An engine makes its socket each time that it starts.
std::string current_run(const configure::Distribution& distribution) {
  const auto socket = status(std::string(distribution.socket));
  return socket ? fmt::format("{}.{}", socket->st_mtim.tv_sec, socket->st_mtim.tv_nsec) : "none";
}

std::string backup_of(const configure::Change& change) {
  return change.backup.empty() ? configure::backup_path(change.path) : change.backup;
}

bool would_change(const configure::Options& options) {
  return has(configure::propose(options).changes,
             [](const configure::Change& change) { return !configure::difference(change).empty(); });
}

}  // namespace

Engine::Engine(const Options& options, const configure::Distribution& distribution, Cluster& cluster)
    : distribution_(distribution), cluster_(cluster) {
  registration_.engine = distribution.engine;
  registration_.distribution = distribution.name;
  registration_.config_file = options.engine_config;
  registration_.program_directory = options.directory;
  removal_ = registration_;
  removal_.remove = true;
  registration_.set_as_default = options.set_as_default;
  registration_.replace = options.replace;
}

bool Engine::is_registered() const { return would_change(removal_); }

bool Engine::runs_our_pods() const { return configure::pods_use_us(removal_.engine); }

bool Engine::was_changed() { return journal::find(kChangedNote).has_value(); }

void Engine::expect_change() {
  journal::note(kChangedNote);
  journal::note(kRestartNote);
}

void Engine::change(configure::Options options) {
  // Waiting inside `run` would hold up every other accel-ctk on the node.
  if (would_change(configure::with_pods_considered(options))) cluster_.wait_for_turn();
  options.before_writing = [](const configure::Proposal& proposal) {
    for (const std::string& path : proposal.obsolete) journal::remember(path);
    for (const configure::Change& change : proposal.changes) {
      if (configure::difference(change).empty()) continue;
      journal::remember(change.path);
      journal::remember(backup_of(change));
      expect_change();
    }
  };
  const configure::Outcome outcome = configure::run(options, settings_sources());
  // A pod that was killed just after it had restored a file has left that file's backup.
  for (const configure::Change& change : outcome.proposal.changes) {
    if (options.remove && read_if_present(backup_of(change)) == read_if_present(change.path))
      remove_if_present(backup_of(change));
  }
}

// The restart may kill this pod, as on k3s. The next pod then finds another run of the engine, and goes on.
void Engine::restart_if_changed() {
  const auto noted = journal::find(kRestartNote);
  if (!noted) return;
  cluster_.wait_for_turn();
  const std::string run = current_run(distribution_);
  configure::Proposal proposal = configure::propose(removal_);
  proposal.reloads_units =
      distribution_.config_lifetime == configure::Distribution::ConfigLifetime::boot_command;
  if ((noted->empty() || *noted == run) && !proposal.restart.empty()) {
    journal::note(kRestartNote, run);
    say("Ran: {}", configure::restart_engine(proposal));
  }
  journal::drop(kRestartNote);
}

void Engine::load(const configure::Options& options) {
  using Kind = configure::EngineState::Kind;
  const configure::Proposal proposal = configure::propose(configure::with_pods_considered(options));
  if (!was_changed() && configure::ask_engine(proposal).kind == Kind::stale) expect_change();
  restart_if_changed();
  if (!was_changed()) return;
  // k0s takes a while to notice the change.
  const auto state =
      configure::wait_until_loaded(proposal, std::chrono::seconds(proposal.restart.empty() ? 180 : 20));
  if (state.kind == Kind::unknown) say("Not checked: {} {}.", options.engine, state.why);
}

}  // namespace accel::ctk::installer
