#include "apply/saved_plan.hpp"

#include "model/refusal.hpp"
#include "sys/file.hpp"

template <typename Value>
struct nlohmann::adl_serializer<std::optional<Value>> {
  static void to_json(json& to, const std::optional<Value>& from) { to = from ? json(*from) : json(); }
  static void from_json(const json& from, std::optional<Value>& to) {
    if (!from.is_null()) to = from.get<Value>();
  }
};

namespace accel {

// Reasons are for people, and are not saved.
NLOHMANN_JSON_SERIALIZE_ENUM(DriverFile::Kind, {{DriverFile::Kind::library, "library"},
                                                {DriverFile::Kind::library32, "library32"},
                                                {DriverFile::Kind::dependency, "dependency"},
                                                {DriverFile::Kind::tool, "tool"},
                                                {DriverFile::Kind::data, "data"}})

// These two come by the dozen, and arrays take half the time of objects.
void to_json(Json& to, const DriverFile& from) {
  to = std::tie(from.kind, from.source, from.names, from.image_paths);
}
void from_json(const Json& from, DriverFile& to) {
  to = {from.at(0), from.at(1), from.at(2).get<Strings>(), from.at(3).get<Strings>()};
}
void to_json(Json& to, const DeviceNumber& from) { to = std::array{from.major, from.minor}; }
void from_json(const Json& from, DeviceNumber& to) { to = {from.at(0), from.at(1)}; }

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ForwardCompatibility, directory, library, note_section, host_version)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Stack, vendor, files, rival_libraries, rival_directories,
                                   forward_compatibility)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(GeneratedFile, path, content)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Symlink, path, target)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Port, name, is_required)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Steps, directory, may_write_root, hook_binds_files, stacks, files,
                                   device_links, ports)

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Variable, name, value)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Reasoned<std::string>, value)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Reasoned<std::uint32_t>, value)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Reasoned<std::uint64_t>, value)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ProcessEdits, variables, capabilities, groups, memlock)

namespace {

constexpr int kVersion = 1;

Json hook_work(const Steps& steps, const Spec& spec) {
  Json work;
  work["root"] = text_at(spec.document(), "root/path");
  work["steps"] = steps;
  return work;
}

}  // namespace

std::string saved_plan_path(const std::string& bundle) { return bundle + "/accel-plan.json"; }

void save_plan(const std::string& bundle, const Plan& plan, const Environment& original, const Spec& edited) {
  Environment replaced;
  for (const Variable& variable : plan.process.variables) {
    if (const auto value = original.find(variable.name)) replaced.add(variable.name, *value);
  }
  Json saved = hook_work(plan.steps, edited);
  saved["version"] = kVersion;
  saved["process"] = plan.process;
  saved["replaced"] = replaced.entries;
  saved["devices"] = plan.device_numbers();
  saved["journal"] = edited.journal();
  replace_file(saved_plan_path(bundle), to_text(saved));
}

std::optional<SavedPlan> load_plan(const std::string& bundle) {
  const std::string path = saved_plan_path(bundle);
  const auto text = read_if_present(path);
  if (!text) return std::nullopt;
  Json saved = parse_json(*text, path + ", which an earlier start saved and you may remove,");
  if (at(saved, "version") != kVersion) {
    throw Refusal("{} is from a later version of this toolkit; remove it", path);
  }
  return SavedPlan{.process = saved.at("process").get<ProcessEdits>(),
                   .replaced{saved.at("replaced").get<Strings>()},
                   .devices = saved.at("devices").get<std::vector<DeviceNumber>>(),
                   .journal = std::move(saved.at("journal"))};
}

std::string serialize_hook_work(const Steps& steps, const Spec& spec) {
  return to_text(hook_work(steps, spec));
}

HookWork parse_hook_work(std::string_view text) {
  const Json work = parse_json(text, "the hook's steps");
  return {text_at(work, "root"), work.at("steps").get<Steps>()};
}

}  // namespace accel
