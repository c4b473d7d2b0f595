#include "apply/cdi_output.hpp"

#include "apply/apptainer_output.hpp"
#include "apply/spec_output.hpp"

namespace accel {
namespace {

// The first that allows names that start with a digit, and the last that Podman 4.3 reads.
constexpr const char* kCdiVersion = "0.5.0";

Json node_list(const std::vector<Node>& nodes) {
  Json list = Json::array();
  for (const Node& node : nodes) {
    if (has(list, [&](const Json& listed) { return listed["path"] == node.path; })) continue;
    Json& entry = list.emplace_back(Json{{"path", node.path},
                                         {"type", "c"},
                                         {"major", node.number.major},
                                         {"minor", node.number.minor},
                                         {"fileMode", kAnyUser},
                                         {"permissions", "rwm"}});
    if (!node.host_path.empty() && node.host_path != node.path) entry["hostPath"] = node.host_path;
  }
  return list;
}

// Apptainer ignores hooks, but puts whatever is mounted in its library directory on LD_LIBRARY_PATH. For
// other engines the tmpfs keeps the mount points out of the image's layer; Apptainer takes it for one more
// file.
Json mounts_for_engines_without_hooks(const std::vector<Stack>& stacks) {
  const std::string directory(kApptainerLibraries);
  Json mounts = Json::array({{{"hostPath", "/dev/null"},
                              {"containerPath", directory},
                              {"type", "tmpfs"},
                              {"options", Strings{"nosuid", "nodev", "mode=755", "size=1m"}}}});
  for (const Stack& stack : stacks) {
    for (const Mount& mount : flat_mounts(stack, {directory, directory})) {
      mounts.push_back({{"hostPath", mount.source},
                        {"containerPath", mount.destination},
                        {"options", Strings{"bind", "ro", "nosuid", "nodev"}}});
    }
  }
  return mounts;
}

}  // namespace

std::string cdi_text(const CdiContent& content) {
  Json spec{{"cdiVersion", kCdiVersion}, {"kind", content.kind}};
  for (const CdiDevice& device : content.devices) {
    for (const std::string& name : device.names) {
      spec["devices"].push_back(
          {{"name", name}, {"containerEdits", {{"deviceNodes", node_list(device.nodes)}}}});
    }
  }
  Json& shared = spec["containerEdits"];
  shared["env"] =
      Strings{content.request_variable + "=void"};  // Or the image's `all` would widen the choice.
  if (!content.control_nodes.empty()) shared["deviceNodes"] = node_list(content.control_nodes);
  if (!content.stacks.empty()) shared["mounts"] = mounts_for_engines_without_hooks(content.stacks);
  shared["hooks"].emplace_back(hook_entry(content.hook_path, content.hook_argument))["hookName"] =
      "createRuntime";
  return to_text(spec, 2);
}

}  // namespace accel
