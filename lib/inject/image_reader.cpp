#include "inject/image_reader.hpp"

#include "base/problem.hpp"
#include "inject/confinement.hpp"
#include "inject/loader_files.hpp"
#include "inject/login_files.hpp"

namespace accel {
namespace {

ImageReport examine(const Steps& steps, const Tree& rootfs) {
  ImageReport report;
  if (!steps.login_variables.empty()) report.pam_environment = read_pam_environment(rootfs);
  if (steps.drivers.empty()) return report;
  const LinkerCache cache = parse_cache(rootfs.read(kLinkerCachePath).value_or(""));
  report.facts = read_image_facts(steps, cache, rootfs);
  const Links links = decide_links(steps, report.facts);
  if (steps.may_write_rootfs && !links.libraries.empty()) {
    report.loader_files = edit_loader_files(steps.directory, links.libraries, cache, rootfs);
  }
  return report;
}

}  // namespace

bool is_library_name(const std::string& name) {
  return name.starts_with("lib") && !contains(name, '/') && !contains(name, '\0');
}

Reply encode_report(const ImageReport& report) {
  Reply reply{"libc", report.facts.library_directory, report.facts.glibc};
  if (!report.facts.library_directory_32.empty())
    append(reply, {"libc32", report.facts.library_directory_32, ""});
  if (report.facts.has_nix_store) append(reply, {"nix", "", ""});
  for (const auto& [vendor, path] : report.facts.own_library) append(reply, {"rival", vendor, path});
  for (const std::string& name : report.facts.libraries) append(reply, {"library", name, ""});
  for (const std::string& path : report.facts.occupied) append(reply, {"occupied", path, ""});
  for (const std::string& path : report.facts.cached_rivals) append(reply, {"cached rival", path, ""});
  for (const std::string& path : report.facts.searched_rivals) append(reply, {"searched rival", path, ""});
  for (const std::string& path : report.facts.stale_links) append(reply, {"stale", path, ""});
  for (const auto& [vendor, driver] : report.facts.newer_driver) {
    append(reply, {"driver", vendor, driver.version});
    for (const std::string& name : driver.names) append(reply, {"driver library", vendor, name});
    if (driver.branches) append(reply, {"driver branches", vendor, join(*driver.branches, "\n")});
  }
  for (const auto& [path, content] : report.loader_files) append(reply, {"file", path, content});
  if (report.pam_environment) append(reply, {"pam", "", *report.pam_environment});
  return reply;
}

ImageReport decode_report(const Reply& reply) {
  ImageReport report;
  ImageFacts& facts = report.facts;
  for (std::size_t i = 0; i + 2 < reply.size(); i += 3) {
    const auto& [kind, key, value] = std::tie(reply[i], reply[i + 1], reply[i + 2]);
    if (kind == "rival") {
      facts.own_library[key] = value;
    } else if (kind == "libc" && (key.empty() || contains(possible_library_directories(), key))) {
      facts.library_directory = key;
      facts.glibc = value;
    } else if (kind == "libc32" && contains(possible_32_bit_directories(), key)) {
      facts.library_directory_32 = key;
    } else if (kind == "pam") {
      report.pam_environment = value;
    } else if (kind == "nix") {
      facts.has_nix_store = true;
    } else if (kind == "library") {
      facts.libraries.insert(key);
    } else if (kind == "occupied") {
      facts.occupied.insert(key);
    } else if (kind == "cached rival" && is_library_name(file_name(key))) {
      facts.cached_rivals.insert(key);
    } else if (kind == "searched rival" && is_library_name(file_name(key))) {
      facts.searched_rivals.insert(key);
    } else if (kind == "stale") {
      facts.stale_links.push_back(key);
    } else if (kind == "driver") {
      facts.newer_driver[key].version = value;
    } else if (kind == "driver library" && is_library_name(value)) {
      facts.newer_driver[key].names.push_back(value);
    } else if (kind == "driver branches") {
      facts.newer_driver[key].branches = split(value, "\n");
    } else if (kind == "file" && contains(loader_file_paths(), key)) {
      report.loader_files[key] = value;
    } else {
      throw Error("the hook's reader of the image sent an unexpected reply: {}", excerpt(kind + " " + key));
    }
  }
  return report;
}

ImageReport read_image(const Steps& steps, LiveContainer& container) {
  if (steps.drivers.empty() && steps.login_variables.empty()) return {};
  return decode_report(read_confined(container.rootfs(), container.namespaces(), [&](const Tree& rootfs) {
    return encode_report(examine(steps, rootfs));
  }));
}

}  // namespace accel
