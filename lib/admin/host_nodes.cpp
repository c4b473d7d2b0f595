#include "admin/host_nodes.hpp"

#include <sys/sysmacros.h>

#include "admin/survey.hpp"
#include "app/vendors.hpp"
#include "host/hardware/devices.hpp"
#include "host/settings/file.hpp"
#include "sys/error.hpp"
#include "sys/file.hpp"
#include "sys/replace.hpp"

namespace accel::ctk {
namespace {

// Only the shared nodes, which give no access to a device. The driver's own tools choose the mode of the
// others.
void make_shared_nodes(const Inventory& inventory, const std::string& root, bool dry_run, Strings& done) {
  for (const Node& node : inventory.control_nodes) {
    if (!node.host_path.empty()) continue;
    const std::string path = under(root, node.path);
    done.push_back(fmt::format("create {} ({}:{})", path, node.number.major, node.number.minor));
    if (dry_run) continue;
    ::unlink(path.c_str());  // It may be left from an earlier load of the module, with another number.
    check(::mknod(path.c_str(), S_IFCHR, makedev(node.number.major, node.number.minor)), "create", path);
    check(::chmod(path.c_str(), kAnyUser), "change the mode of", path);
  }
}

void link_by_number(const std::vector<Node>& nodes, const NodeOptions& options, Strings& done) {
  for (const Node& node : nodes) {
    const std::string link =
        fmt::format("{}/{}:{}", options.link_directory, node.number.major, node.number.minor);
    const std::string& target = node.host_path.empty() ? node.path : node.host_path;
    if (exists(link) || link_target(link) == target) continue;
    done.push_back(fmt::format("link {} -> {}", link, target));
    if (options.dry_run) continue;
    make_directories(options.link_directory);
    replace_symlink_in(open_file(options.link_directory, O_PATH | O_DIRECTORY), file_name(link), target);
  }
}

}  // namespace

Strings create_nodes(const NodeOptions& options, const VendorInfo* only) {
  const SettingsFile file = load_settings(vendors());
  file.require_valid();
  const auto surveys = [&] {
    std::vector<Survey> all = survey_host(file.settings, /*wants_all_names=*/false);
    std::erase_if(all,
                  [&](const Survey& survey) { return only != nullptr && survey.vendor->name != only->name; });
    return all;
  };
  ::umask(022);
  Strings done;
  for (const Survey& survey : options.loads_modules ? surveys() : std::vector<Survey>{}) {
    for (const std::string_view name : survey.vendor->modules_to_load) {
      done.push_back(fmt::format("modprobe {}", name));
      if (!options.dry_run) load_module(std::string(name));
    }
  }
  const std::vector<Survey> found = surveys();
  if (only != nullptr) require_ready(*only, found);
  for (const Survey& survey : found) {
    if (options.makes_nodes)
      make_shared_nodes(survey.inventory, file.settings.vendors.at(survey.vendor->name).device_root,
                        options.dry_run, done);
    if (options.makes_links) link_by_number(survey.nodes(), options, done);
  }
  return done;
}

}  // namespace accel::ctk
