#include "targets.hpp"

#include <sys/mman.h>

#include "app/start.hpp"
#include "app/vendors.hpp"
#include "base/problem.hpp"
#include "configuration_targets.hpp"
#include "ctk/commands/apptainer_command.hpp"
#include "host/docker.hpp"
#include "host/schedulers/kubelet.hpp"
#include "host/schedulers/slurm.hpp"
#include "host/schedulers/slurm_node.hpp"
#include "host/settings/file.hpp"
#include "loader/cache.hpp"
#include "loader/elf.hpp"
#include "oci/runtime_call.hpp"
#include "plan/choose/choose.hpp"
#include "plan/choose/selection.hpp"
#include "plan/make_plan.hpp"
#include "plan/request_grammar.hpp"
#include "records/container_record.hpp"
#include "records/queue.hpp"
#include "records/saved_plan.hpp"
#include "sys/file.hpp"
#include "vendors/amd/topology.hpp"
#include "vendors/nvidia/layouts/layouts.hpp"
#include "vendors/nvidia/needs.hpp"
#include "vendors/nvidia/nvidia.hpp"
#include "vendors/nvidia/procfs.hpp"
#include "vendors/nvidia/requirement.hpp"

namespace accel::fuzz {
namespace {

bool is_printable(std::string_view text) {
  return !has(text, [](unsigned char c) { return c < 0x20 || c == 0x7f; });
}

// Only the first two devices may ever be granted.
Inventory mixed_inventory() {
  return {
      .state = Inventory::State::ready,
      .devices{{.index = "0",
                .ids{"GPU-a", "0x1f"},
                .pci_address = "0000:01:00.0",
                .module_id = "4",
                .nodes{{"/dev/a", {1, 0}, "/dev/a", 0666}}},
               {.index = "0:1", .ids{"MIG-b"}, .is_slice = true, .nodes{{"/dev/b", {1, 1}, "/dev/b", 0660}}},
               {.index = "1", .nodes{{"/dev/not-yours", {1, 2}}}, .withheld = Problem{.what = "not yours"}},
               {.index = "3", .nodes{{"/dev/broken", {1, 3}}}, .fault = Problem{.what = "broken"}}}};
}

// The input is a spec. It goes through the real choice and plan, on two routes and for every vendor.
void plan(std::string_view input) {
  for (const Route& route : {kSpecRoute, kHookRoute}) {
    try {
      SettingsFile file{default_settings(vendors())};
      for (auto& vendor : file.settings.vendors) vendor.second.volume_mount_requests = true;
      const Start start =
          start_from_spec(route, Spec(parse_json(input, "the spec")), "/nowhere", file.settings);
      Facts facts{start, file, {.memory = 1U << 30U}};
      if (facts.container.pod)
        facts.kubelet = KubeletFacts{};  // With no record, a pod gets only its spec's nodes.
      facts.vendors = admit(facts, infos_of());
      for (VendorFacts& vendor : facts.vendors) vendor.inventory = mixed_inventory();
      const Plan made = make_plan(facts, choose(facts), std::vector<Needs>(facts.vendors.size()));
      const bool has_allocation =
          has(facts.vendors, [](const VendorFacts& vendor) { return !vendor.allocation.empty(); });
      for (const Node& node : made.nodes) require(node.number.minor < (has_allocation ? 3 : 2));
      if (facts.vendors[0].allocation.is_enforced() && !has_allocation) require(made.nodes.empty());
      require(!made.shm_bytes || made.shm_bytes->value <= facts.host.memory);
      for (const Variable& variable : made.process.variables) require(is_printable(variable.value));
    } catch (const Error&) {
      continue;  // A refusal is a valid answer.
    } catch (const Json::exception&) {
      continue;  // The programs report this as a malformed spec.
    }
  }
}

void request(std::string_view input) {
  const VendorInfo vendor{.title = "Test", .cdi_kind = "test.com/gpu"};
  const Inventory inventory = mixed_inventory();
  try {
    Problems warnings;
    const Selection chosen =
        select_requested(vendor, parse_request(vendor, "TEST", input), inventory, warnings);
    require(chosen.empty() || *chosen.rbegin() < 2);
  } catch (const Error& refusal) {
    require(is_printable(refusal.what()) && std::string_view(refusal.what()).size() < 2000);
  }
  if (const auto size = parse_size(input)) require(size->bytes_of(1000) > 0);
}

void requirement(std::string_view input) {
  const nvidia::DriverFacts facts{"12.4", "550.54.15", "9.0", "tesla"};
  nvidia::is_met(input, facts);
  require(nvidia::is_met(std::string(input) + " cuda>=12", facts));
  require(compare_versions(input, input) == 0);
}

void command_line(std::string_view input) {
  const Strings words = split(input, "\n");
  const RuntimeCall call = parse_runtime_call(words);
  if (call.action == RuntimeCall::Action::pass_through) return;
  const auto is_verb = [](const std::string& word) {
    return contains(Strings{"create", "run", "restore", "exec", "update", "delete"}, word);
  };
  require(has(words, is_verb) && contains(words, call.container_id));
}

void linker_cache(std::string_view input) try {
  const LinkerCache first = parse_cache(std::string(input));
  const LinkerCache second = parse_cache(serialize_cache(first));
  require(second.hwcaps == first.hwcaps && second.entries.size() == first.entries.size());
  require(parse_cache(serialize_cache(second)) == second);
} catch (const Error&) {
  return;  // Too large.
}

void elf(std::string_view input) {
  const Fd file(::memfd_create("elf", MFD_CLOEXEC));
  write_all(file.get(), input, "the input");
  if (const auto names = read_elf_names(file))
    require(!contains(names->soname + join(names->needed, ""), '/'));
  if (const auto note = read_elf_note(file, ".note.test")) require(note->size() <= input.size());
}

void kernel_text(std::string_view input) {
  if (const auto node = amd::parse_kfd_node(input)) require(node->render_minor != 0);
  amd::parse_direct_link(input);
  require(nvidia::parse_driver_version(input).find_first_not_of("0123456789.") == std::string::npos);
  require(!contains(nvidia::parse_gpu_information(input).uuid, '?'));
  const CpuSet cpus = parse_cpu_list(input.substr(0, 64));
  require(parse_cpu_list(format_ranges(cpus)) == cpus);
  if (const auto address = canonical_pci_address(input)) require(canonical_pci_address(*address) == address);
}

void jetson_list(std::string_view input) try {
  Problems problems;
  for (const nvidia::JetsonEntry& entry : nvidia::parse_jetson_list(input, "list", problems))
    require(entry.pattern.starts_with(entry.kind == nvidia::JetsonEntry::Kind::node ? "/dev/" : "/"));
  require(problems.size() <= 1);
} catch (const Error&) {
  return;  // Too many lines.
}

void record(std::string_view input) {
  if (const auto read = parse_record(input)) require(parse_record(serialize_record(*read)).has_value());
}

// Docker's hostconfig.json, and the kernel's list of sockets, in which any user can put a name.
void sharing(std::string_view input) {
  if (parse_docker_options(input).gpus) require(input.find('{') != std::string_view::npos);
  for (const Ticket& ticket : parse_queue(input)) require(ticket.count <= UINT16_MAX);
}

// One variable on each line. A setuid engine passes them to a hook that runs as root.
void slurm_job(std::string_view input) try {
  Environment variables{split(input, "\n")};
  variables.add("SLURM_CONF", "/nowhere/slurm.conf");
  read_ranks(variables);
  const SlurmJob job = read_slurm_job(variables, infos_of());
  require(job.exists || job.granted.empty());
} catch (const Error& refusal) {
  require(is_printable(refusal.what()));
}

void scheduler(std::string_view input) try {
  const auto record = parse_kubelet_record(input, {.uid = "pod", .container_name = "job"});
  if (record && !record->entries.empty()) require(input.find("pod") != std::string_view::npos);
  Facts facts{{.container{.pod = Pod{}}}, {default_settings(vendors())}};
  facts.kubelet = KubeletFacts{.record = KubeletRecord{.entries{{.answer = parse_plugin_answer(input)}}}};
  admit(facts, infos_of());
  parse_slurm_node([&](const std::string& /*file*/) { return std::string(input); }, "node1");
} catch (const Error&) {
  return;  // kubelet's record is malformed.
}

// One word on each line, for each command line that another project designed.
void vendor_command(std::string_view input) {
  const Strings words = split(input, "\n");
  const auto attempt = [](const auto& parse) {
    try {
      parse();
    } catch (const Error& refusal) {
      require(is_printable(refusal.what()));
    }
  };
  attempt([&] {
    const CommandCall call = nvidia::parse_container_cli(words);
    require(call.is_question || (call.rootfs.starts_with('/') && call.pid >= 0));
  });
  attempt([&] {
    Problems warnings;
    nvidia::parse_cdi_hook(words, warnings);
  });
  attempt([&] {
    require(words.empty() || ctk::read_apptainer_command(words, {words}).words.size() <= words.size());
  });
  attempt([&] {
    const Vendor& vendor = vendor_named("nvidia");
    VendorSettings settings = default_settings(vendors()).vendors.at(vendor.name);
    settings.device_root = "/nowhere";
    Needs needs;
    for (const SwitchInfo& each : vendor.switches)
      nvidia::add_extras({&vendor, settings, {}, {}}, {.extras{{each.name, words}}}, needs);
  });
}

// The input is a saved plan, with a spec to undo its journal on under "spec".
void saved_plan(std::string_view input) try {
  const Json saved = parse_json(input, "the plan");
  Spec spec(at(saved, "spec"));
  if (spec.has_edits_from(at(saved, "journal"))) spec.undo(at(saved, "journal"));
  const std::string text = serialize_hook_work(parse_hook_work(input).steps, Spec({}), "");
  require(serialize_hook_work(parse_hook_work(text).steps, Spec({}), "") == text);
} catch (const Error&) {
  return;  // A refusal is a valid answer.
} catch (const Json::exception&) {
  return;  // The programs report this as a malformed file.
}

}  // namespace

const std::map<std::string, Target>& targets() {
  static const std::map<std::string, Target> all{{"request", request},
                                                 {"record", record},
                                                 {"sharing", sharing},
                                                 {"slurm-job", slurm_job},
                                                 {"jetson-list", jetson_list},
                                                 {"plan", plan},
                                                 {"requirement", requirement},
                                                 {"command-line", command_line},
                                                 {"linker-cache", linker_cache},
                                                 {"elf", elf},
                                                 {"kernel-text", kernel_text},
                                                 {"scheduler", scheduler},
                                                 {"vendor-command", vendor_command},
                                                 {"saved-plan", saved_plan},
                                                 {"settings", settings},
                                                 {"engine-config", engine_config}};
  return all;
}

}  // namespace accel::fuzz
