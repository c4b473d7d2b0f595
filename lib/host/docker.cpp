#include "host/docker.hpp"

#include "oci/json.hpp"
#include "sys/file.hpp"

namespace accel {

DockerOptions parse_docker_options(std::string_view text) try {
  const Json config = parse_json(text, "Docker's hostconfig.json");
  const std::string policy = text_at(config, "RestartPolicy/Name");
  DockerOptions options{.restarts = !policy.empty() && policy != "no"};
  std::vector<const Json*> by_flag;
  for (const Json& request : at(config, "DeviceRequests")) {
    if (at(request, "Driver") == "cdi")
      append(options.cdi_names, value_at<Strings>(request, "DeviceIDs"));
    else
      by_flag.push_back(&request);
  }
  if (by_flag.size() != 1) return options;
  const Json& request = *by_flag.front();
  GpusFlag flag{value_at<std::int64_t>(request, "Count"), !at(request, "DeviceIDs").empty()};
  for (const Json& alternative : at(request, "Capabilities"))
    append(flag.capabilities, json_as<Strings>(alternative, "Capabilities"));
  // An older Compose writes a count of 0, and no options, for a file that gives no count and means all.
  if (flag.count != 0 || flag.names_devices || !at(request, "Options").is_null()) options.gpus = flag;
  return options;
} catch (const Error&) {
  return {};
}

DockerOptions read_docker_options(const std::string& directory) {
  const std::string text = directory.empty() ? "" : read_attribute(directory + "/hostconfig.json");
  return text.empty() ? DockerOptions{} : parse_docker_options(text);
}

}  // namespace accel
