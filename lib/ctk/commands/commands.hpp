#pragma once

#include <string>

#include "admin/survey.hpp"
#include "admin/vendor_tools.hpp"
#include "base/text.hpp"
#include "ctk/commands/occupancy.hpp"
#include "ctk/output/findings.hpp"
#include "oci/json.hpp"
#include "records/container_record.hpp"

namespace accel::ctk {

struct ListOptions {
  bool shows_topology = false;
  bool as_gres = false;
};

void list(const ListOptions& options, bool as_json);

// As in "NVIDIA 0,1; AMD 3".
std::string devices_text(const std::vector<Holding>& holdings);
// As in "3 GiB of 20 GiB". Empty without a limit.
std::string memory_text(const std::vector<Holding>& holdings);
// In local time.
std::string since_text(const ContainerRecord& container);
Json container_json(const ContainerRecord& container, const std::vector<Holding>& holdings);

// The command that lists the containers which hold devices.
void ps(bool as_json);

// Prints the devices' states and holders in Prometheus's text format.
void metrics();

struct WaitOptions {
  std::string request;
  std::optional<double> timeout;  // In seconds.
  Strings command;
};

// Becomes the command once its turn has come and the request can be met. Returns only after the timeout.
void wait_for_devices(const WaitOptions& options);

// Shows what a running container was given, and checks its state. `name` is its name, its id or the start of
// its id. False if something is wrong.
bool inspect(const std::string& name, bool as_json);

struct ExplainOptions {
  std::string bundle;
  Strings variables;
  bool is_full = false;
};

void explain(const ExplainOptions& options, bool as_json);

// Becomes the command `words`, with the caller's accelerators in the variables that Singularity and Apptainer
// read.
void exec(const Strings& words);

// The hidden command in which a vendor's own library is loaded for our runtime or hook.
void run_helper(const VendorTools& tools, const Strings& arguments);

// This node's lines for Slurm's gres.conf.
std::string gres_text(const std::vector<Survey>& surveys);

// How far each device is from each RDMA adapter, and its NUMA node and CPUs.
std::string topology_text(const std::vector<Survey>& surveys);

// Adds the same to the JSON of `list`.
void add_topology(const std::vector<Survey>& surveys, Json& listing);

// Checks a running container against its record. It needs root, or the user whose rootless container it is.
std::vector<Finding> check_live_container(const ContainerRecord& record);

// `accel-ctk config`

// `name` may be a key, a table or empty.
void config_get(const std::string& name, bool as_json);
// `typed` is a value as people type it: with or without quotes, and a list with or without brackets.
void config_set(const std::string& name, const std::string& typed);
void config_unset(const std::string& name);
// Takes over the settings that the vendors' toolkits have left.
void config_import();
// Without a `path`, checks all of the host's files. Returns whether they are right.
bool config_check(const std::string& path);

}  // namespace accel::ctk
