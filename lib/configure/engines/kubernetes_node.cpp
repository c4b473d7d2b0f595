#include "configure/edit/lines.hpp"
#include "configure/edit/toml_text.hpp"
#include "configure/engines/distributions.hpp"
#include "model/settings.hpp"
#include "sys/file.hpp"

namespace accel::configure {
namespace {

constexpr const char* kBootDropIn = "/etc/systemd/system/containerd.service.d/zz-accel.conf";

// The "-" lets containerd start even if our command fails.
std::string boot_command(const Distribution& distribution, const Options& options,
                         const std::string& program) {
  const std::string ctk = replace_all(escaped(parent_path(program) + "/accel-ctk", "\\\""), "%", "%%");
  return fmt::format(
      "# Written by `accel-ctk configure containerd`, because this node rewrites containerd's file at each "
      "boot.\n"
      "[Service]\nExecStartPre=-\"{}\" configure containerd --distribution {}{}{}\n",
      printable(ctk), distribution.name, options.set_as_default ? " --set-as-default" : "",
      options.replace ? " --replace" : "");
}

Change kubelet_setting(const Distribution& distribution, const Options& options) {
  const std::string path = fmt::format("{}/05-{}.toml", kDropInDirectory, distribution.name);
  const std::string directory = unusual_kubelet_directory(distribution);
  if (options.remove || directory.empty()) return own_file(path, "");
  return own_file(
      path,
      fmt::format(
          "# Written by `accel-ctk configure containerd`.\n{} = true\nkubernetes.kubelet_directory = {}\n",
          kOnlyDefaultsKey, toml_string(directory)));
}

}  // namespace

Options with_boot_flags(const Distribution& distribution, Options options) {
  if (distribution.config_lifetime != Distribution::ConfigLifetime::boot_command || options.remove)
    return options;
  const Strings words = split(read_config(kBootDropIn), " \n");
  options.set_as_default |= contains(words, "--set-as-default");
  options.replace |= contains(words, "--replace");
  return options;
}

void add_node_changes(const Distribution& distribution, const Options& options, const std::string& program,
                      Proposal& proposal) {
  // A run on some other file, such as a copy to try things on, must leave the node alone.
  if (!options.config_file.empty() && options.config_file != distribution.config_file) return;
  const std::string runc = std::string(distribution.runc_directory) + "/runc";
  if (proposal.low_level_runtime.empty() && !distribution.runc_directory.empty() && exists(runc))
    proposal.low_level_runtime = runc;
  proposal.cri_socket = distribution.socket;
  if (!options.keeps_handlers) proposal.changes.push_back(kubelet_setting(distribution, options));
  if (distribution.config_lifetime == Distribution::ConfigLifetime::boot_command || options.remove) {
    proposal.changes.push_back(
        own_file(kBootDropIn, options.remove ? "" : boot_command(distribution, options, program)));
    proposal.reloads_units = !difference(proposal.changes.back()).empty();
  }
  if (distribution.config_lifetime == Distribution::ConfigLifetime::installer && !options.remove) {
    proposal.notes.push_back(
        fmt::format("A {} node loses /etc at each boot. The cluster installer then registers us again, and "
                    "nothing else does.",
                    distribution.name));
  }
}

std::string unusual_kubelet_directory(const Distribution& distribution) {
  const std::string own(distribution.kubelet_directory);
  return exists(own + "/device-plugins") && !exists(Settings{}.kubelet_directory + "/device-plugins") ? own
                                                                                                      : "";
}

}  // namespace accel::configure
