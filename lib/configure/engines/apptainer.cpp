// Apptainer calls no runtime and no hook, but --nv can call a program named nvidia-container-cli.
#include "base/problem.hpp"
#include "configure/edit/lines.hpp"
#include "configure/engines/engine.hpp"
#include "model/route.hpp"
#include "sys/file.hpp"

namespace accel::configure {
namespace {

constexpr const char* kUseProgram = "use nvidia-container-cli";
constexpr const char* kSearchPath = "binary path";
constexpr const char* kUsualSearchPath = "$PATH:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

// Empty unless the line sets `directive`.
std::string value_in(std::string_view line, std::string_view directive) {
  const std::size_t equals = line.find('=');
  if (equals == std::string_view::npos || trim(line.substr(0, equals)) != directive) return {};
  return std::string(trim(line.substr(equals + 1)));
}

// Of several, Apptainer takes the first.
std::string value_of(const std::string& text, std::string_view directive, const std::string& otherwise = {}) {
  for (const std::string& line : lines_of(text)) {
    if (std::string value = value_in(line, directive); !value.empty()) return value;
  }
  return otherwise;
}

std::string usual_file() {
  const char* from_source = "/usr/local/etc/apptainer/apptainer.conf";
  return exists(from_source) ? from_source : "/etc/apptainer/apptainer.conf";
}

}  // namespace

Proposal for_apptainer(const Options& options, const std::string& /*program*/) {
  const std::string path = options.config_file.empty() ? usual_file() : options.config_file;
  const std::string directory = fmt::format("{}/{}", parent_path(path), kApptainerLinkDirectory);
  const std::string current = read_config(path);
  const std::string original = without_our_edit(current, path);
  Proposal proposal{{{path, original, original}}, directory + "/nvidia-container-cli"};
  if (options.remove) return proposal;

  if (!exists(path))
    throw Error("{} does not exist", path).with_remedy("name Apptainer's apptainer.conf with --config");
  if (directory.find_first_of(":,\n") != std::string::npos) {
    throw Error("{} cannot be part of Apptainer's {}: it holds a colon, comma or line break",
                excerpt(directory), kSearchPath);
  }
  if (current == original && value_of(original, kUseProgram) == "yes") {
    claim("nvidia-container-cli", "the program on PATH", path, options, proposal);
  }
  std::string& text = proposal.changes[0].text;
  text.clear();
  for (const std::string& line : lines_of(original)) {
    const bool is_replaced = !value_in(line, kUseProgram).empty() || !value_in(line, kSearchPath).empty();
    text += is_replaced ? commented_out(line) : line;
  }
  text += fenced(fmt::format("{} = yes\n{} = {}:{}\n", kUseProgram, kSearchPath, directory,
                             value_of(original, kSearchPath, kUsualSearchPath)));
  text = unless_only_moved(current, text);
  if (value_of(original, "allow setuid") != "no") {
    proposal.notes.emplace_back(
        "Where Apptainer is installed setuid, it refuses --nv with this setting unless users add --userns.");
  }
  return proposal;
}

}  // namespace accel::configure
