#include <set>
#include <thread>

#include "ctk/installer/api.hpp"

namespace accel::ctk::installer {
namespace {

Json list_items(const ClusterOptions& options, const std::string& path) {
  return at(call_api(options, {"GET", path}).body, "items");
}

bool is_ready(const Json& node_or_pod) {
  return has(at(node_or_pod, "status/conditions"), [](const Json& condition) {
    return at(condition, "type") == "Ready" && at(condition, "status") == "True";
  });
}

bool has_removed(const Json& pod) {
  return is_ready(pod) && has(at(pod, "spec/containers"), [](const Json& container) {
           return contains(at(container, "env"), Json{{"name", "ACTION"}, {"value", "remove"}});
         });
}

bool has_rolled_out(const Json& daemon_set) {
  const auto count = [&](const char* name) { return value_at<int>(at(daemon_set, "status"), name); };
  const int nodes = count("desiredNumberScheduled");
  return count("observedGeneration") == value_at<int>(daemon_set, "metadata/generation") &&
         count("updatedNumberScheduled") == nodes && count("numberAvailable") == nodes;
}

std::string installers_path(const ClusterOptions& options, const Json& daemon_set) {
  Strings labels;
  for (const auto& label : at(daemon_set, "spec/selector/matchLabels").items())
    labels.push_back(label.key() + "=" + label.value().get<std::string>());
  return pods_path(options) + "?labelSelector=" + join(labels, ",");
}

// A DaemonSet goes on counting a node that is down if its pods tolerate every taint.
bool are_all_down(const ClusterOptions& options, const std::set<std::string>& nodes) {
  return !has(nodes, [&](const std::string& node) {
    return is_ready(call_api(options, {"GET", "/api/v1/nodes/" + node}, {kNotFound}).body);
  });
}

// A node takes its own label off, so one that still has it was down, or is no longer selected.
void mark_skipped_nodes(const ClusterOptions& options) {
  Strings skipped;
  for (const Json& node : list_items(options, "/api/v1/nodes?labelSelector=" + options.ready_label)) {
    label_node(options, skipped.emplace_back(text_at(node, "metadata/name")), "not-removed");
  }
  if (skipped.empty()) return say("The toolkit is removed from every node.");
  say("The toolkit stays on these nodes, which are down or no longer selected: {}", join(skipped, ", "));
  say("They have the label {}=not-removed. When they are back, install the chart and uninstall it again.",
      options.ready_label);
}

}  // namespace

int remove_from_cluster(const ClusterOptions& options) {
  const std::string path =
      fmt::format("/apis/apps/v1/namespaces/{}/daemonsets/{}", options.name_space, options.release);
  const std::string installers = installers_path(options, call_api(options, {"GET", path}).body);
  std::set<std::string> waiting;
  for (const Json& pod : list_items(options, installers)) waiting.insert(text_at(pod, "spec/nodeName"));
  waiting.erase("");
  const Json patch = Json::parse(R"({"spec": {"template": {"spec": {"containers": [
    {"name": "installer", "env": [{"name": "ACTION", "value": "remove"}]}]}}}})");
  call_api(options, {"PATCH", path, patch, "strategic-merge-patch+json"});
  while (!has_rolled_out(call_api(options, {"GET", path}).body)) {
    for (const Json& pod : list_items(options, installers)) {
      if (has_removed(pod)) waiting.erase(text_at(pod, "spec/nodeName"));
    }
    if (are_all_down(options, waiting)) break;
    std::this_thread::sleep_for(std::chrono::seconds(2));
  }
  for (int slot = 1; slot <= options.nodes_at_once; ++slot)
    call_api(options, {"DELETE", leases_path(options) + "/" + lease_name(options, slot)}, {kNotFound});
  mark_skipped_nodes(options);
  return 0;
}

}  // namespace accel::ctk::installer
