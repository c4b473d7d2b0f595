#include "records/saved_plan.hpp"

#include "base/problem.hpp"
#include "sys/file.hpp"
#include "sys/replace.hpp"

namespace accel {
namespace {

// The file's names are spelt out here, so that renaming a C++ member cannot change the format. A missing
// field has its default, so a later version can add fields without raising the version. Reasons are not
// saved.
constexpr int kVersion = 1;
constexpr std::array<std::pair<DriverFile::Kind, std::string_view>, 5> kKindNames{
    {{DriverFile::Kind::library, "library"},
     {DriverFile::Kind::library32, "library32"},
     {DriverFile::Kind::dependency, "dependency"},
     {DriverFile::Kind::tool, "tool"},
     {DriverFile::Kind::data, "data"}}};

Json write_driver(const Driver& driver) {
  Json files = Json::array();
  for (const DriverFile& file : driver.files) {
    for (const auto& [kind, name] : kKindNames) {
      if (kind == file.kind)
        files.push_back(Json::array({name, file.source, file.names, file.image_paths, file.needed, file.glibc,
                                     file.is_of_one_version}));
    }
  }
  Json compatibility;
  if (const auto& forward = driver.forward_compatibility) {
    compatibility = {{"directory", forward->directory},         {"library", forward->library},
                     {"note_section", forward->note_section},   {"host_version", forward->host_version},
                     {"least_version", forward->least_version}, {"refusal", forward->refusal}};
  }
  return {{"vendor", driver.vendor},
          {"version", driver.version},
          {"files", std::move(files)},
          {"rival_libraries", driver.library_prefixes},
          {"rival_directories", driver.library_directories},
          {"forward_compatibility", compatibility}};
}

Driver read_driver(const Json& saved) {
  Driver driver{.vendor = text_at(saved, "vendor"),
                .library_prefixes = value_at<Strings>(saved, "rival_libraries"),
                .library_directories = value_at<Strings>(saved, "rival_directories"),
                .version = text_at(saved, "version")};
  for (const Json& file : at(saved, "files")) {
    for (const auto& [kind, name] : kKindNames) {
      if (file.at(0).get<std::string>() != name) continue;
      driver.files.push_back({kind, file.at(1), file.at(2).get<Strings>(), file.at(3).get<Strings>()});
      if (file.size() < 6) continue;  // As the first release wrote it.
      driver.files.back().needed = file.at(4).get<Strings>();
      driver.files.back().glibc = file.at(5);
      driver.files.back().is_of_one_version = file.size() > 6 && file.at(6) == true;
    }
  }
  if (const Json& forward = at(saved, "forward_compatibility"); !forward.is_null()) {
    driver.forward_compatibility = {text_at(forward, "directory"),     text_at(forward, "library"),
                                    text_at(forward, "note_section"),  text_at(forward, "host_version"),
                                    text_at(forward, "least_version"), text_at(forward, "refusal")};
  }
  return driver;
}

Json write_steps(const Steps& steps) {
  Json saved{{"directory", steps.directory},
             {"may_write_root", steps.may_write_rootfs},
             {"hook_binds_files", steps.hook_binds_files},
             {"library_path", steps.library_path},
             {"login_variables", steps.login_variables}};
  for (const char* list : {"stacks", "files", "device_links", "ports"}) saved[list] = Json::array();
  for (const Driver& driver : steps.drivers) saved["stacks"].push_back(write_driver(driver));
  for (const GeneratedFile& file : steps.files) {
    // The hook reads a host's file itself. It may not be UTF-8, or not fit in the hook's argument.
    saved["files"].push_back({{"path", file.path},
                              {"content", file.source.empty() ? file.content : ""},
                              {"source", file.source},
                              {"library", file.library}});
  }
  for (const Symlink& link : steps.device_links)
    saved["device_links"].push_back({{"path", link.path}, {"target", link.target}});
  for (const Port& port : steps.ports)
    saved["ports"].push_back({{"name", port.name}, {"is_required", port.is_required}});
  for (const MemoryLimit& limit : steps.memory_limits) {
    saved["memory_limits"].push_back({{"vendor", limit.vendor},
                                      {"id", limit.id},
                                      {"regions", limit.regions},
                                      {"bytes", limit.bytes},
                                      {"guaranteed_bytes", limit.guaranteed_bytes}});
  }
  return saved;
}

Steps read_steps(const Json& saved) {
  Steps steps{.directory = text_at(saved, "directory"),
              .may_write_rootfs = at(saved, "may_write_root") != false,
              .hook_binds_files = at(saved, "hook_binds_files") != false,
              .library_path = value_at<Strings>(saved, "library_path")};
  steps.login_variables = value_at<decltype(steps.login_variables)>(saved, "login_variables");
  for (const Json& driver : at(saved, "stacks")) steps.drivers.push_back(read_driver(driver));
  for (const Json& file : at(saved, "files")) {
    steps.files.push_back({.path = text_at(file, "path"),
                           .content = text_at(file, "content"),
                           .source = text_at(file, "source"),
                           .library = text_at(file, "library")});
  }
  for (const Json& link : at(saved, "device_links"))
    steps.device_links.push_back({text_at(link, "path"), text_at(link, "target")});
  for (const Json& port : at(saved, "ports"))
    steps.ports.push_back({text_at(port, "name"), value_at<bool>(port, "is_required")});
  for (const Json& limit : at(saved, "memory_limits")) {
    steps.memory_limits.push_back(
        {text_at(limit, "vendor"), text_at(limit, "id"), value_at<Strings>(limit, "regions"),
         value_at<std::uint64_t>(limit, "bytes"), value_at<std::uint64_t>(limit, "guaranteed_bytes")});
  }
  return steps;
}

Json write_process(const ProcessEdits& process) {
  Json saved{{"memlock", process.memlock ? Json{{"value", process.memlock->value}} : Json()}};
  for (const char* list : {"variables", "capabilities", "groups"}) saved[list] = Json::array();
  for (const Variable& variable : process.variables)
    saved["variables"].push_back({{"name", variable.name}, {"value", variable.value}});
  for (const auto& capability : process.capabilities)
    saved["capabilities"].push_back({{"value", capability.value}});
  for (const auto& group : process.groups) saved["groups"].push_back({{"value", group.value}});
  return saved;
}

ProcessEdits read_process_edits(const Json& saved) {
  ProcessEdits process;
  for (const Json& variable : at(saved, "variables"))
    process.variables.push_back({text_at(variable, "name"), text_at(variable, "value")});
  for (const Json& capability : at(saved, "capabilities"))
    process.capabilities.push_back({text_at(capability, "value")});
  for (const Json& group : at(saved, "groups"))
    process.groups.push_back({value_at<std::uint32_t>(group, "value")});
  if (!at(saved, "memlock").is_null())
    process.memlock.emplace().value = value_at<std::uint64_t>(saved, "memlock/value");
  return process;
}

Json write_shm_rule(const ShmRule& rule) {
  const auto text = [](const Size& size) {
    return fmt::format("{}{}", size.amount, size.is_percentage ? "%" : "");
  };
  return {{"size", text(rule.size)},
          {"maximum", text(rule.maximum)},
          {"granted", rule.granted},
          {"total", rule.total}};
}

std::optional<ShmRule> read_shm_rule(const Json& saved) {
  const auto size = parse_size(text_at(saved, "size"));
  const auto maximum = parse_size(text_at(saved, "maximum"));
  const auto total = value_at<std::uint64_t>(saved, "total");
  if (!size || !maximum || total == 0) return std::nullopt;
  return ShmRule{*size, *maximum, value_at<std::uint64_t>(saved, "granted"), total};
}

Json hook_work(const Steps& steps, const Spec& spec) {
  return {
      {"version", kVersion}, {"root", text_at(spec.document(), "root/path")}, {"steps", write_steps(steps)}};
}

// The first release wrote no version into the hook's argument.
void require_known_version(const Json& saved, const std::string& name) {
  if (value_at<int>(saved, "version") > kVersion) {
    throw Error("{} is from a later version of this toolkit", name).with_remedy("remove it");
  }
}

}  // namespace

std::string saved_plan_path(const std::string& bundle) { return bundle + "/accel-plan.json"; }

void save_plan(const std::string& bundle, const Plan& plan, const Environment& original, const Spec& edited,
               const std::string& record) {
  Environment replaced;
  for (const Variable& variable : plan.process.variables) {
    if (const auto value = original.find(variable.name)) replaced.add(variable.name, *value);
  }
  Json saved = hook_work(plan.steps, edited);
  saved["process"] = write_process(plan.process);
  saved["replaced"] = replaced.entries;
  saved["devices"] = Json::array();
  for (const Node& node : plan.nodes) saved["devices"].push_back({node.number.major, node.number.minor});
  if (plan.shm_rule) saved["shm"] = write_shm_rule(*plan.shm_rule);
  saved["record"] = record;
  saved["journal"] = edited.journal();
  replace_file(saved_plan_path(bundle), to_text(saved));
}

std::optional<SavedPlan> load_plan(const std::string& bundle) {
  const std::string path = saved_plan_path(bundle);
  const auto text = read_if_present(path);
  if (!text) return std::nullopt;
  Json saved = parse_json(*text, path + ", which an earlier start saved and you may remove,");
  require_known_version(saved, path);
  SavedPlan plan{.process = read_process_edits(at(saved, "process")),
                 .replaced = Environment{value_at<Strings>(saved, "replaced")},
                 .shm_rule = read_shm_rule(at(saved, "shm")),
                 .journal = std::move(saved.at("journal"))};
  for (const Json& number : at(saved, "devices"))
    plan.devices.push_back(
        {json_as<std::uint32_t>(number.at(0), "devices"), json_as<std::uint32_t>(number.at(1), "devices")});
  return plan;
}

std::string serialize_hook_work(const Steps& steps, const Spec& spec, const std::string& grant) {
  Json work = hook_work(steps, spec);
  work["grant"] = grant;
  return to_text(work);
}

HookWork parse_hook_work(std::string_view text) {
  const Json work = parse_json(text, "the hook's steps");
  require_known_version(work, "the saved plan");
  return {text_at(work, "root"), read_steps(work.at("steps")), text_at(work, "record"),
          text_at(work, "grant")};
}

}  // namespace accel
