#include "ctk/installer/journal.hpp"

#include <unistd.h>

#include <filesystem>

#include "ctk/installer/node_files.hpp"
#include "oci/json.hpp"
#include "sys/error.hpp"
#include "sys/file.hpp"
#include "sys/replace.hpp"

namespace accel::ctk::installer {
namespace journal {
namespace {

constexpr const char* kFolder = "/run/accel-installer";
constexpr const char* kClosedFolder = "/run/accel-installer.closed";

std::string path_of(const std::string& name) { return fmt::format("{}/{}", kFolder, name); }
std::string copy_of(std::size_t position) { return path_of(fmt::format("copy-{}", position)); }

// An engine's file can hold registry passwords.
void open_folder() {
  if (!exists(kFolder)) check(::mkdir(kFolder, 0700), "create", kFolder);
}

Json remembered() {
  return parse_json(find("files").value_or(R"({"files": []})"), path_of("files")).at("files");
}

}  // namespace

void note(const std::string& name, const std::string& text) {
  open_folder();
  replace_file(path_of(name), text);
}

std::optional<std::string> find(const std::string& name) { return read_if_present(path_of(name)); }

void drop(const std::string& name) { remove_if_present(path_of(name)); }

void remember(const std::string& path) {
  const std::string target = final_target(path);
  if (const std::string folder = parent_path(target); !folder.empty() && !exists(folder)) remember(folder);
  Json files = remembered();
  if (has(files, [&](const Json& file) { return text_at(file, "path") == target; })) return;
  const bool existed = exists(target);
  open_folder();
  if (existed)
    std::filesystem::copy_file(target, copy_of(files.size()),
                               std::filesystem::copy_options::overwrite_existing);
  files.push_back({{"path", target}, {"existed", existed}});
  note("files", to_text({{"files", files}}));
}

void restore(const std::string& spared) {
  const Json files = remembered();
  for (std::size_t position = files.size(); position-- > 0;) {
    const std::string path = text_at(files[position], "path");
    if (!value_at<bool>(files[position], "existed")) {
      if (spared.empty() || parent_path(path) != spared) remove_file_or_empty_folder(path);
      continue;
    }
    const std::string content = read_whole(copy_of(position));
    if (exists(path) && read_whole(path) == content) continue;
    make_directories(parent_path(path));
    save_file(path, content, exists(path) ? path : copy_of(position));
  }
}

bool is_open() { return exists(kFolder) || exists(kClosedFolder); }

// Half a journal would be worse than none, so it first loses its name.
void close() {
  std::filesystem::remove_all(kClosedFolder);
  if (exists(kFolder)) std::filesystem::rename(kFolder, kClosedFolder);
  std::filesystem::remove_all(kClosedFolder);
}

}  // namespace journal

}  // namespace accel::ctk::installer
