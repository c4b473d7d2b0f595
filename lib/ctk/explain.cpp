#include "ctk/explain.hpp"

#include <limits>

#include "app/bundle.hpp"
#include "app/planner.hpp"
#include "app/spec_hooks.hpp"
#include "ctk/terminal.hpp"
#include "model/refusal.hpp"

namespace accel::ctk {
namespace {

struct Entry {
  std::string section;
  std::string what;
  std::string reason;
};

Container default_docker_container() {
  return {.bounding_capabilities{"CAP_CHOWN"},
          .has_seccomp_filter = true,
          .shm{.kind = SharedMemory::Kind::own_tmpfs, .bytes = std::uint64_t{64} << 20U}};
}

Container read_subject(const ExplainOptions& options) {
  Container container = default_docker_container();
  if (!options.bundle.empty()) {
    const Bundle bundle = open_bundle(options.bundle);
    container = read_container_and_hooks(bundle.spec, bundle.directory);
  }
  for (const std::string& variable : options.variables) {
    if (!contains(variable, '='))
      throw Refusal("-e {} has no value; write it as VAR=VALUE", excerpt(variable));
    container.env.entries.push_back(variable);
  }
  return container;
}

std::vector<Entry> entries_of(const Plan& plan) {
  std::vector<Entry> entries;
  for (const Node& node : plan.nodes) entries.push_back({"nodes", node.path, node.reason});
  for (const Stack& stack : plan.steps.stacks) {
    for (const DriverFile& file : stack.files) entries.push_back({"driver", file.source, file.reason});
  }
  for (const Mount& mount : plan.mounts) entries.push_back({"mounts", mount.destination, mount.reason});
  for (const GeneratedFile& file : plan.steps.files) entries.push_back({"files", file.path, file.reason});
  for (const Port& port : plan.steps.ports) entries.push_back({"ports", port.name, port.reason});
  for (const Variable& v : plan.process.variables)
    entries.push_back({"variables", v.name + "=" + v.value, v.reason});
  for (const auto& name : plan.process.capabilities)
    entries.push_back({"capabilities", name.value, name.reason});
  for (const auto& call : plan.syscalls) entries.push_back({"system calls", call.value, call.reason});
  if (plan.shm_bytes)
    entries.push_back({"limits", "/dev/shm " + format_bytes(plan.shm_bytes->value), plan.shm_bytes->reason});
  if (const auto& memlock = plan.process.memlock) {
    const bool is_unlimited = memlock->value == std::numeric_limits<std::uint64_t>::max();
    entries.push_back({"limits", "memlock " + (is_unlimited ? "unlimited" : format_bytes(memlock->value)),
                       memlock->reason});
  }
  return entries;
}

}  // namespace

void explain(const ExplainOptions& options, bool as_json) {
  const Plan plan = make_plan(read_subject(options), load_settings(), {.is_dry_run = true});
  Json json{{"entries", Json::array()}, {"warnings", plan.warnings}};
  std::vector<Strings> rows;
  for (const Entry& entry : entries_of(plan)) {
    json["entries"].push_back({{"section", entry.section}, {"what", entry.what}, {"reason", entry.reason}});
    rows.push_back({entry.section, entry.what, entry.reason});
  }
  if (as_json) return print(to_text(json, 2));
  print(rows.empty() ? "The container asks for nothing, and would start unchanged.\n" : table(rows));
  for (const std::string& warning : plan.warnings)
    print(styled("warning: ", Style::warning) + printable(warning) + "\n");
}

}  // namespace accel::ctk
