#include "targets.hpp"

#include <sys/mman.h>

#include <cstdlib>

#include "loader/cache.hpp"
#include "loader/elf.hpp"
#include "model/refusal.hpp"
#include "oci/runtime_call.hpp"
#include "plan/selection.hpp"
#include "scheduler/kubelet_record.hpp"
#include "scheduler/plugin_answer.hpp"
#include "scheduler/slurm.hpp"
#include "sys/file.hpp"
#include "vendors/amd/topology.hpp"
#include "vendors/nvidia/procfs.hpp"
#include "vendors/nvidia/requirement.hpp"

namespace accel::fuzz {
namespace {

void require(bool promise) {
  if (!promise) std::abort();
}

bool is_printable(std::string_view text) {
  return !has(text, [](unsigned char c) { return c < 0x20 || c == 0x7f; });
}

void request(std::string_view input) {
  const Vendor vendor{.title = "Test", .cdi_kind = "test.com/gpu"};
  const Inventory inventory{.state = Inventory::State::ready,
                            .devices{{.index = "0", .ids{"GPU-a", "0x1f"}, .pci_address = "0000:01:00.0"},
                                     {.index = "0:1", .ids{"MIG-b"}, .is_slice = true},
                                     {.index = "1", .withheld = "not yours"},
                                     {.index = "3", .fault = "broken"}}};
  try {
    Strings warnings;
    const Selection chosen = select_requested(vendor, {.text = std::string(input)}, inventory, warnings);
    require(chosen.empty() || *chosen.rbegin() < 2);
  } catch (const Refusal& refusal) {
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
    return contains(Strings{"create", "run", "restore", "exec", "update"}, word);
  };
  require(has(words, is_verb) && contains(words, call.container_id));
}

void linker_cache(std::string_view input) try {
  const LinkerCache first = parse_cache(std::string(input));
  const LinkerCache second = parse_cache(serialize_cache(first));
  require(second.hwcaps == first.hwcaps && second.entries.size() == first.entries.size());
  require(parse_cache(serialize_cache(second)) == second);
} catch (const Refusal&) {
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
  require(nvidia::parse_driver_version(input).find_first_not_of("0123456789.") == std::string::npos);
  require(!contains(nvidia::parse_gpu_information(input).uuid, '?'));
  if (const auto address = canonical_pci_address(input)) require(canonical_pci_address(*address) == address);
}

void scheduler(std::string_view input) try {
  const auto record = parse_kubelet_record(input, {.uid = "pod", .container_name = "job"});
  if (record && !record->entries.empty()) require(input.find("pod") != std::string_view::npos);
  parse_plugin_answer(input);
  parse_gres_files(input, "node1");
} catch (const Refusal&) {
  return;  // Too many names.
}

}  // namespace

const std::map<std::string, Target>& targets() {
  static const std::map<std::string, Target> all{{"request", request},
                                                 {"requirement", requirement},
                                                 {"command-line", command_line},
                                                 {"linker-cache", linker_cache},
                                                 {"elf", elf},
                                                 {"kernel-text", kernel_text},
                                                 {"scheduler", scheduler}};
  return all;
}

}  // namespace accel::fuzz
