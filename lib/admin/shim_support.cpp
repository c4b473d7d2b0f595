#include "admin/shim_support.hpp"

#include "app/plan_for.hpp"
#include "app/vendors.hpp"
#include "host/settings/file.hpp"
#include "plan/request.hpp"

namespace accel::ctk {
namespace {

SettingsFile valid_settings() {
  SettingsFile file = load_settings(vendors());
  file.require_valid();
  return file;
}

}  // namespace

Flags take_only_flags(Strings& words, std::string_view known, std::string_view ours) {
  const std::string remedy = fmt::format("see `accel-ctk {} --help`, which does the same work", ours);
  Flags flags = take_flags(words, known, remedy);
  if (!words.empty()) throw Error("unexpected argument {}", excerpt(words.front())).with_remedy("{}", remedy);
  return flags;
}

void require_usual(const Flags& flags, std::string_view name, const Strings& usual, std::string_view remedy) {
  for (const std::string& value : flags.all(name)) {
    if (!contains(usual, value))
      throw Error("--{}={} is not imitated", name, excerpt(value)).with_remedy("{}", remedy);
  }
}

Survey survey_of(const VendorInfo& vendor) {
  return require_ready(vendor, survey_host(valid_settings().settings, /*wants_all_names=*/true));
}

VendorSettings settings_of(const VendorInfo& vendor) {
  return valid_settings().settings.vendors.at(vendor.name);
}

Plan plan_for_flags(const VendorInfo& vendor, const CommandFlags& flags) {
  return plan_for_host(vendor_named(vendor.name), valid_settings(), read_wishes(flags, vendor)).plan;
}

Strings misleading_runtime_names() {
  const std::vector<Survey> surveys =
      survey_host(load_settings(vendors()).settings, /*wants_all_names=*/false);
  Strings names;
  for (const Vendor& vendor : vendors()) {
    const bool is_here =
        has(surveys, [&](const Survey& survey) { return survey.vendor->name == vendor.name; });
    // A host with no hardware may be an image that is being prepared.
    if (vendor.is_named_by_gpus_flag && !is_here && !surveys.empty()) names.emplace_back(vendor.runtime_name);
  }
  return names;
}

}  // namespace accel::ctk
