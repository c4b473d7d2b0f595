#include <fmt/format.h>
#include <sys/resource.h>

#include "admin/terminal.hpp"
#include "app/vendors.hpp"
#include "base/size.hpp"
#include "ctk/output/plan.hpp"
#include "ctk/output/wording.hpp"

namespace accel::ctk {
namespace {

constexpr std::size_t kEntryWidth = 60;

struct Entry {
  std::string brief;
  std::string full;
  std::string reason;
  std::string owner;  // The device that it is for. Devices with one reason share a line.
};

struct Section {
  enum class Folding { none, numbers, first_few };
  std::string title;
  Folding folding = Folding::none;
  std::string remark;
  std::vector<Entry> entries;

  void add(const std::string& text, const std::string& reason) { entries.push_back({text, text, reason}); }
};

struct Row {
  std::string text;
  std::string reason;
};

Section nodes_section(const Plan& plan) {
  Section section{"Device nodes", Section::Folding::numbers,
                  plan.nodes_are_bound ? "the host's own, with the host's permissions" : ""};
  for (const Node& node : plan.nodes) {
    section.entries.push_back({node.path,
                               fmt::format("{} ({}:{})", node.path, node.number.major, node.number.minor),
                               node.reason, node.owner});
  }
  return section;
}

Section driver_section(const Driver& driver, const Steps& steps) {
  Section section{fmt::format("{} driver files", vendor_named(driver.vendor).title),
                  Section::Folding::first_few,
                  steps.directory.empty() ? "read-only" : "read-only in " + steps.directory};
  if (!driver.library_prefixes.empty()) section.remark += ", unless the image has its own";
  if (const auto& newer = driver.forward_compatibility; newer && !steps.directory.empty()) {
    section.remark += newer->refusal.empty() ? fmt::format("; a newer driver in {} may win", newer->directory)
                                             : fmt::format("; without a newer driver in {} it is refused: {}",
                                                           newer->directory, newer->refusal);
  }
  for (const DriverFile& file : driver.files) {
    const std::string name = file_name(mount_point(driver, file));
    section.entries.push_back(
        {name.ends_with(".socket") ? name : name.substr(0, name.find(".so")), file.source, file.reason});
  }
  // Short names first, since those are the ones that people look for: nvidia-smi, libcuda.
  std::stable_sort(section.entries.begin(), section.entries.end(), [](const Entry& a, const Entry& b) {
    return std::pair(a.reason, a.brief.size()) < std::pair(b.reason, b.brief.size());
  });
  return section;
}

Section mounts_section(const Plan& plan) {
  constexpr std::size_t kMostListed = 8;  // Where no hook runs, every library is a mount.
  Section section{"Mounts",
                  plan.mounts.size() > kMostListed ? Section::Folding::first_few : Section::Folding::none};
  for (const Mount& mount : plan.mounts) {
    section.entries.push_back({mount.destination,
                               fmt::format("{} from {} ({})", mount.destination, mount.source,
                                           mount.is_writable ? "writable" : "read-only"),
                               mount.reason});
  }
  return section;
}

Section files_section(const Steps& steps) {
  Section section{"Generated files"};
  for (const GeneratedFile& file : steps.files) {
    const bool fits = file.path.size() <= kEntryWidth;
    const std::string brief = fmt::format("/{}/.../{}", split(file.path, "/").at(0), file_name(file.path));
    section.entries.push_back({fits ? file.path : brief, file.path, file.reason});
  }
  for (const auto& variable : steps.login_variables)
    section.entries.push_back({"a login's environment", "a login's environment", "has " + variable.first});
  return section;
}

Section links_section(const Steps& steps) {
  Section section{"Links", Section::Folding::first_few};
  for (const Symlink& link : steps.device_links) {
    section.entries.push_back({link.path, link.path + " -> " + link.target, link.reason});
  }
  return section;
}

Section ports_section(const Steps& steps) {
  Section section{"Network ports", Section::Folding::numbers};
  for (const Port& port : steps.ports) {
    section.entries.push_back({port.name, port.name, port.is_required ? "required" : "if free", port.reason});
  }
  return section;
}

Section variables_section(const Plan& plan) {
  Section section{"Variables"};
  for (const Variable& variable : plan.process.variables) {
    const std::string full = variable.name + "=" + variable.value;
    const bool repeats_warnings = variable.name == "ACCEL_WARNINGS";
    section.entries.push_back(
        {repeats_warnings ? variable.name + "=(the warnings below)" : full, full, variable.reason});
  }
  return section;
}

Section names_section(const std::string& title, const std::vector<Reasoned<std::string>>& names) {
  Section section{title, Section::Folding::numbers};
  for (const auto& [name, reason] : names) section.add(name, reason);
  return section;
}

Section groups_section(const Plan& plan) {
  Section section{"Groups"};
  for (const auto& [gid, reason] : plan.process.groups) section.add(std::to_string(gid), reason);
  return section;
}

Section limits_section(const Plan& plan) {
  Section section{"Limits"};
  if (const auto& shm = plan.shm_bytes) section.add("/dev/shm " + format_bytes(shm->value), shm->reason);
  if (const auto& huge = plan.shm_huge_pages) section.add("/dev/shm in huge pages", huge->reason);
  for (const MemoryLimit& limit : plan.steps.memory_limits)
    section.add("device memory " + format_bytes(limit.bytes), limit.reason);
  if (const auto& cpus = plan.cpus) section.add("CPUs " + cpus->value, cpus->reason);
  if (const auto& memlock = plan.process.memlock) {
    section.add("memlock " + (memlock->value == RLIM_INFINITY ? "unlimited" : format_bytes(memlock->value)),
                memlock->reason);
  }
  return section;
}

std::vector<Section> sections_of(const Plan& plan) {
  std::vector<Section> sections{nodes_section(plan)};
  for (const Driver& driver : plan.steps.drivers) sections.push_back(driver_section(driver, plan.steps));
  append(sections, {mounts_section(plan), files_section(plan.steps), links_section(plan.steps),
                    ports_section(plan.steps), variables_section(plan),
                    names_section("Capabilities", plan.process.capabilities), groups_section(plan),
                    names_section("System calls allowed", plan.syscalls), limits_section(plan)});
  std::erase_if(sections, [](const Section& section) { return section.entries.empty(); });
  return sections;
}

Strings fold(const Strings& names, Section::Folding folding) {
  switch (folding) {
    case Section::Folding::numbers: return fill_lines(fold_numbered(names), kEntryWidth);
    case Section::Folding::first_few: return {abridged(names, kEntryWidth)};
    case Section::Folding::none: break;
  }
  return names;
}

std::string with_owners(const Strings& owners, const std::string& reason) {
  const std::string folded = join(fold_numbered(owners), ", ");
  return folded.empty() ? reason : folded + ": " + reason;
}

std::vector<Row> rows_of(const Section& section, bool is_full) {
  std::vector<Row> rows;
  Strings reasons;
  for (const Entry& entry : section.entries) {
    if (is_full) rows.push_back({entry.full, with_owners({entry.owner}, entry.reason)});
    if (!is_full && !contains(reasons, entry.reason)) reasons.push_back(entry.reason);
  }
  for (const std::string& reason : reasons) {
    Strings names;
    Strings owners;
    for (const Entry& entry : section.entries) {
      if (entry.reason != reason) continue;
      names.push_back(entry.brief);
      if (!entry.owner.empty() && !contains(owners, entry.owner)) owners.push_back(entry.owner);
    }
    const std::size_t first = rows.size();
    for (const std::string& line : fold(names, section.folding)) {
      rows.push_back({line, rows.size() == first ? with_owners(owners, reason) : ""});
    }
  }
  return rows;
}

// One long entry pushes only its own reason out of line.
std::size_t column_width(const std::vector<Section>& sections, bool is_full) {
  const std::size_t widest = is_full ? kEntryWidth + 20 : kEntryWidth;
  std::size_t width = 0;
  for (const Section& section : sections) {
    for (const Row& row : rows_of(section, is_full)) {
      if (row.text.size() <= widest) width = std::max(width, row.text.size());
    }
  }
  return width;
}

std::string section_text(const Section& section, std::size_t width, bool is_full) {
  std::string text = styled(section.title, Style::heading);
  if (section.folding != Section::Folding::none && section.entries.size() > 1) {
    text += fmt::format(" ({})", section.entries.size());
  }
  text += (section.remark.empty() ? "" : ": " + section.remark) + "\n";
  for (const Row& row : rows_of(section, is_full)) {
    const std::string lead = fmt::format("  {:{}}  ", printable(row.text), width);
    text += row.reason.empty() ? fmt::format("  {}\n", printable(row.text))
                               : paragraph(lead, lead.size(), row.reason, Style::faint);
  }
  return text;
}

}  // namespace

std::string plan_text(const Plan& plan, bool is_full) {
  const std::vector<Section> sections = sections_of(plan);
  const std::size_t width = column_width(sections, is_full);
  std::string text = sections.empty() ? "The container gets nothing, and would start unchanged.\n" : "";
  for (const Section& section : sections) text += section_text(section, width, is_full);
  for (const std::string& warning : texts_of(plan.problems)) {
    text += paragraph(styled("warning: ", Style::warning), 9, warning);
  }
  return text;
}

}  // namespace accel::ctk
