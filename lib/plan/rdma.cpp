#include "plan/rdma.hpp"

#include "base/size.hpp"
#include "plan/variables.hpp"

namespace accel {
namespace {

constexpr std::string_view kRdmaVariable = "ACCEL_RDMA";
constexpr std::string_view kAdapterNodes = "/dev/infiniband/";

struct RdmaRequest {
  Strings words;
  std::string source;

  [[nodiscard]] bool is(std::string_view keyword) const {
    return words.size() == 1 && lower(words.front()) == keyword;
  }
};

RdmaRequest read_rdma_request(const Container& container, const Settings& settings, Problems& problems) {
  const std::string typed = bare_value(container.env, kRdmaVariable);
  RdmaRequest asked{split(typed, ", \t"), fmt::format("{}={}", kRdmaVariable, excerpt(typed))};
  const char* forbidding =
      container.pod && !settings.rdma_allows_pod_requests ? "rdma.allow_pod_requests" : nullptr;
  if (!settings.rdma_allows_requests) forbidding = "rdma.allow_requests";
  if (asked.is("none") || (!asked.words.empty() && forbidding == nullptr)) return asked;
  if (!asked.words.empty())
    problems.push_back(Problem::warning("{} is ignored: the setting {} is false", asked.source, forbidding));
  return {split(settings.rdma_default, ", \t"), "the setting rdma.default_request"};
}

// The class decides first. Within one, the longer common path wins, because some switches show as two levels.
std::set<std::size_t> nearest_to(const Device& device, const std::vector<RdmaAdapter>& adapters) {
  std::map<std::pair<Distance, int>, std::set<std::size_t>> by_rank;
  for (std::size_t i = 0; i < adapters.size(); ++i) {
    const PciPlace& place = adapters[i].place;
    if (adapters[i].is_active)
      by_rank[{distance_between(device.place, place), -static_cast<int>(common_length(device.place, place))}]
          .insert(i);
  }
  return by_rank.empty() ? std::set<std::size_t>{} : by_rank.begin()->second;
}

std::set<std::size_t> choose_adapters(const RdmaRequest& request, const std::vector<Device>& devices,
                                      const std::vector<RdmaAdapter>& adapters) {
  std::set<std::size_t> chosen;
  if (request.is("nearest")) {
    for (const Device& device : devices) chosen.merge(nearest_to(device, adapters));
    return chosen;
  }
  Strings names;
  for (const RdmaAdapter& adapter : adapters) {
    if (request.is("all") || contains(request.words, adapter.name)) chosen.insert(names.size());
    names.push_back(adapter.name);
  }
  for (const std::string& word : request.words) {
    if (request.is("all") || contains(names, word)) continue;
    throw Error("{}: this host has no RDMA adapter {} (it has {})", request.source, excerpt(word),
                names.empty() ? "none" : join(names, ","))
        .with_remedy("use nearest, all or none, or adapters' names");
  }
  return chosen;
}

bool is_in_other_network(const RdmaAdapter& adapter, const Facts& facts) {
  using Network = Container::Network;
  // An adapter that has left the host's namespace may be in the one that the container joins.
  return facts.rdma.is_exclusive &&
         facts.container.network != (adapter.is_in_hosts_network ? Network::hosts : Network::joined);
}

void add_adapter_node(Node node, const std::string& reason, Plan& plan) {
  node.reason = reason;
  plan.nodes.push_back(std::move(node));
}

}  // namespace

bool may_want_adapters(const Container& container, const Settings& settings) {
  Problems ignored;
  const RdmaRequest request = read_rdma_request(container, settings, ignored);
  return !request.words.empty() && !request.is("none");
}

void plan_adapters(const Facts& facts, Plan& plan) {
  const RdmaRequest request = read_rdma_request(facts.container, facts.file.settings, plan.problems);
  if (request.words.empty() || request.is("none")) return;
  Strings names;
  for (const std::size_t position : choose_adapters(request, plan.devices, facts.rdma.adapters)) {
    const RdmaAdapter& adapter = facts.rdma.adapters[position];
    if (!adapter.node) {
      plan.problems.push_back(
          Problem::warning("{} is left out, because it has no node in {}", adapter.name, kAdapterNodes)
              .with_remedy("run `modprobe ib_uverbs`"));
      continue;
    }
    names.push_back(adapter.name);
    add_adapter_node(*adapter.node, fmt::format("{}: {}", adapter.name, request.source), plan);
    if (!is_in_other_network(adapter, facts)) continue;
    plan.problems.push_back(
        Problem::warning("{} belongs to another network namespace, so the container cannot open it",
                         adapter.name)
            .with_remedy("use that namespace's network, or run `rdma system set netns shared`"));
  }
  if (names.empty()) {
    plan.problems.push_back(
        Problem::warning("{}: this host has no {}RDMA adapter, so the container gets none", request.source,
                         request.is("nearest") ? "active " : ""));
    return;
  }
  if (facts.rdma.connection_manager)
    add_adapter_node(*facts.rdma.connection_manager, "connects adapters by IP address", plan);
  plan.has_adapters = true;
  // Without the leading "=", NCCL takes each name for a prefix.
  if (!facts.container.env.find("NCCL_IB_HCA"))
    plan.set_variable({"NCCL_IB_HCA", "=" + join(names, ","), request.source, true});
}

void warn_of_little_memlock(const Facts& facts, Plan& plan) {
  const Container& container = facts.container;
  const bool may_lock_all = contains(container.bounding_capabilities, "CAP_IPC_LOCK") && container.uid == 0 &&
                            !container.has_user_namespace && !facts.host.is_rootless;
  const std::uint64_t limit = plan.process.memlock ? plan.process.memlock->value
                                                   : container.memlock_limit.value_or(facts.host.own_memlock);
  if (!plan.has_adapters || may_lock_all || limit >= kAmpleMemlock) return;
  plan.problems.push_back(
      Problem::warning("the container can lock only {} of memory, so RDMA cannot register large buffers",
                       format_bytes(limit))
          .with_remedy("pass --ulimit memlock=-1, and raise the engine's own limit if that fails"));
}

}  // namespace accel
