#include <sys/resource.h>

#include "ctk/output/plan.hpp"
#include "oci/json.hpp"

namespace accel::ctk {
namespace {

const char* name_of(DriverFile::Kind kind) {
  switch (kind) {
    case DriverFile::Kind::library: return "library";
    case DriverFile::Kind::library32: return "library32";
    case DriverFile::Kind::dependency: return "dependency";
    case DriverFile::Kind::tool: return "tool";
    case DriverFile::Kind::data: break;
  }
  return "data";
}

Json fields(const Node& node) {
  return {{"path", node.path},
          {"major", node.number.major},
          {"minor", node.number.minor},
          {"host_path", or_null(node.host_path)},
          {"required", !node.is_extra},
          {"reason", node.owner.empty() ? node.reason : node.owner + ": " + node.reason}};
}

Json fields(const DriverFile& file) {
  return {{"kind", name_of(file.kind)},
          {"host_path", file.source},
          {"names", file.names},
          {"paths", file.image_paths}};
}

Json fields(const Mount& mount) {
  return {{"path", mount.destination}, {"host_path", mount.source}, {"writable", mount.is_writable}};
}

Json fields(const GeneratedFile& file) {
  return {{"path", file.path}, {"host_path", or_null(file.source)}, {"content", file.content}};
}

Json fields(const Symlink& link) { return {{"path", link.path}, {"target", link.target}}; }
Json fields(const MemoryLimit& limit) { return {{"vendor", limit.vendor}, {"bytes", limit.bytes}}; }
Json fields(const Port& port) { return {{"name", port.name}, {"required", port.is_required}}; }
Json fields(const Variable& variable) { return {{"name", variable.name}, {"value", variable.value}}; }
Json fields(const Reasoned<std::string>& name) { return {{"name", name.value}}; }
Json fields(const Reasoned<std::uint32_t>& group) { return {{"gid", group.value}}; }

template <typename Entry>
Json list_of(const std::vector<Entry>& entries) {
  Json list = Json::array();
  for (const Entry& entry : entries) list.emplace_back(fields(entry)).emplace("reason", entry.reason);
  return list;
}

// Not every JSON reader can hold 2^64 - 1, so no limit is -1, as in the OCI spec's resources.
Json limit(const std::optional<Reasoned<std::uint64_t>>& bytes) {
  if (!bytes) return {};
  return {{"bytes", bytes->value == RLIM_INFINITY ? Json(-1) : Json(bytes->value)},
          {"reason", bytes->reason}};
}

Json drivers(const std::vector<Driver>& drivers) {
  Json list = Json::array();
  for (const Driver& driver : drivers) {
    const auto& newer = driver.forward_compatibility;
    list.push_back({{"vendor", driver.vendor},
                    {"files", list_of(driver.files)},
                    {"yields_to_image", !driver.library_prefixes.empty()},
                    {"forward_compatibility_directory", newer ? Json(newer->directory) : Json()}});
  }
  return list;
}

}  // namespace

std::string plan_json(const Plan& plan) {
  return to_text(
      {{"nodes", list_of(plan.nodes)},
       {"nodes_are_bound", plan.nodes_are_bound},
       {"drivers", drivers(plan.steps.drivers)},
       {"private_directory", or_null(plan.steps.directory)},
       {"may_write_root", plan.steps.may_write_rootfs},
       {"mounts", list_of(plan.mounts)},
       {"files", list_of(plan.steps.files)},
       {"login_variables", plan.steps.login_variables},
       {"links", list_of(plan.steps.device_links)},
       {"ports", list_of(plan.steps.ports)},
       {"variables", list_of(plan.process.variables)},
       {"capabilities", list_of(plan.process.capabilities)},
       {"groups", list_of(plan.process.groups)},
       {"system_calls", list_of(plan.syscalls)},
       {"shm", limit(plan.shm_bytes)},
       {"shm_huge_pages", plan.shm_huge_pages ? Json{{"reason", plan.shm_huge_pages->reason}} : Json()},
       {"cpus", plan.cpus ? Json{{"list", plan.cpus->value}, {"reason", plan.cpus->reason}} : Json()},
       {"device_memory", list_of(plan.steps.memory_limits)},
       {"memlock", limit(plan.process.memlock)},
       {"needs_hook", !plan.steps.empty()},
       {"warnings", texts_of(plan.problems)}},
      2);
}

}  // namespace accel::ctk
