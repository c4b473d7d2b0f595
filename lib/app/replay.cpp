#include <sys/mman.h>

#include "app/bundle.hpp"
#include "app/report.hpp"
#include "app/routes.hpp"
#include "deliver/spec_writer.hpp"
#include "host/container.hpp"
#include "host/hardware/cgroups.hpp"
#include "oci/runtime_call.hpp"
#include "records/saved_plan.hpp"
#include "sys/error.hpp"
#include "sys/file.hpp"
#include "sys/process.hpp"
#include "sys/replace.hpp"

namespace accel {
namespace {

// Empty if the low-level runtime does not know the container. It will report that itself.
std::optional<std::string> find_bundle(const RuntimeCall& call, const std::string& runtime) {
  // containerd logs into the bundle. That saves starting runc twice for every liveness probe.
  const std::string beside_log = parent_path(call.log_file);
  if (file_name(beside_log) == call.container_id && exists(beside_log + "/config.json")) return beside_log;

  Strings command{runtime};
  append(command, call.global_arguments);
  append(command, {"state", call.container_id});
  const auto state = output_of(command, own_environment(), std::chrono::seconds(30));
  return state ? std::optional(parse_state(*state).bundle) : std::nullopt;
}

// A pipe can be read only once, so we leave it to the low-level runtime.
bool is_replaceable(const std::string& path) {
  const auto file = status(path);
  return file && S_ISREG(file->st_mode) && real_path(path);
}

Json read_json(const std::string& path) { return parse_json(read_file(path), path); }

void replace_standard_input(const std::string& text) {
  const Fd input(check(::memfd_create("resources", MFD_CLOEXEC), "pass on the resources"));
  write_all(input.get(), text, "the resources");
  check(::lseek(input.get(), 0, SEEK_SET), "pass on the resources");
  check(::dup2(input.get(), STDIN_FILENO), "pass on the resources");
}

// kubelet raises the pod's limit before the container's. /dev/shm never shrinks, because the pod's other
// containers share it.
Problems grow_shm_with_limit(const std::string& bundle, const ShmRule& rule, std::uint64_t limit) try {
  const Container container = read_container(Spec(read_json(bundle + "/config.json")), bundle);
  const auto hosts = static_cast<std::uint64_t>(::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE));
  const std::uint64_t memory =
      std::min({limit, hosts, lowest_memory_limit(container.cgroup_path).value_or(hosts)});
  Plan plan;
  plan.shm_bytes.emplace().value = std::min(rule.wanted(memory), rule.ceiling(memory));
  return grow_engine_shm(container, plan);
} catch (const Error& error) {
  return {error.as_warning()};
}

}  // namespace

void replay_into_exec(const RuntimeCall& call, const std::string& runtime) {
  if (!is_replaceable(call.process_file)) return;
  const auto bundle = find_bundle(call, runtime);
  auto saved = bundle ? load_plan(*bundle) : std::nullopt;
  if (!bundle || !saved) return;
  Spec process(read_json(call.process_file));

  // A value that is not the container's own was given to this `exec` on purpose.
  const Environment env{value_at<Strings>(process.document(), "env")};
  std::erase_if(saved->process.variables, [&](const Variable& variable) {
    const auto value = env.find(variable.name);
    return value && value != saved->replaced.find(variable.name);
  });
  // runc gives a process without limits all of the container's, but one with any only its own.
  if (process["rlimits"].empty() && saved->process.memlock) {
    const Json spec = read_json(*bundle + "/config.json");
    for (const Json& limit : at(spec, "process/rlimits")) process.add("rlimits", limit);
  }
  apply_to_process(saved->process, "", process);
  if (!process.journal().empty()) replace_file(call.process_file, to_text(process.document()));
}

// An in-place resize of a pod sends a list that denies everything. runc ignores it, but crun obeys.
void replay_into_update(const RuntimeCall& call, const std::string& runtime) {
  const bool on_standard_input = call.resources_file == "-";
  if (!on_standard_input && !is_replaceable(call.resources_file)) return;
  const auto bundle = find_bundle(call, runtime);
  const auto saved = bundle ? load_plan(*bundle) : std::nullopt;
  if (!bundle || !saved) return;

  std::string text =
      on_standard_input ? read_all(STDIN_FILENO, "the resources") : read_file(call.resources_file);
  Spec resources(parse_json(text, "the resources"));
  if (!resources["devices"].empty()) allow_devices_in("devices", saved->devices, resources);
  if (const Json& limit = resources["memory/limit"]; saved->shm_rule && limit.is_number_unsigned())
    report_warnings("accel-container-runtime", grow_shm_with_limit(*bundle, *saved->shm_rule, limit));
  const bool is_changed = !resources.journal().empty();
  if (is_changed) text = to_text(resources.document());
  if (on_standard_input) {
    replace_standard_input(text);
  } else if (is_changed) {
    replace_file(call.resources_file, text);
  }
}

}  // namespace accel
