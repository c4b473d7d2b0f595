#include "ctk/installer/cluster.hpp"

#include <ctime>
#include <thread>

#include "ctk/installer/api.hpp"
#include "ctk/installer/journal.hpp"

namespace accel::ctk::installer {
namespace {

constexpr const char* kTurnNote = "turn";

// With the uid, a call that arrives twice cannot delete the lease that the next node has made.
void delete_lease(const ClusterOptions& options, const std::string& name, const std::string& uid) {
  call_api(options, {"DELETE", leases_path(options) + "/" + name, {{"preconditions", {{"uid", uid}}}}},
           {kNotFound, kConflict});
}

// It has the image of the installer's own pod. It requests nothing, so that a full node admits it.
Json test_pod(const ClusterOptions& options) {
  const Json own = call_api(options, {"GET", pods_path(options) + "/" + options.pod}).body;
  Json pod = Json::parse(R"({"apiVersion": "v1", "kind": "Pod",
    "metadata": {"ownerReferences": [{"apiVersion": "v1", "kind": "Pod"}]},
    "spec": {"restartPolicy": "Never", "hostNetwork": true, "automountServiceAccountToken": false,
             "terminationGracePeriodSeconds": 1, "tolerations": [{"operator": "Exists"}],
             "containers": [{"name": "test", "command": ["true"]}]}})");
  pod["metadata"]["generateName"] = options.release + "-test-";
  pod["metadata"]["ownerReferences"][0].update({{"name", options.pod}, {"uid", at(own, "metadata/uid")}});
  pod["spec"].update({{"nodeName", options.node},
                      {"runtimeClassName", options.release + "-test"},
                      {"imagePullSecrets", at(own, "spec/imagePullSecrets")}});
  for (const Json& container : at(own, "spec/containers")) {
    if (at(container, "name") != "installer") continue;
    for (const char* key : {"image", "imagePullPolicy"})
      pod["spec"]["containers"][0][key] = at(container, key);
  }
  return pod;
}

// The pod's last phase, which is empty if it is gone.
std::string wait_for_phase(const ClusterOptions& options, const std::string& path, const Strings& phases,
                           int seconds) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(seconds);
  while (true) {
    const Answer answer = call_api(options, {"GET", path}, {kNotFound});
    std::string phase = answer.is_success() ? text_at(answer.body, "status/phase") : "";
    if (contains(phases, phase) || std::chrono::steady_clock::now() > deadline) return phase;
    std::this_thread::sleep_for(std::chrono::seconds(1));
  }
}

// All of them, because the first is often only kubelet reconnecting to the restarted engine.
void print_warnings(const ClusterOptions& options, const std::string& pod) {
  const Answer events = call_api(
      options,
      {"GET", fmt::format("/api/v1/namespaces/{}/events?fieldSelector=involvedObject.name={},type=Warning",
                          options.name_space, pod)});
  for (const Json& event : at(events.body, "items"))
    say("Warning for the test pod: {}", text_at(event, "message"));
}

}  // namespace

// Only one node can create a lease. Its holder is "NODE TIME".
bool Cluster::take_lease(const std::string& name) {
  // Longer than any node takes. A node that dies during its turn holds up the others for this long.
  const std::int64_t longest_turn = std::int64_t{options_.test_seconds} + 900;
  while (true) {
    const std::int64_t now = std::time(nullptr);
    const Json wanted{{"metadata", {{"name", name}}},
                      {"spec", {{"holderIdentity", fmt::format("{} {}", options_.node, now)}}}};
    const Answer made = call_api(options_, {"POST", leases_path(options_), wanted}, {kConflict});
    if (made.is_success()) {
      lease_ = name;
      lease_uid_ = text_at(made.body, "metadata/uid");
      return true;
    }
    const Answer held = call_api(options_, {"GET", leases_path(options_) + "/" + name}, {kNotFound});
    if (!held.is_success()) return false;
    const Strings holder = split(text_at(held.body, "spec/holderIdentity"), " ");
    if (holder.size() == 2 && holder[0] != options_.node &&
        parse_number<std::int64_t>(holder[1]) >= now - longest_turn)
      return false;
    delete_lease(options_, name, text_at(held.body, "metadata/uid"));
  }
}

void Cluster::wait_for_turn() {
  if (is_absent() || !lease_.empty()) return;
  journal::note(kTurnNote);
  for (bool has_said = false;; has_said = true) {
    for (int slot = 1; slot <= options_.nodes_at_once; ++slot) {
      if (take_lease(lease_name(options_, slot))) return;
    }
    if (!has_said)
      say("Waiting for other nodes, because only {} may change at once.", options_.nodes_at_once);
    std::this_thread::sleep_for(std::chrono::seconds(5));
  }
}

void Cluster::resume_turn() {
  if (journal::find(kTurnNote)) wait_for_turn();
}

void Cluster::end_turn() {
  if (!lease_.empty()) delete_lease(options_, std::exchange(lease_, {}), lease_uid_);
}

void Cluster::set_ready(bool is_ready) const {
  if (!is_absent()) label_node(options_, options_.node, is_ready ? Json("true") : Json());
}

// A patch can remove a taint only by its position, so it also tests that the key is still there.
void Cluster::lift_startup_taints() const {
  const Strings keys = split(options_.startup_taints, " ");
  const std::string path = "/api/v1/nodes/" + options_.node;
  while (!is_absent() && !keys.empty()) {
    const Json taints = at(call_api(options_, {"GET", path}).body, "spec/taints");
    const auto taint = std::find_if(taints.begin(), taints.end(),
                                    [&](const Json& each) { return contains(keys, text_at(each, "key")); });
    if (taint == taints.end()) return;
    const std::string place = fmt::format("/spec/taints/{}", std::distance(taints.begin(), taint));
    const Json patch = Json::array({{{"op", "test"}, {"path", place + "/key"}, {"value", at(*taint, "key")}},
                                    {{"op", "remove"}, {"path", place}}});
    call_api(options_, {"PATCH", path, patch, "json-patch+json"}, {kUnprocessable});
  }
}

void Cluster::run_test_pod() const {
  if (is_absent()) return;
  const std::string name =
      text_at(call_api(options_, {"POST", pods_path(options_), test_pod(options_)}).body, "metadata/name");
  const std::string path = pods_path(options_) + "/" + name;
  const std::string phase =
      wait_for_phase(options_, path, {"Succeeded", "Failed", ""}, options_.test_seconds);
  if (phase != "Succeeded") print_warnings(options_, name);
  call_api(options_, {"DELETE", path}, {kNotFound});
  wait_for_phase(options_, path, {""}, 60);
  if (phase != "Succeeded")
    throw Error("a test container did not run through our runtime: its pod is {}",
                phase.empty() ? "gone" : phase);
  say("A test container ran through our runtime.");
}

}  // namespace accel::ctk::installer
