#include "ctk/installer/api.hpp"

#include <thread>

#include "sys/file.hpp"
#include "sys/memory_file.hpp"
#include "sys/process.hpp"

namespace accel::ctk::installer {
namespace {

// Without an answer, the code is 0 and the message is curl's.
Answer call_once(const ClusterOptions& options, const Call& call) {
  const std::string curl = find_program("curl", own_path());
  if (curl.empty()) throw Error("this node has no curl, which the installer needs to reach the API server");
  // kubelet replaces the token from time to time.
  const MemoryFile headers(fmt::format("Authorization: Bearer {}\nContent-Type: application/{}\n",
                                       trim(read_file(options.account + "/token")), call.format));
  const MemoryFile body(to_text(call.body));
  const MemoryFile output;
  const MemoryFile errors;
  Strings command{curl,
                  "--disable",
                  "--silent",
                  "--show-error",
                  "--globoff",
                  "--max-time",
                  "60",
                  "--noproxy",
                  "*",
                  "--cacert",
                  options.account + "/ca.crt",
                  "--user-agent",
                  "accel-installer",
                  "--request",
                  call.method,
                  "--header",
                  "@" + headers.path(),
                  "--output",
                  output.path(),
                  "--stderr",
                  errors.path(),
                  "--write-out",
                  "%{http_code}"};
  if (!call.body.is_null()) append(command, {"--data-binary", "@" + body.path()});
  const std::string host = contains(options.host, ':') ? "[" + options.host + "]" : options.host;
  command.push_back(fmt::format("https://{}:{}{}", host, options.port, call.path));
  const auto code = output_of(command, own_environment(), std::chrono::seconds(90));
  const std::string text = output.read();
  Answer answer{parse_number<int>(code.value_or("")).value_or(0),
                Json::parse(text, nullptr, /*allow_exceptions=*/false)};
  if (!answer.body.is_object()) answer.body = {{"message", excerpt(trim(errors.read() + text))}};
  return answer;
}

}  // namespace

Answer call_api(const ClusterOptions& options, const Call& call, const std::vector<int>& expected) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(5);
  while (true) {
    Answer answer = call_once(options, call);
    if (answer.is_success() || contains(expected, answer.code)) return answer;
    const bool may_pass = answer.code == 0 || answer.code == 429 || answer.code >= 500;
    if (!may_pass || std::chrono::steady_clock::now() > deadline) {
      throw Error("the API server {} {} {}: {}", may_pass ? "does not answer" : "refused", call.method,
                  call.path, text_at(answer.body, "message"));
    }
    std::this_thread::sleep_for(std::chrono::seconds(2));
  }
}

void label_node(const ClusterOptions& options, const std::string& node, const Json& value) {
  Json patch;
  patch["metadata"]["labels"][options.ready_label] = value;
  call_api(options, {"PATCH", "/api/v1/nodes/" + node, patch, "merge-patch+json"}, {kNotFound});
}

std::string pods_path(const ClusterOptions& options) {
  return fmt::format("/api/v1/namespaces/{}/pods", options.name_space);
}

std::string leases_path(const ClusterOptions& options) {
  return fmt::format("/apis/coordination.k8s.io/v1/namespaces/{}/leases", options.name_space);
}

std::string lease_name(const ClusterOptions& options, int slot) {
  return fmt::format("{}-turn-{}", options.release, slot);
}

}  // namespace accel::ctk::installer
