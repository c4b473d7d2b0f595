#include "admin/settings.hpp"
#include "admin/survey.hpp"
#include "app/low_level_runtime.hpp"
#include "app/vendors.hpp"
#include "host/hardware/pci.hpp"
#include "plan/choose/selection.hpp"
#include "plan/request_grammar.hpp"

namespace accel::ctk {
namespace {

// Every device's id and every adapter's name has a digit, so a word without one is a mistyped keyword.
bool has_digit(const std::string& word) { return word.find_first_of("0123456789") != std::string::npos; }

void check_default_request(const Vendor& vendor, const Settings& settings, bool is_for_this_host) {
  const VendorSettings& own = settings.vendors.at(vendor.name);
  const Request request =
      parse_request(vendor, fmt::format("{}.default_request", vendor.name), own.default_request);
  const bool is_bad_count = request.kind == Request::Kind::free && request.count == 0;
  if (is_bad_count || has(request.names, [](const DeviceName& name) { return !has_digit(name.text); })) {
    throw Error("{} is not a request that we know", request.source)
        .with_remedy("use all, none, free:N or devices from `accel-ctk list`");
  }
  if (own.max_devices != 0 && std::max(request.count, request.names.size()) > own.max_devices)
    throw Error("{} asks for more than {}.max_devices allows", request.source, vendor.name);
  if (!is_for_this_host || request.kind != Request::Kind::listed) return;
  for (const Survey& survey : survey_host(settings, /*wants_all_names=*/true)) {
    Problems ignored;
    if (survey.vendor->name == vendor.name && survey.is_ready())
      select_requested(vendor, request, survey.inventory, ignored);
  }
}

void check_default_adapters(const Settings& settings, bool is_for_this_host) {
  const Strings words = split(settings.rdma_default, ", \t");
  if (words.empty() || contains(Strings{"none", "all", "nearest"}, lower(join(words, ",")))) return;
  Strings names;
  for (const RdmaAdapter& adapter : is_for_this_host ? read_rdma(vendors()).adapters : Rdma{}.adapters)
    names.push_back(adapter.name);
  for (const std::string& word : words) {
    if (names.empty() ? has_digit(word) : contains(names, word)) continue;
    throw Error("rdma.default_request: there is no RDMA adapter {}", excerpt(word))
        .with_remedy("use nearest, all or none, or adapters' names");
  }
}

}  // namespace

std::map<std::string, Problem> unworkable_settings(const SettingsFile& file, bool is_for_this_host) {
  std::map<std::string, Problem> problems;
  const auto check = [&](const std::string& key, const std::function<void()>& require_workable) {
    try {
      if (file.origins.contains(key)) require_workable();
    } catch (const Error& error) {
      problems[key] = error.problem();
    }
  };
  for (const Vendor& vendor : vendors()) {
    check(fmt::format("{}.default_request", vendor.name),
          [&] { check_default_request(vendor, file.settings, is_for_this_host); });
  }
  check("rdma.default_request", [&] { check_default_adapters(file.settings, is_for_this_host); });
  if (is_for_this_host) check("runtimes", [&] { find_low_level_runtime(file.settings.runtimes); });
  return problems;
}

}  // namespace accel::ctk
