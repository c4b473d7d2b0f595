#include "plan/choose/rules.hpp"

namespace accel {
namespace {

struct RdmaRequest {
  Strings words;
  std::string source;
  bool is_default = false;
  bool is_switch = false;  // Like a vendor's switch, it says nothing about NCCL.
  bool is_set_by_device_plugin = false;
  bool is_optional = false;  // A host without adapters is no surprise.

  [[nodiscard]] bool is(std::string_view keyword) const {
    return words.size() == 1 && lower(words.front()) == keyword;
  }
  [[nodiscard]] bool asks_for_any() const { return !words.empty() && !is("none"); }
};

// ACCEL_RDMA outranks a vendor's switch, unless a device plugin has set that.
RdmaRequest wished_adapters(const Facts& facts, const Decision& decision) {
  RdmaRequest wished;
  if (const auto& adapters = facts.wishes.adapters) wished = {adapters->value, adapters->source};
  for (std::size_t i = 0; i < facts.vendors.size(); ++i) {
    for (const Grant::Extra& extra : decision.grants[i].extras) {
      const auto is_it = [&](const SwitchInfo& info) {
        return info.asks_for_adapters && info.name == extra.name;
      };
      if (has(facts.vendors[i].info->switches, is_it) &&
          (wished.words.empty() || extra.is_set_by_device_plugin))
        wished = {{"all"}, extra.source, false, true, extra.is_set_by_device_plugin};
    }
  }
  return wished;
}

RdmaRequest default_adapters(const Facts& facts) {
  const Settings& settings = facts.file.settings;
  RdmaRequest request{split(settings.rdma_default, ", \t"), "the setting rdma.default_request", true};
  // A user's ranks have every adapter with the host's /dev. Without them MPI would fall back to TCP.
  if (!request.asks_for_any() && settings.rdma_allows_requests && facts.asker.ranks.are_several &&
      facts.asker.who == Asker::Who::local_user && facts.container.has_own_dev)
    return {.words{"all"},
            .source = "the job has several ranks",
            .is_default = true,
            .is_switch = true,
            .is_optional = true};
  return request;
}

RdmaRequest admit_adapters(const Facts& facts, Decision& decision) {
  const Settings& settings = facts.file.settings;
  RdmaRequest wished = wished_adapters(facts, decision);
  if (wished.words.empty()) return default_adapters(facts);
  const char* forbidding =
      facts.container.pod && !settings.rdma_allows_pod_requests ? "rdma.allow_pod_requests" : nullptr;
  if (!settings.rdma_allows_requests) forbidding = "rdma.allow_requests";
  if (forbidding == nullptr || wished.is("none") || wished.is_set_by_device_plugin) return wished;
  decision.problems.push_back(
      Problem::warning("{} is ignored: the setting {} is false", wished.source, forbidding));
  return default_adapters(facts);
}

// Prefer the smallest PCI distance, then the longest shared path, because some switches show as two levels.
std::set<std::size_t> nearest_to(const Device& device, const std::vector<RdmaAdapter>& adapters,
                                 bool is_ethernet) {
  std::map<std::pair<Distance, int>, std::set<std::size_t>> by_rank;
  for (std::size_t i = 0; i < adapters.size(); ++i) {
    const PciPlace& place = adapters[i].place;
    if (adapters[i].is_active && adapters[i].is_ethernet == is_ethernet)
      by_rank[{distance_between(device.place, place), -static_cast<int>(common_length(device.place, place))}]
          .insert(i);
  }
  return by_rank.empty() ? std::set<std::size_t>{} : by_rank.begin()->second;
}

// NCCL cannot connect an InfiniBand port to an Ethernet one, so all are of the kind that is closer to more of
// the devices. On a tie InfiniBand wins, because Ethernet beside it is the storage network.
std::set<std::size_t> nearest_of_one_kind(const std::vector<Device>& devices,
                                          const std::vector<RdmaAdapter>& adapters) {
  std::set<std::size_t> infiniband;
  std::set<std::size_t> ethernet;
  int lead_of_ethernet = 0;
  for (const Device& device : devices) {
    std::set<std::size_t> one = nearest_to(device, adapters, false);
    std::set<std::size_t> other = nearest_to(device, adapters, true);
    if (!one.empty() && !other.empty()) {
      const Distance to_infiniband = distance_between(device.place, adapters[*one.begin()].place);
      const Distance to_ethernet = distance_between(device.place, adapters[*other.begin()].place);
      if (to_ethernet != to_infiniband) lead_of_ethernet += to_ethernet < to_infiniband ? 1 : -1;
    }
    infiniband.merge(one);
    ethernet.merge(other);
  }
  return infiniband.empty() || lead_of_ethernet > 0 ? ethernet : infiniband;
}

std::set<std::size_t> select_adapters(const RdmaRequest& request, const std::vector<Device>& devices,
                                      const std::vector<RdmaAdapter>& adapters) {
  if (request.is("nearest")) return nearest_of_one_kind(devices, adapters);
  std::set<std::size_t> chosen;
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

void add_adapter_node(Node node, const std::string& reason, Decision& decision) {
  node.reason = reason;
  decision.adapter_nodes.push_back(std::move(node));
}

void give_adapters(const Facts& facts, const RdmaRequest& request, Decision& decision) {
  Strings names;
  for (const std::size_t position : select_adapters(request, decision.devices, facts.rdma.adapters)) {
    const RdmaAdapter& adapter = facts.rdma.adapters[position];
    if (!adapter.node) {
      decision.problems.push_back(
          Problem::warning("{} is left out, because it has no node in /dev/infiniband/", adapter.name)
              .with_remedy("run `modprobe ib_uverbs`"));
      continue;
    }
    names.push_back(adapter.name);
    add_adapter_node(*adapter.node, fmt::format("{}: {}", adapter.name, request.source), decision);
    if (!is_in_other_network(adapter, facts)) continue;
    decision.problems.push_back(
        Problem::warning("{} belongs to another network namespace, so the container cannot open it",
                         adapter.name)
            .with_remedy("use that namespace's network, or run `rdma system set netns shared`"));
  }
  if (names.empty() && (request.is_set_by_device_plugin || request.is_optional)) return;
  if (names.empty()) {
    decision.problems.push_back(
        Problem::warning("{}: this host has no {}RDMA adapter, so the container gets none", request.source,
                         request.is("nearest") ? "active " : ""));
    return;
  }
  if (facts.rdma.connection_manager)
    add_adapter_node(*facts.rdma.connection_manager, "connects adapters by IP address", decision);
  // Without the leading "=", NCCL takes each name for a prefix.
  if (!request.is_switch)
    decision.variables.push_back({"NCCL_IB_HCA", "=" + join(names, ","), request.source, true, true});
}

}  // namespace

bool may_want_adapters(const Facts& facts) {
  const auto asks = [](const Switch& each) { return each.info->asks_for_adapters && each.is_on(); };
  return facts.wishes.adapters || default_adapters(facts).asks_for_any() ||
         has(facts.vendors, [&](const VendorFacts& vendor) {
           return has(vendor.admitted.switches, asks) || has(vendor.allocation.switches, asks);
         });
}

void choose_adapters(const Facts& facts, Decision& decision) {
  const RdmaRequest request = admit_adapters(facts, decision);
  try {
    if (request.asks_for_any()) give_adapters(facts, request, decision);
  } catch (const Error& refusal) {
    if (!request.is_default) throw;
    decision.problems.push_back(refusal.as_warning());
  }
}

}  // namespace accel
