#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <thread>

#include "app/plan_for.hpp"
#include "ctk/commands/commands.hpp"
#include "host/settings/file.hpp"
#include "plan/request_grammar.hpp"
#include "records/queue.hpp"
#include "records/store.hpp"
#include "records/user_records.hpp"
#include "sys/error.hpp"
#include "sys/file.hpp"
#include "sys/process.hpp"

namespace accel::ctk {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::milliseconds;

constexpr milliseconds kPoll{15};
// The end of a process on the host changes no record.
constexpr milliseconds kLongestWithoutCheck{2000};
// After this, a command that has not taken its devices yet only counts against the free ones.
constexpr milliseconds kLongestTurn{2000};

// What the command's container will ask.
struct Wanted {
  std::string queue = "any";
  std::string prefix = std::string(kNeutralVariable) + "=";  // Of free:N.
  std::size_t count = 0;
  Environment memory;
  bool is_own_engine = false;
};

// Where that vendor has no hardware, `--gpus` means whichever the host has.
bool is_meant_by_gpus_flag(const Vendor& vendor, const Strings& command) {
  if (!vendor.is_named_by_gpus_flag ||
      !has(command, [](const std::string& word) { return word.starts_with("--gpus"); }))
    return false;
  Lookup lookup;
  return vendor.find_devices(load_settings(vendors()).settings.vendors.at(vendor.name), lookup).state !=
         Inventory::State::no_hardware;
}

// Whether the container will run as the caller. A user who runs a Docker of their own most likely means it.
bool uses_own_engine(const std::string& program) {
  if (program == "docker")
    return user_runtime_directory() != "/run" && exists(user_runtime_directory() + "/docker.pid");
  return contains(Strings{"podman", "accel-ctk", "apptainer", "singularity", "enroot"}, program);
}

// The vendor and the size are in our environment or, as with `docker run -e`, among the command's words.
Wanted read_wanted(const WaitOptions& options) {
  const std::size_t value = options.request.rfind('=') + 1;
  const Request request = parse_request({}, "", options.request.substr(value));
  if (request.kind != Request::Kind::free || request.count == 0 || request.count > UINT16_MAX)
    throw Error("cannot wait for {}", excerpt(options.request)).with_remedy("write free:N, with N from 1");
  Wanted wanted{.count = request.count};
  Environment words{own_environment()};
  for (const std::string& word : options.command)
    words.entries.push_back(word.substr(word.starts_with("--env=") ? 6 : 0));
  const auto pass_on = [&](std::string_view name) {
    if (const auto size = words.find(name)) wanted.memory.add(name, *size);
  };
  pass_on("ACCEL_DEVICE_MEMORY");
  for (const Vendor& vendor : vendors()) {
    pass_on(vendor.memory_limit_variable);
    const std::string kind = fmt::format("{}=", vendor.cdi_kind);
    const bool is_named = value != 0 ? options.request.starts_with(kind)
                                     : words.value(vendor.devices_variable).starts_with("free") ||
                                           words.value(kNeutralVariable).starts_with(kind) ||
                                           is_meant_by_gpus_flag(vendor, options.command);
    if (!is_named) continue;
    wanted.queue = vendor.name;
    wanted.prefix = fmt::format("{}={}", kNeutralVariable, kind);
  }
  if (value != 0 && wanted.queue == "any")
    wanted.prefix += options.request.substr(0, value);  // Choosing names the kinds.
  wanted.is_own_engine = uses_own_engine(file_name(options.command.front()));
  return wanted;
}

// Empty if there are enough devices for this request and for `others` more. Throws if there never will be.
std::string why_unavailable(const Wanted& wanted, std::size_t others) try {
  Environment variables = wanted.memory;
  variables.entries.push_back(fmt::format("{}free:{}", wanted.prefix, wanted.count + others));
  require_available(variables, wanted.is_own_engine);
  return {};
} catch (const Unavailable& refusal) {
  return refusal.problem().what;
} catch (const Error&) {
  if (others == 0) throw;
  return "other commands are about to take the free devices";
}

bool only_users_limit_stops(Wanted wanted, std::size_t others) {
  return std::exchange(wanted.is_own_engine, false) && why_unavailable(wanted, others).empty();
}

std::set<std::string> live_reservations() {
  std::vector<ContainerRecord> records = RecordStore::roots().read_reserving();
  append(records, user_records::read_live());
  std::set<std::string> names;
  for (const ContainerRecord& record : records) {
    if (record.has_reservation())
      names.insert(fmt::format("{:x}", std::hash<std::string>()(record.file + std::to_string(record.since))));
  }
  return names;
}

// Returns once the command has ended, or a new reservation has appeared that no other waiter takes for its
// own.
void watch_start(const ProcessId& command, std::set<std::string> known, Fd turn, Fd claim) {
  for (const auto start = Clock::now(); command.is_running(); std::this_thread::sleep_for(kPoll)) {
    if (Clock::now() > start + kLongestTurn) turn = {};
    const std::set<std::string> live = live_reservations();
    if (std::includes(known.begin(), known.end(), live.begin(), live.end())) continue;
    // While another waiter has the turn, a new reservation is more likely its command's.
    if (!turn) turn = take_name("turn");
    for (const std::string& name : turn ? live : std::set<std::string>{}) {
      const Fd taken = known.insert(name).second ? take_name("taken/" + name) : Fd();
      if (!taken) continue;
      claim = {};
      turn = {};
      // The slower waiters must see that it is taken.
      if (has(read_queue(), std::mem_fn(&Ticket::is_starting))) std::this_thread::sleep_for(kLongestTurn);
      return;
    }
  }
}

// This process becomes the command, so its output, signals and exit status need no passing on. A grandchild
// keeps its claim in the queue.
[[noreturn]] void run_command(const Strings& command, const std::function<void(const ProcessId&)>& watch) {
  const ProcessId own = ProcessId::of(::getpid());
  keep_exit_statuses();
  const pid_t child = check(::fork(), "start the command");
  if (child == 0) {
    if (::fork() == 0) {
      ::setsid();
      const Fd nothing(::open("/dev/null", O_RDWR | O_CLOEXEC));
      for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) ::dup2(nothing.get(), stream);
      watch(own);
    }
    ::_exit(0);
  }
  ::waitpid(child, nullptr, 0);
  exec_program(command.front(), command);
}

