#include "oci/runtime_call.hpp"

#include <map>
#include <optional>

namespace accel {
namespace {

using Action = RuntimeCall::Action;
using Flags = std::map<std::string, std::string>;

// The flags of runc and crun that take a value, which must not be mistaken for a verb or an id.
constexpr std::string_view kGlobalFlags = " root log log-format log-level criu rootless cgroup-manager ";
constexpr std::string_view kStartFlags =
    " b bundle f config console-socket pid-file pidfd-socket preserve-fds image-path work-path empty-ns"
    " manage-cgroups-mode lsm-profile lsm-mount-context ";
constexpr std::string_view kExecFlags =
    " p process console-socket pid-file pidfd-socket preserve-fds cwd e env u user g additional-gids"
    " process-label apparmor c cap cgroup ";
constexpr std::string_view kUpdateFlags =
    " r resources blkio-weight cpu-burst cpu-idle cpu-period cpu-quota cpu-share cpu-rt-period cpu-rt-runtime"
    " cpuset-cpus cpuset-mems kernel-memory kernel-memory-tcp memory memory-reservation memory-swap "
    "pids-limit"
    " l3-cache-schema mem-bw-schema ";

class Words {
 public:
  explicit Words(const Strings& arguments) : arguments_(arguments) {}
  [[nodiscard]] std::size_t position() const { return next_; }

  // Collects flags up to the next word that is not one, and returns that word.
  std::optional<std::string> next_operand(std::string_view valued, Flags& flags) {
    while (next_ < arguments_.size()) {
      const std::string& word = arguments_[next_++];
      if (word == "--") {
        return next_ < arguments_.size() ? std::optional(arguments_[next_++]) : std::nullopt;
      }
      if (word.size() < 2 || word[0] != '-') return word;
      // Go takes one dash or two before any name.
      const std::string flag = word.substr(word[1] == '-' ? 2 : 1);
      const std::string name = flag.substr(0, flag.find('='));
      if (name.size() < flag.size()) {
        flags[name] = flag.substr(name.size() + 1);
      } else if (valued.find(" " + name + " ") == std::string_view::npos) {
        flags[name] = "";
      } else if (next_ < arguments_.size()) {
        flags[name] = arguments_[next_++];
      } else {
        flags["help"] = "";  // A value is missing, so the runtime will print its usage.
      }
    }
    return std::nullopt;
  }

 private:
  const Strings& arguments_;
  std::size_t next_ = 0;
};

void take(Flags& flags, const std::string& short_name, const std::string& name, std::string& target) {
  if (!flags[short_name].empty()) target = flags[short_name];
  if (!flags[name].empty()) target = flags[name];
}

}  // namespace

RuntimeCall parse_runtime_call(const Strings& arguments) {
  RuntimeCall call;
  Words words(arguments);
  Flags globals;
  const std::string verb = words.next_operand(kGlobalFlags, globals).value_or("");
  call.log_file = globals["log"];

  const bool starts = verb == "create" || verb == "run" || verb == "restore";
  if (!starts && verb != "exec" && verb != "update") return call;
  call.global_arguments.assign(arguments.begin(),
                               arguments.begin() + static_cast<long>(words.position()) - 1);

  const std::string_view valued = starts ? kStartFlags : verb == "exec" ? kExecFlags : kUpdateFlags;
  Flags flags;
  call.container_id = words.next_operand(valued, flags).value_or("");
  // Flags may follow the id too, except that what follows exec's id is the command.
  const bool has_second_id = verb != "exec" && words.next_operand(valued, flags);
  const bool only_prints = has(Strings{"h", "help", "v", "version"}, [&](const std::string& name) {
    return globals.contains(name) || flags.contains(name);
  });
  if (call.container_id.empty() || has_second_id || only_prints) return call;

  take(flags, "b", "bundle", call.bundle);
  take(flags, "f", "config", call.config_file);
  take(flags, "p", "process", call.process_file);
  take(flags, "r", "resources", call.resources_file);
  if (starts) call.action = Action::start;
  // Without a file, the runtime takes the process from config.json, which has our edits.
  if (verb == "exec" && !call.process_file.empty()) call.action = Action::exec;
  if (verb == "update" && !call.resources_file.empty()) call.action = Action::update;
  return call;
}

}  // namespace accel
