#include "admin/recorder.hpp"

#include <fmt/format.h>

#include "host/driver/root.hpp"
#include "host/hardware/devices.hpp"
#include "sys/file.hpp"

namespace accel::ctk {
namespace {

// The machine that replays a snapshot has its own, and its programs depend on them.
bool is_distribution_link(const std::string& path) {
  return contains(Strings{"/bin", "/sbin", "/lib", "/lib32", "/lib64", "/usr/lib64", "/usr/sbin", "/var/run"},
                  path);
}

Json with_access(Json entry, const struct stat& file) {
  entry["mode"] = fmt::format("{:04o}", file.st_mode & ACCESSPERMS);
  if (file.st_uid != 0) entry["uid"] = file.st_uid;
  if (file.st_gid != 0) entry["gid"] = file.st_gid;
  return entry;
}

Json describe_node(const Node& node, const struct stat& file) {
  Json entry{{"node", node.path}, {"major", node.number.major}, {"minor", node.number.minor}};
  if (access_to(node) == Access::denied_by_cgroup) entry["note"] = "the caller's cgroup denied this node";
  return with_access(entry, file);
}

Json describe_elf(const std::string& path, const ElfNames& elf) {
  Strings needed = elf.needed;
  std::erase_if(needed, [](const std::string& name) { return name.starts_with("ld-linux"); });
  if (file_name(path).find(".so") == std::string::npos) return {{"tool", path}, {"needed", needed}};
  return {{"library", path}, {"soname", elf.soname}, {"needed", needed}, {"bits", elf.is_64_bit ? 64 : 32}};
}

// Null for what the format has no word for.
Json describe(const std::string& path, const struct stat& file, Recorder::Content content) {
  if (S_ISDIR(file.st_mode)) return with_access({{"directory", path}}, file);
  if (S_ISSOCK(file.st_mode)) return with_access({{"socket", path}}, file);
  if (const auto node = find_node("/", path)) return describe_node(*node, file);
  if (!S_ISREG(file.st_mode)) return {};
  if (content == Recorder::Content::kept) return {{"file", path}, {"content", read_attribute(path) + "\n"}};
  const auto elf = elf_names_of(path);
  return elf ? describe_elf(path, *elf) : Json{{"file", path}};
}

}  // namespace

std::string Recorder::follow_links(const std::string& path, const std::string& root) {
  constexpr int kMostLinks = 40;
  const std::string top = root == "/" ? "" : root;
  std::string reached;
  Strings ahead = split(path, "/");
  for (int links = 0; !ahead.empty() && links < kMostLinks;) {
    const std::string name = ahead.front();
    ahead.erase(ahead.begin());
    if (name == "..") reached = reached.substr(0, reached.rfind('/'));
    if (name == "." || name == "..") continue;
    const std::string next = fmt::format("{}/{}", reached, name);
    const auto target = link_target(next);
    if (!target) {
      reached = next;
      continue;
    }
    ++links;
    if (!is_distribution_link(next)) add_entry(next, {{"link", next}, {"target", *target}});
    if (target->starts_with('/')) reached = is_at_or_below(next, root) ? top : "";
    const Strings detour = split(*target, "/");
    ahead.insert(ahead.begin(), detour.begin(), detour.end());
  }
  return reached;
}

void Recorder::add(const std::string& path, Content content, const std::string& root) {
  const std::string real = follow_links(path, root);
  const auto file = names_.contains(real) ? std::nullopt : status(real);
  if (file) add_entry(real, describe(real, *file, content));
}

void Recorder::add_matches(const std::string& pattern, Content content, const std::string& root) {
  for (const std::string& path : matches_of(pattern)) add(path, content, root);
}

void Recorder::add_text(const std::string& path, const std::string& content) {
  add_entry(path, {{"file", path}, {"content", content}});
}

void Recorder::add_entry(const std::string& name, Json entry) {
  if (!entry.is_null() && names_.insert(name).second) entries_.push_back(std::move(entry));
}

bool Recorder::has_library_in(const std::string& directory) const {
  return has(entries_, [&](const Json& entry) {
    return entry.contains("library") && parent_path(text_at(entry, "library")) == directory;
  });
}

}  // namespace accel::ctk
