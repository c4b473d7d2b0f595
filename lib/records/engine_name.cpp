#include "records/container_record.hpp"
#include "sys/file.hpp"

namespace accel {

std::string find_name_source(const Spec& spec, const std::string& id) {
  // The engine keeps the container's /etc/hostname in that container's own directory.
  for (const Json& mount : spec["mounts"]) {
    const std::string source = text_at(mount, "source");
    if (text_at(mount, "destination") != "/etc/hostname") continue;
    if (source.ends_with("/containers/" + id + "/hostname")) return parent_path(source) + "/config.v2.json";
  }
  // Podman's layers are in STORAGE/DRIVER/LAYER/merged or STORAGE/vfs/dir/LAYER.
  if (at(spec["annotations"], "io.container.manager") != "libpod") return {};
  const std::string rootfs = text_at(spec.document(), "root/path");
  const std::string driver = parent_path(parent_path(rootfs));
  return rootfs.starts_with('/') ? driver + "-containers/containers.json" : "";
}

std::string current_name(const ContainerRecord& record) try {
  if (!exists(record.name_source)) return record.name;
  const Json listed =
      at(parse_json("{\"all\": " + read_file(record.name_source) + "}", record.name_source), "all");
  if (listed.is_object()) return file_name(text_at(listed, "Name"));
  for (const Json& container : listed) {
    if (text_at(container, "id") == record.id) return value_at<Strings>(container, "names").at(0);
  }
  return record.name;
} catch (const std::exception&) {
  return record.name;
}

}  // namespace accel