struct Standing {
  std::size_t ahead = 0;
  std::size_t claimed = 0;  // By commands that are starting.
};

// A waiter that is stopped, as with Ctrl-Z, holds nobody up.
Standing standing_of(const Ticket& own) {
  Standing standing;
  for (const Ticket& other : read_queue()) {
    if (other.queue != own.queue && other.queue != "any" && own.queue != "any") continue;
    if (other.is_starting()) standing.claimed += other.count;
    if (other.state != Ticket::State::waiting ||
        std::pair(other.since, other.pid) >= std::pair(own.since, own.pid))
      continue;
    const auto status = standing.ahead == 0 ? read_process_status(std::to_string(other.pid)) : std::nullopt;
    if (!status || !status->is_stopped) ++standing.ahead;
  }
  return standing;
}

void show_on_terminal(const std::string& line) {
  if (::isatty(STDERR_FILENO) != 0) write_all(STDERR_FILENO, "\r\033[K" + line, "the place in the queue");
}

}  // namespace

void wait_for_devices(const WaitOptions& options) {
  const Wanted wanted = read_wanted(options);
  const auto arrival = Clock::now();
  const auto now = std::chrono::duration_cast<std::chrono::microseconds>(
      std::chrono::system_clock::now().time_since_epoch());
  Ticket ticket{
      wanted.queue, Ticket::State::waiting, static_cast<std::uint64_t>(now.count()), ::getpid(), own_user(),
      wanted.count};
  Fd place = enter_queue(ticket);
  std::string why = why_unavailable(wanted, 0);
  std::optional<std::pair<std::set<std::string>, std::size_t>> checked;
  auto checked_at = arrival;
  for (std::size_t shown = SIZE_MAX;;) {
    const std::size_t ahead = standing_of(ticket).ahead;
    // The turn is not kept during the check, which can be slow, so that Ctrl-Z then stops no other waiter.
    if (ahead == 0 && take_name("turn")) {
      const auto read_state = [&] { return std::pair(live_reservations(), standing_of(ticket).claimed); };
      const auto state = read_state();
      if (state != checked || Clock::now() > checked_at + kLongestWithoutCheck) {
        checked = state;
        checked_at = Clock::now();
        why = why_unavailable(wanted, state.second);
        const auto next = !why.empty() && only_users_limit_stops(wanted, state.second)
                              ? Ticket::State::at_limit
                              : Ticket::State::waiting;
        if (std::exchange(ticket.state, next) != next) place = enter_queue(ticket);
      }
      if (Fd turn = why.empty() ? take_name("turn") : Fd(); turn && read_state() == state) {
        ticket.state = Ticket::State::starting;
        place = enter_queue(ticket);
        if (shown != SIZE_MAX) show_on_terminal("");
        run_command(options.command, [&](const ProcessId& command) {
          watch_start(command, state.first, std::move(turn), std::move(place));
        });
      }
    }
    if (std::exchange(shown, ahead) != ahead)
      show_on_terminal(fmt::format("Waiting for free:{}: place {} in the queue", wanted.count, ahead + 1));
    if (options.timeout && Clock::now() - arrival >= std::chrono::duration<double>(*options.timeout)) break;
    std::this_thread::sleep_for(kPoll * std::min<std::size_t>(ahead + 1, 64));
  }
  show_on_terminal("");
  write_line(STDERR_FILENO,
             printable(fmt::format("accel-ctk: gave up after {} s: {}", options.timeout.value_or(0),
                                   checked ? why : "others are ahead in the queue")));
}

}  // namespace accel::ctk
