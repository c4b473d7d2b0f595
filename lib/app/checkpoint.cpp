#include "app/checkpoint.hpp"

#include <cstdlib>

#include "records/runtime_record.hpp"
#include "sys/error.hpp"
#include "sys/file.hpp"
#include "sys/replace.hpp"

namespace accel {
namespace {

// A checkpoint can come from an image or an archive, so no link in its directory is followed.
constexpr const char* kRecordFile = "accel-devices.json";
constexpr const char* kCriuFile = "accel-criu.conf";

// CRIU refuses a mount that nobody has declared, and runc declares only those in the spec, which lacks the
// hook's. So we give CRIU a configuration file that lets it find each mount's source on the host. The
// variable adds a file, whereas the annotation org.criu.config would replace the administrator's.
void declare_mounts_to_criu(const std::string& directory) {
  const char* users_file = std::getenv("CRIU_CONFIG_FILE");
  const std::string path = real_path(directory).value_or(directory) + "/" + kCriuFile;
  replace_file_in(open_file(directory, O_PATH | O_DIRECTORY), kCriuFile,
                  (users_file == nullptr ? "" : read_file(users_file)) + "\nexternal mnt[]\n");
  check(::setenv("CRIU_CONFIG_FILE", path.c_str(), 1), "set CRIU_CONFIG_FILE");
}

std::string describe(const ContainerRecord& record) {
  Strings parts;
  for (const auto& device : record.devices)
    parts.push_back(fmt::format("{} {} ({})", device.vendor, device.index, device.key));
  for (const auto& [vendor, version] : record.driver_versions)
    parts.push_back(fmt::format("{} driver {}", vendor, version));
  return parts.empty() ? "nothing" : join(parts, ", ");
}

std::map<std::string, DeviceNumber> nodes_of(const ContainerRecord& record) {
  std::map<std::string, DeviceNumber> nodes;
  for (const Node& node : record.nodes) nodes[node.path] = node.number;
  return nodes;
}

}  // namespace

void prepare_checkpoint(const RuntimeCall& call) {
  const auto record = find_record(call);
  if (!record || record->nodes.empty()) return;
  // As runc would, because the images hold the job's memory.
  if (::mkdir(call.checkpoint_directory.c_str(), 0700) != 0) make_directories(call.checkpoint_directory);
  replace_file_in(open_file(call.checkpoint_directory, O_PATH | O_DIRECTORY), kRecordFile,
                  serialize_record(*record));
  declare_mounts_to_criu(call.checkpoint_directory);
}

std::optional<ContainerRecord> prepare_restore(const RuntimeCall& call) {
  if (call.checkpoint_directory.empty()) return std::nullopt;
  const std::string path = call.checkpoint_directory + "/" + kRecordFile;
  if (!exists(path)) return std::nullopt;
  const Fd file = open_file(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
  auto record = S_ISREG(status(file).st_mode) ? parse_record(read_all(file.get(), path)) : std::nullopt;
  if (!record) throw Error("{} is damaged", path);
  declare_mounts_to_criu(call.checkpoint_directory);
  return record;
}

void require_same_devices(const ContainerRecord& before, const ContainerRecord& now) {
  if (describe(before) == describe(now) && nodes_of(before) == nodes_of(now)) return;
  throw Error("cannot restore: the checkpoint was made with {}, but the container would now get {}",
              describe(before), describe(before) == describe(now) ? "other device files" : describe(now))
      .with_remedy("restore it when those devices are free, on a host with the same driver");
}

}  // namespace accel
