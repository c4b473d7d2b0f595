#include "configure/loaded.hpp"

#include <ctime>
#include <sstream>
#include <thread>

#include "configure/engines/toml_engine.hpp"
#include "oci/json.hpp"
#include "sys/file.hpp"
#include "sys/memory_file.hpp"
#include "sys/process.hpp"

namespace accel::configure {
namespace {

using Kind = EngineState::Kind;

bool is_crio(const Proposal& proposal) { return file_name(proposal.cri_socket) == "crio.sock"; }

// Why there is no point in asking. Empty if there is.
std::string obstacle(const Proposal& proposal) {
  if (proposal.cri_socket.empty()) return "does not serve Kubernetes from these files";
  if (find_program("curl", own_path()).empty()) return "cannot be asked what it has loaded without curl";
  const auto socket = status(proposal.cri_socket);
  if (!socket || !S_ISSOCK(socket->st_mode)) return "is not running at " + proposal.cri_socket;
  return ::access(proposal.cri_socket.c_str(), W_OK) == 0 ? "" : "tells only root what it has loaded";
}

std::string call(const std::string& socket, const Strings& arguments) {
  Strings command{find_program("curl", own_path()),
                  "--disable",
                  "--silent",
                  "--fail",
                  "--noproxy",
                  "*",
                  "--unix-socket",
                  socket};
  append(command, arguments);
  return output_of(command, own_environment(), std::chrono::seconds(20)).value_or("");
}

std::optional<Loaded> read_loaded(const Proposal& proposal) {
  if (is_crio(proposal)) return parse_crio_config(call(proposal.cri_socket, {"http://localhost/config"}));
  // One uncompressed gRPC message of two bytes, which say `verbose: true`.
  const MemoryFile request(std::string_view("\0\0\0\0\2\x08\1", 7));
  return parse_containerd_status(call(
      proposal.cri_socket,
      {"--http2-prior-knowledge", "--header", "Content-Type: application/grpc", "--header", "TE: trailers",
       "--data-binary", "@" + request.path(), "http://localhost/runtime.v1.RuntimeService/Status"}));
}

std::string difference_from(const Loaded& loaded, const Proposal& proposal) {
  for (const auto& [name, program] : proposal.handlers) {
    if (!loaded.programs.contains(name) || loaded.programs.at(name) != program)
      return "has not loaded our handler " + excerpt(name);
  }
  for (const char* name : kRuntimeNames) {
    if (loaded.programs.contains(name) && is_our_runtime(loaded.programs.at(name)) &&
        !proposal.handlers.contains(name))
      return fmt::format("still has our handler {}", name);
  }
  if (proposal.is_default && !proposal.handlers.contains(loaded.default_name))
    return "has not made us its default runtime";
  return !proposal.is_default && loaded.default_name == kDefaultName ? "still has us as its default runtime"
                                                                     : "";
}

// After a reload CRI-O reports the new configuration, but goes on starting pods from the old one. It makes
// its socket when it starts. A file from the future shows only that the clock was set back.
bool started_before_our_drop_in(const Proposal& proposal) {
  const auto socket = status(proposal.cri_socket);
  return socket && has(proposal.changes, [&](const Change& change) {
           const auto file =
               file_name(change.path).starts_with(kDropInName) ? status(change.path) : std::nullopt;
           return file && file->st_mtime > socket->st_mtime && file->st_mtime <= std::time(nullptr);
         });
}

}  // namespace

// The configuration is a JSON text inside a protobuf message, and the parser finds where it ends.
std::optional<Loaded> parse_containerd_status(const std::string& answer) try {
  const std::size_t key = answer.find("\"containerd\":{");
  if (key == std::string::npos) return std::nullopt;
  std::istringstream text(answer.substr(answer.find('{', key)));
  Json config;
  text >> config;
  Loaded loaded{.default_name = text_at(config, "defaultRuntimeName")};
  for (const auto& runtime : at(config, "runtimes").items())
    loaded.programs[runtime.key()] = text_at(runtime.value(), "options/BinaryName");
  return loaded;
} catch (const std::exception&) {
  return std::nullopt;
}

std::optional<Loaded> parse_crio_config(const std::string& answer) try {
  const Values values = below(parse_toml(answer, "CRI-O's answer"), {"crio", "runtime"});
  if (values.empty()) return std::nullopt;
  return Loaded{TomlEngine{.program_key{"runtime_path"}}.programs_in(values),
                string_at(values, {"default_runtime"})};
} catch (const Error&) {
  return std::nullopt;
}

EngineState ask_engine(const Proposal& proposal) {
  if (std::string why = obstacle(proposal); !why.empty()) return {Kind::unknown, why};
  const auto loaded = read_loaded(proposal);
  if (!loaded) return {Kind::unknown, "does not answer at " + proposal.cri_socket};
  if (std::string why = difference_from(*loaded, proposal); !why.empty()) return {Kind::stale, why};
  if (is_crio(proposal) && started_before_our_drop_in(proposal))
    return {Kind::stale, "started before our drop-in was written, and a reload does not apply that"};
  return {Kind::current};
}

EngineState wait_until_loaded(const Proposal& proposal, std::chrono::seconds patience) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  EngineState state = ask_engine(proposal);
  // An engine that has answered may be between two runs, and have no socket for a moment.
  const bool is_worth_waiting = state.kind == Kind::stale || obstacle(proposal).empty();
  while (is_worth_waiting && state.kind != Kind::current && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::milliseconds(250));
    state = ask_engine(proposal);
  }
  if (state.kind != Kind::stale) return state;
  throw Error("the files are written, but the engine {}", state.why)
      .with_remedy("see its log, and whether it reads another configuration file");
}

}  // namespace accel::configure
