#include "records/container_record.hpp"
#include "sys/file.hpp"

namespace accel {

std::string find_name_source(const Spec& spec, const std::string& id) {
  if (const std::string dockers = docker_directory_of(spec, id); !dockers.empty())
    return dockers + "/config.v2.json";
  // Podman's layers are in STORAGE/DRIVER/LAYER/merged or STORAGE/vfs/dir/LAYER.
  if (at(spec["annotations"], "io.container.manager") != "libpod") return {};
  const std::string rootfs = text_at(spec.document(), "root/path");
  const std::string driver = parent_path(parent_path(rootfs));
  return rootfs.starts_with('/') ? driver + "-containers/containers.json" : "";
}

void read_engines_names(ContainerRecord& record) try {
  if (record.name_source.empty()) return;
  if (record.name_source.ends_with("/config.v2.json")) {
    const Json config = parse_json(read_file(record.name_source), record.name_source);
    record.name = file_name(text_at(config, "Name"));
    record.image = text_at(config, "Config/Image");
    return;
  }
  // Podman lists the containers of `run --rm` apart.
  for (const std::string& path :
       {record.name_source, parent_path(record.name_source) + "/volatile-containers.json"}) {
    const Json listed = parse_json("{\"all\": " + read_if_present(path).value_or("[]") + "}", path);
    for (const Json& container : at(listed, "all")) {
      if (text_at(container, "id") != record.id) continue;
      record.name = value_at<Strings>(container, "names").at(0);
      record.image = text_at(parse_json(text_at(container, "metadata"), path), "image-name");
      return;
    }
  }
} catch (const std::exception&) {
  return;  // The record keeps what it had.
}

}  // namespace accel
