#include "ctk/pci_bus.hpp"

#include <fmt/format.h>
#include <libudev.h>

#include <memory>

#include "app/vendors.hpp"
#include "base/text.hpp"
#include "host/hardware.hpp"
#include "sys/error.hpp"

namespace accel::ctk {
namespace {

template <typename Object>
auto owned(Object* object, Object* (*release)(Object*)) {
  return std::unique_ptr<Object, Object* (*)(Object*)>(object, release);
}

std::string text_of(const char* text) { return text == nullptr ? "" : text; }

std::string model_of(udev_hwdb* database, unsigned vendor, unsigned product) {
  if (database == nullptr) return {};
  const std::string alias = fmt::format("pci:v{:08X}d{:08X}", vendor, product);
  udev_list_entry* properties = udev_hwdb_get_properties_list_entry(database, alias.c_str(), 0);
  const std::string name =
      text_of(udev_list_entry_get_value(udev_list_entry_get_by_name(properties, "ID_MODEL_FROM_DATABASE")));
  // In "GH100 [H100 SXM5 80GB]" the brackets hold the name that it is sold under.
  const Strings parts = split(name, "[]");
  return parts.empty() ? "" : parts.back();
}

std::optional<PciAccelerator> describe(udev_device* device, udev_hwdb* database) {
  const auto attribute = [&](const char* name) {
    return text_of(udev_device_get_sysattr_value(device, name));
  };
  const auto number = [&](const char* name) {
    const std::string text = attribute(name);
    return parse_number<unsigned>(text.substr(text.find('x') + 1), 16).value_or(0);
  };
  const VendorInfo* vendor = vendor_of_pci_device(attribute("vendor"), attribute("class"));
  if (vendor == nullptr) return std::nullopt;
  return PciAccelerator{.vendor = vendor,
                        .address = text_of(udev_device_get_sysname(device)),
                        .pci_id = fmt::format("{:04x}:{:04x}", number("vendor"), number("device")),
                        .model = model_of(database, number("vendor"), number("device")),
                        .driver = text_of(udev_device_get_driver(device)),
                        .numa_node = parse_number<unsigned>(attribute("numa_node"))};  // -1 means none.
}

}  // namespace

const VendorInfo* vendor_of_pci_device(std::string_view pci_vendor, std::string_view pci_class) {
  for (const Vendor& vendor : vendors()) {
    if (is_accelerator_of(vendor, pci_vendor, pci_class)) return &vendor;
  }
  return nullptr;
}

std::string PciAccelerator::cause() const {
  if (driver.empty()) return "no driver";
  if (driver == vendor->kernel_module) return fmt::format("not shown by the {} driver", driver);
  return fmt::format("held by the {} driver", driver);
}

std::string PciAccelerator::remedy() const {
  if (driver.empty())
    return fmt::format("install the {0} kernel module and run `modprobe {0}`", vendor->kernel_module);
  if (driver == vendor->kernel_module)
    return "check dmesg, unless a cgroup or the driver's options hide it on purpose";
  return fmt::format("to use it in containers, unbind it from {} and load {}", driver, vendor->kernel_module);
}

std::vector<PciAccelerator> pci_accelerators() {
  const auto context = owned(udev_new(), udev_unref);
  const auto database = owned(udev_hwdb_new(context.get()), udev_hwdb_unref);  // Null without udev's package.
  const auto bus = owned(udev_enumerate_new(context.get()), udev_enumerate_unref);
  udev_enumerate_add_match_subsystem(bus.get(), "pci");
  if (const int result = udev_enumerate_scan_devices(bus.get()); result < 0) {
    throw SystemError("list the PCI bus", -result);
  }

  std::vector<PciAccelerator> found;
  for (udev_list_entry* entry = udev_enumerate_get_list_entry(bus.get()); entry != nullptr;
       entry = udev_list_entry_get_next(entry)) {
    const auto device = owned(udev_device_new_from_syspath(context.get(), udev_list_entry_get_name(entry)),
                              udev_device_unref);
    if (auto accelerator = device ? describe(device.get(), database.get()) : std::nullopt) {
      found.push_back(std::move(*accelerator));
    }
  }
  std::sort(found.begin(), found.end(), [](const auto& a, const auto& b) { return a.address < b.address; });
  return found;
}

}  // namespace accel::ctk
