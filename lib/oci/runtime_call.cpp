#include "oci/runtime_call.hpp"

#include <map>
#include <optional>

#include "base/problem.hpp"
#include "oci/json.hpp"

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

constexpr std::string_view kOtherFlags =
    " format interval image-path work-path parent-path page-server status-fd manage-cgroups-mode empty-ns ";
constexpr std::string_view kOtherVerbs =
    " checkpoint delete events exec features help kill list mounts pause ps resume spec start state update ";

bool is_listed(std::string_view list, const std::string& word) {
  return list.find(" " + word + " ") != std::string_view::npos;
}
bool is_start(const std::string& verb) { return verb == "create" || verb == "run" || verb == "restore"; }

std::string long_name(const std::string& name) {
  if (name.size() > 1 && std::string_view("bundle").starts_with(name))
    return "bundle";  // crun takes abbreviations.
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

struct Operand {
  std::string word;
  bool may_be_value = false;  // It follows a flag that is not known to take a value, but might.
};

class Words {
 public:
  explicit Words(const Strings& arguments) : arguments_(arguments) {}
  [[nodiscard]] Strings before_last_operand() const {
    return {arguments_.data(), arguments_.data() + next_ - 1};
  }

  // Collects flags up to the next word that is not one, and returns that word.
  std::optional<Operand> next_operand(std::string_view valued, Flags& flags) {
    bool follows_bare_flag = false;
    while (next_ < arguments_.size()) {
      const std::string& word = arguments_[next_++];
      if (word == "--") {
        return next_ < arguments_.size() ? std::optional(Operand{arguments_[next_++]}) : std::nullopt;
      }
      if (word.size() < 2 || word[0] != '-') return Operand{word, follows_bare_flag};
      follows_bare_flag = !read_flag(word, valued, flags);
    }
    return std::nullopt;
  }

 private:
  // Returns whether the flag had a value.
  bool read_flag(const std::string& word, std::string_view valued, Flags& flags) {
    // Go takes one dash or two before any name.
    const std::string flag = word.substr(word[1] == '-' ? 2 : 1);
    const std::string typed = flag.substr(0, flag.find('='));
    const std::string name = long_name(typed);
    if (word.starts_with("-b") && name != "bundle" && name != "blkio-weight") {
      flags["bundle"] = word.substr(2);  // crun's getopt needs no space.
    } else if (typed.size() < flag.size()) {
      flags[name] = flag.substr(typed.size() + 1);
    } else if (!is_listed(valued, name)) {
      flags[name] = "";
      return false;
    } else if (next_ < arguments_.size()) {
      flags[name] = arguments_[next_++];
    } else {
      flags["help"] = "";  // A value is missing, so the low-level runtime will print its usage.
    }
    return true;
  }

  const Strings& arguments_;
  std::size_t next_ = 0;
};

std::string_view valued_flags_of(const std::string& verb) {
  if (is_start(verb)) return kStartFlags;
  if (verb == "exec") return kExecFlags;
  return verb == "update" ? kUpdateFlags : kOtherFlags;
}

// `words` has just returned the verb, and `globals` holds the flags before it.
RuntimeCall parse_verb(const std::string& verb, Words words, Flags globals) {
  RuntimeCall call{.global_arguments = words.before_last_operand()};
  // Newer versions of runc take global flags after the verb too.
  const std::string valued = std::string(kGlobalFlags).append(valued_flags_of(verb));
  Flags flags;
  int certain_operands = 0;
  while (const auto operand = words.next_operand(valued, flags)) {
    call.possible_ids.push_back(operand->word);
    if (certain_operands == 0) call.container_id = operand->word;
    if (!operand->may_be_value) ++certain_operands;
    if (verb == "exec" && certain_operands > 0) break;  // What follows its id is the command.
  }
  for (const char* name : {"root", "rootless"}) {
    if (flags.contains(name)) call.global_arguments.push_back("--" + std::string(name) + "=" + flags[name]);
  }
  flags.merge(globals);
  call.log_file = log_file_of(flags["log"]);
  call.state_root = flags["root"];
  if (call.container_id.empty() || certain_operands > 1 || flags.contains("help") ||
      flags.contains("version")) {
    return call;
  }

  if (!flags["bundle"].empty()) call.bundle = flags["bundle"];
  if (!flags["config"].empty()) call.config_file = flags["config"];
  call.process_file = flags["process"];
  call.resources_file = flags["resources"];
  call.is_foreground_run =
      verb != "create" && !flags.contains("detach") && !flags.contains("d") && !flags.contains("keep");
  if (is_start(verb)) call.action = Action::start;
  // Without a file, the low-level runtime takes the process from config.json, which has our edits.
  if (verb == "exec" && !call.process_file.empty()) call.action = Action::exec;
  if (verb == "update" && !call.resources_file.empty()) call.action = Action::update;
  if (verb == "checkpoint") call.action = Action::checkpoint;
  if (verb == "checkpoint" || verb == "restore")
    call.checkpoint_directory = flags["image-path"].empty() ? "checkpoint" : flags["image-path"];
  if (verb == "delete") call.action = Action::remove;
  return call;
}

}  // namespace

// A later runtime may have flags that we do not know. The word after such a flag is its value or the verb.
RuntimeCall parse_runtime_call(const Strings& arguments) {
  Words words(arguments);
  Flags globals;
  std::optional<RuntimeCall> first;
  while (const auto operand = words.next_operand(kGlobalFlags, globals)) {
    if (is_start(operand->word) || is_listed(kOtherVerbs, operand->word)) {
      RuntimeCall call = parse_verb(operand->word, words, globals);
      // Only a start has a bundle. So in `--flag list create --bundle DIR ID`, "list" was a value.
      if (call.action == Action::start && call.bundle != ".") return call;
      if (!first) first = call;
    }
    if (!operand->may_be_value) break;
  }
  return first.value_or(RuntimeCall{.log_file = log_file_of(globals["log"]), .state_root = globals["root"]});
}

State parse_state(std::string_view text) {
  const Json state = parse_json(text, "the container's state");
  if (!at(state, "bundle").is_string()) throw Error("the container's state names no bundle");
  return {at(state, "pid").is_number_unsigned() ? value_at<pid_t>(state, "pid") : 0, text_at(state, "bundle"),
          at(state, "id").is_string() ? text_at(state, "id") : ""};
}

}  // namespace accel
