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
    " bundle config console-socket pid-file pidfd-socket preserve-fds image-path work-path empty-ns"
    " manage-cgroups-mode lsm-profile lsm-mount-context ";
constexpr std::string_view kExecFlags =
    " process console-socket pid-file pidfd-socket preserve-fds cwd e env u user g additional-gids"
    " process-label apparmor c cap cgroup ";
constexpr std::string_view kUpdateFlags =
    " resources blkio-weight cpu-burst cpu-idle cpu-period cpu-quota cpu-share cpu-rt-period cpu-rt-runtime"
    " cpuset-cpus cpuset-mems kernel-memory kernel-memory-tcp memory memory-reservation memory-swap "
    "pids-limit"
    " l3-cache-schema mem-bw-schema ";

std::string long_name(const std::string& name) {
  for (const char* candidate : {"bundle", "help", "process", "resources", "version"}) {
    if (name.size() == 1 && name[0] == candidate[0]) return candidate;
  }
  return name == "f" ? "config" : name;
}

// crun also takes file:PATH, journald:NAME and syslog:NAME.
std::string log_file_of(const std::string& log) {
  if (log.starts_with("journald:") || log.starts_with("syslog:")) return {};
  return log.starts_with("file:") ? log.substr(log.find(':') + 1) : log;
}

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
      const std::string typed = flag.substr(0, flag.find('='));
      const std::string name = long_name(typed);
      if (word.starts_with("-b") && name != "bundle" && name != "blkio-weight") {
        flags["bundle"] = word.substr(2);  // crun's getopt needs no space.
      } else if (typed.size() < flag.size()) {
        flags[name] = flag.substr(typed.size() + 1);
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

}  // namespace

RuntimeCall parse_runtime_call(const Strings& arguments) {
  RuntimeCall call;
  Words words(arguments);
  Flags globals;
  const std::string verb = words.next_operand(kGlobalFlags, globals).value_or("");
  call.log_file = log_file_of(globals["log"]);

  const bool starts = verb == "create" || verb == "run" || verb == "restore";
  if (!starts && verb != "exec" && verb != "update") return call;
  call.global_arguments.assign(arguments.begin(),
                               arguments.begin() + static_cast<long>(words.position()) - 1);

  // Newer versions of runc take global flags after the verb too.
  const std::string valued = std::string(kGlobalFlags)
                                 .append(starts           ? kStartFlags
                                         : verb == "exec" ? kExecFlags
                                                          : kUpdateFlags);
  Flags flags;
  call.container_id = words.next_operand(valued, flags).value_or("");
  // Flags may follow the id too, except that what follows exec's id is the command.
  const bool has_second_id = verb != "exec" && words.next_operand(valued, flags);
  for (const char* name : {"root", "rootless"}) {
    if (flags.contains(name)) call.global_arguments.push_back("--" + std::string(name) + "=" + flags[name]);
  }
  flags.merge(globals);
  call.log_file = log_file_of(flags["log"]);
  if (call.container_id.empty() || has_second_id || flags.contains("help") || flags.contains("version")) {
    return call;
  }

  if (!flags["bundle"].empty()) call.bundle = flags["bundle"];
  if (!flags["config"].empty()) call.config_file = flags["config"];
  call.process_file = flags["process"];
  call.resources_file = flags["resources"];
  if (starts) call.action = Action::start;
  // Without a file, the runtime takes the process from config.json, which has our edits.
  if (verb == "exec" && !call.process_file.empty()) call.action = Action::exec;
  if (verb == "update" && !call.resources_file.empty()) call.action = Action::update;
  return call;
}

}  // namespace accel
