#include <sys/statvfs.h>
#include <sys/sysmacros.h>

#include "app/vendors.hpp"
#include "base/size.hpp"
#include "ctk/commands/commands.hpp"
#include "ctk/output/wording.hpp"
#include "ctk/vendor_list.hpp"
#include "host/settings/file.hpp"
#include "inject/confinement.hpp"
#include "inject/device_cgroup.hpp"
#include "records/container_record.hpp"
#include "sys/error.hpp"
#include "sys/file.hpp"

namespace accel::ctk {
namespace {

Problems check_live_nodes(const ContainerRecord& record, pid_t pid, const Tree& rootfs) {
  std::map<std::string, Fd> present;
  Strings missing;
  for (const Node& node : record.nodes) {
    Fd file = rootfs.find(node.path);
    const bool is_right = file && S_ISCHR(status(file).st_mode) &&
                          status(file).st_rdev == makedev(node.number.major, node.number.minor);
    if (is_right) present[node.path] = std::move(file);
    if (!is_right) missing.push_back(node.path);
  }
  Problems findings;
  if (!missing.empty())
    findings.push_back(
        {Severity::error, "the container no longer has " + join(fold_numbered(missing), " "), "restart it"});
  if (const Reply denied = denied_in_cgroup(pid, present); !denied.empty()) {
    findings.push_back({Severity::error, "its cgroup denies " + join(fold_numbered(denied), " "),
                        "restart it; `accel-ctk doctor` says whether a reload of systemd does this"});
  }
  if (findings.empty())
    findings.push_back(
        {Severity::note, fmt::format("its cgroup allows {}", counted(present.size(), "node"))});
  return findings;
}

Problems check_live_drivers(const ContainerRecord& record, pid_t pid, const Tree& rootfs) {
  const Settings settings = load_settings(vendors()).settings;
  Problems findings;
  for (const Vendor& vendor : vendors()) {
    const auto given = record.driver_versions.find(std::string(vendor.name));
    if (given == record.driver_versions.end() &&
        !has(record.devices, [&](const auto& held) { return held.vendor == vendor.name; }))
      continue;
    Lookup lookup;
    const Inventory inventory = vendor.find_devices(settings.vendors.at(vendor.name), lookup);
    const std::string& loaded = inventory.driver_version;
    if (inventory.state != Inventory::State::ready) {
      findings.push_back({Severity::error, fmt::format("the host's {} driver no longer works", vendor.title),
                          "run `accel-ctk doctor`"});
    } else if (given != record.driver_versions.end() && given->second != loaded) {
      findings.push_back({Severity::error,
                          fmt::format("it has {}'s libraries of version {}, but the loaded module is {}",
                                      vendor.title, given->second, loaded),
                          "restart it"});
    } else if (given != record.driver_versions.end()) {
      findings.push_back(
          {Severity::note, fmt::format("{}'s libraries match the loaded module, {}", vendor.title, loaded)});
    } else if (const VendorTools& tools = tools_of(vendor); tools.read_image_release != nullptr) {
      Namespaces namespaces(pid);
      const Reply release = read_confined(
          rootfs, namespaces, [&](const Tree& tree) { return Reply{tools.read_image_release(tree)}; });
      findings.push_back(tools.judge_image_release(excerpt(release.at(0)), loaded));
    }
  }
  return findings;
}

Problems check_live_shm(const ContainerRecord& /*record*/, pid_t /*pid*/, const Tree& rootfs) {
  const Fd shm = rootfs.find("/dev/shm", Tree::Reach::no_symlinks);
  struct statvfs space {};
  if (!shm || ::fstatvfs(shm.get(), &space) != 0 || space.f_blocks == 0) return {};
  const std::string usage =
      fmt::format("{} of {} are used", format_bytes((space.f_blocks - space.f_bfree) * space.f_frsize),
                  format_bytes(space.f_blocks * space.f_frsize));
  if (space.f_bfree > space.f_blocks / 20) return {{Severity::note, usage}};
  return {{Severity::error, "/dev/shm is full or nearly so: " + usage,
           "start the container with a larger ACCEL_SHM_SIZE or --shm-size"}};
}

}  // namespace

std::vector<Finding> check_live_container(const ContainerRecord& record) {
  using LiveCheck = Problems (*)(const ContainerRecord&, pid_t, const Tree&);
  const std::array<std::pair<const char*, LiveCheck>, 3> checks{
      {{"nodes", check_live_nodes}, {"driver", check_live_drivers}, {"shm", check_live_shm}}};
  const auto process = find_first_process(record);
  Fd root = process ? find_directory(fmt::format("/proc/{}/root", process->pid)) : Fd();
  if (!process || !root)
    return {{"state",
             {Severity::warning, "not checked: the container is still being created, or is not yours",
              "run this again as root"}}};
  const Tree rootfs(std::move(root));
  std::vector<Finding> findings;
  for (const auto& [name, run_check] : checks) {
    try {
      for (const Problem& problem : run_check(record, process->pid, rootfs))
        findings.push_back({name, problem});
    } catch (const Error& error) {
      findings.push_back({name,
                          {Severity::warning, std::string("not checked: ") + error.what(),
                           "run this again as root, while the container runs"}});
    }
  }
  return findings;
}

}  // namespace accel::ctk
