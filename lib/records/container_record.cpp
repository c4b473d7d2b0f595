#include "records/container_record.hpp"

#include <ctime>

#include "oci/json.hpp"
#include "sys/system_log.hpp"

namespace accel {
namespace {

ProcessId read_process_id(const Json& saved, const std::string& key) {
  return {value_at<pid_t>(saved, key), value_at<std::uint64_t>(saved, key + "_start")};
}

}  // namespace

std::string serialize_record(const ContainerRecord& record) {
  Json saved{{"version", 1},
             {"id", record.id},
             {"name", record.name},
             {"name_source", record.name_source},
             {"image", record.image},
             {"user", record.user ? Json(*record.user) : Json()},
             {"runtime", record.runtime},
             {"state_paths", record.state_paths},
             {"creator", record.creator.pid},
             {"creator_start", record.creator.start},
             {"process", record.first_process.pid},
             {"process_start", record.first_process.start},
             {"cgroup", record.cgroup},
             {"foreground", record.is_foreground},
             {"restarts", record.restarts},
             {"chosen", record.was_chosen},
             {"shares", record.shares_by_memory},
             {"ended", record.ended},
             {"unheld", record.unheld},
             {"since", record.since},
             {"variables", record.variables},
             {"driver_versions", record.driver_versions},
             {"warnings", record.warnings}};
  for (const auto& device : record.devices)
    saved["devices"].push_back(Json::array({device.vendor, device.index, device.key, device.is_named,
                                            device.is_held, device.is_reserved, device.memory}));
  for (const Node& node : record.nodes)
    saved["nodes"].push_back(Json::array({node.path, node.number.major, node.number.minor}));
  return to_text(saved) + "\n";
}

std::optional<ContainerRecord> parse_record(std::string_view text) try {
  const Strings lines = split(text, "\n");
  const Json saved = parse_json(lines.at(0), "a record");
  ContainerRecord record{
      .id = text_at(saved, "id"),
      .name = text_at(saved, "name"),
      .name_source = text_at(saved, "name_source"),
      .image = text_at(saved, "image"),
      .runtime = text_at(saved, "runtime"),
      .state_paths = value_at<Strings>(saved, "state_paths"),
      .creator = read_process_id(saved, "creator"),
      .first_process = read_process_id(saved, "process"),
      .cgroup = text_at(saved, "cgroup"),
      .is_foreground = value_at<bool>(saved, "foreground"),
      .restarts = value_at<bool>(saved, "restarts"),
      .was_chosen = value_at<bool>(saved, "chosen"),
      .shares_by_memory = value_at<bool>(saved, "shares"),
      .ended = value_at<std::int64_t>(saved, "ended"),
      .unheld = value_at<Strings>(saved, "unheld"),
      .since = value_at<std::int64_t>(saved, "since"),
      .variables = value_at<Strings>(saved, "variables"),
      .driver_versions = value_at<std::map<std::string, std::string>>(saved, "driver_versions"),
      .warnings = value_at<Strings>(saved, "warnings")};
  if (!at(saved, "user").is_null()) record.user = value_at<uid_t>(saved, "user");
  for (const Json& device : at(saved, "devices")) {
    record.devices.push_back({device.at(0), device.at(1), device.at(2), device.at(3), device.at(4)});
    if (device.size() < 7) continue;  // As 0.2.0 wrote it.
    record.devices.back().is_reserved = device.at(5);
    record.devices.back().memory = json_as<std::uint64_t>(device.at(6), "devices");
  }
  for (const Json& node : at(saved, "nodes"))
    record.nodes.push_back(
        {node.at(0),
         {json_as<std::uint32_t>(node.at(1), "nodes"), json_as<std::uint32_t>(node.at(2), "nodes")}});
  constexpr std::size_t kMostLines = 256;
  for (std::size_t i = 1; i < std::min(lines.size(), kMostLines); ++i) {
    // A full /run can cut a line short.
    const Json warning = lines[i].starts_with('"') ? Json::parse(lines[i], nullptr, false) : Json();
    if (warning.is_string() && !contains(record.warnings, warning.get<std::string>()))
      record.warnings.push_back(warning);
  }
  return record;
} catch (const std::exception&) {
  return std::nullopt;
}

std::string log_text(const ContainerRecord& record) {
  std::map<std::string, Strings> indices;
  for (const auto& device : record.devices) indices[device.vendor].push_back(device.index);
  Strings parts;
  for (const auto& [vendor, list] : indices) parts.push_back(vendor + " " + join(list, ","));
  std::string text = record.id.empty() ? "(not yet created)" : record.id;
  if (!record.name.empty()) text += fmt::format(" ({})", record.name);
  if (record.user) text += fmt::format(" of user {}", *record.user);
  return parts.empty() ? text : text + ": " + join(parts, "; ");
}

void log_release(const ContainerRecord& record) {
  if (!record.holds_devices() || record.nodes.empty()) return;
  const std::int64_t end = record.ended != 0 ? record.ended : std::time(nullptr);
  write_to_system_log(
      Severity::note,
      fmt::format("released container {}, held for {} s", log_text(record),
                  end - std::clamp<std::int64_t>(record.since, 0, std::max<std::int64_t>(end, 0))));
}

}  // namespace accel
