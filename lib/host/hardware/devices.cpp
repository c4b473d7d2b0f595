#include "host/hardware/devices.hpp"

#include <fmt/format.h>
#include <sys/sysmacros.h>

#include <cerrno>

#include "host/hardware/pci.hpp"
#include "sys/file.hpp"
#include "sys/process.hpp"

namespace accel {

std::string under(const std::string& root, const std::string& path) {
  return root == "/" ? path : root + path;
}

std::optional<Node> find_node(const std::string& device_root, const std::string& path) {
  const std::string host_path = under(device_root, path);
  const auto file = status(host_path);
  if (!file || !S_ISCHR(file->st_mode)) return std::nullopt;
  return Node{.path = path,
              .number{major(file->st_rdev), minor(file->st_rdev)},
              .host_path = host_path,
              .host_mode = file->st_mode & ACCESSPERMS,
              .host_uid = file->st_uid,
              .host_gid = file->st_gid};
}

Access access_to(const Node& node) {
  // access gives the device cgroup's verdict too. Opening would reset a Gaudi, or wake a GPU.
  const int use = (node.host_mode & S_IWUSR) != 0 ? R_OK | W_OK : R_OK;
  if (node.host_path.empty() || ::access(node.host_path.c_str(), use) == 0) return Access::allowed;
  return errno == EPERM ? Access::denied_by_cgroup : Access::denied_by_mode;
}

void read_access(std::vector<Node>& nodes) {
  for (Node& node : nodes) node.access = access_to(node);
}

void read_access(Inventory& inventory) {
  read_access(inventory.control_nodes);
  for (Device& device : inventory.devices) read_access(device.nodes);
}

void add_node(Device& device, const std::string& device_root, const std::string& path, Need need) {
  if (auto node = find_node(device_root, path)) {
    node->is_extra = need == Need::extra;
    device.nodes.push_back(std::move(*node));
  } else if (need == Need::required && !device.fault) {
    device.fault = {Severity::error, under(device_root, path) + " is missing",
                    "check dmesg and reload the driver"};
  }
}

void find_processes_with_open_nodes(Inventory& inventory) {
  for (const std::string& pid :
       list_directory("/proc", [](std::string_view name) { return parse_number(name).has_value(); })) {
    const std::string descriptors = "/proc/" + pid + "/fd/";
    for (const std::string& name : list_directory(descriptors)) {
      // Only a node in /dev is looked at, because a file on a dead network mount would block us.
      const bool is_in_dev = link_target(descriptors + name).value_or("").starts_with("/dev/");
      const auto open = is_in_dev ? find_node("/", descriptors + name) : std::nullopt;
      for (Device& device : inventory.devices) {
        if (open && !device.nodes.empty() && device.nodes.front().number == open->number &&
            !contains(device.busy_processes, pid))
          device.busy_processes.push_back(pid);
      }
    }
  }
}

std::string field(std::string_view text, std::string_view key, char separator) {
  for (std::size_t at = text.find(key); at != std::string_view::npos; at = text.find(key, at + 1)) {
    const std::string_view rest = text.substr(at + key.size());
    if ((at == 0 || text[at - 1] == '\n') && rest.starts_with(separator)) {
      return std::string(trim(rest.substr(0, rest.find('\n')).substr(1)));
    }
  }
  return {};
}

Inventory unusable(const std::string& what, const std::string& remedy) {
  return {.state = Inventory::State::unusable, .fault = Problem{Severity::error, what, remedy}};
}

Inventory diagnose_absence(const VendorInfo& vendor) {
  const std::vector<PciCard> cards = cards_on_bus(vendor);
  if (cards.empty()) return {};
  const std::string_view module = vendor.kernel_module;
  const std::string card = fmt::format("the {} device at {}", vendor.title, cards.front().address);
  const std::string& driver = cards.front().driver;
  if (driver.empty())
    return unusable(card + " has no driver", fmt::format("install and load the {} kernel module", module));
  if (driver == module)
    return unusable(fmt::format("{} is not ready: the {} driver shows no device", card, module),
                    "check dmesg");
  return unusable(fmt::format("{} is held by the {} driver", card, driver),
                  fmt::format("bind it to {}", module));
}

bool is_inside_container() {
  return has(Strings{"/run/systemd/container", "/.dockerenv", "/run/.containerenv", "/dev/.lxc-boot-id",
                     "/.singularity.d"},
             exists);
}

std::string find_modprobe() { return find_program("modprobe", kSystemPath); }

void load_module(const std::string& name) {
  output_of({find_modprobe(), name}, {}, std::chrono::seconds(30));
}

}  // namespace accel
