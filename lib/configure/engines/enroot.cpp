// enroot, and so Pyxis, runs each program in hooks.d whose name ends in .sh. Ours is a link to the hook.
#include "base/problem.hpp"
#include "configure/edit/lines.hpp"
#include "configure/engines/engine.hpp"
#include "model/route.hpp"
#include "sys/file.hpp"

namespace accel::configure {
namespace {

std::string enroot_directory(const Options& options) {
  if (!options.config_file.empty()) return parent_path(options.config_file);
  return exists("/usr/local/etc/enroot/enroot.conf") ? "/usr/local/etc/enroot" : "/etc/enroot";
}

}  // namespace

Proposal for_enroot(const Options& options, const std::string& /*program*/) {
  const std::string hooks = enroot_directory(options) + "/hooks.d";
  // enroot's own hook would add a second driver, or fail for want of the program that it calls.
  const std::string rival = hooks + "/98-nvidia.sh";
  const std::string original = without_our_edit(read_config(rival), rival);
  Proposal proposal{{{rival, original, original}}, fmt::format("{}/{}", hooks, kEnrootHookName)};
  if (options.remove) return proposal;
  if (!exists(hooks))
    throw Error("{} does not exist", hooks)
        .with_remedy("install enroot, or name its enroot.conf with --config");
  Strings lines = lines_of(original);
  if (lines.empty()) return proposal;
  lines.front() += fenced(fmt::format("exit 0  # {} has done this hook's work.\n", kEnrootHookName));
  proposal.changes[0].text = join(lines, "");
  return proposal;
}

}  // namespace accel::configure
