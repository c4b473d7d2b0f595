#include "oci/spec.hpp"

namespace accel {

std::string destination_of(const Json& mount) {
  std::string path;
  for (const std::string& part : split(text_at(mount, "destination"), "/")) {
    if (part == "..") {
      path.resize(path.empty() ? 0 : path.rfind('/'));
    } else if (part != ".") {
      path.append("/").append(part);
    }
  }
  return path.empty() ? "/" : path;
}

bool is_bind(const Json& mount) {
  const auto is_bind_word = [](const Json& word) {
    return word.is_string() &&
           (word.get_ref<const std::string&>() == "bind" || word.get_ref<const std::string&>() == "rbind");
  };
  return is_bind_word(at(mount, "type")) || has(at(mount, "options"), is_bind_word);
}

std::optional<std::size_t> find_shm_mount(const Spec& spec) {
  const Json& mounts = spec["mounts"];
  for (std::size_t i = mounts.size(); i-- > 0;) {
    const std::string destination = destination_of(mounts.at(i));
    if (destination == "/dev/shm") return i;
    if (destination == "/dev") break;
  }
  return std::nullopt;
}

std::string docker_directory_of(const Spec& spec, const std::string& id) {
  for (const Json& mount : spec["mounts"]) {
    if (!contains(std::array{"/etc/hostname", "/etc/hosts", "/etc/resolv.conf"},
                  text_at(mount, "destination")))
      continue;
    // With `--network container:`, these files are the other container's.
    const std::string directory = parent_path(text_at(mount, "source"));
    if (file_name(parent_path(directory)) != "containers") continue;
    return id.empty() ? directory : parent_path(directory) + "/" + file_name(id);
  }
  return {};
}

}  // namespace accel
