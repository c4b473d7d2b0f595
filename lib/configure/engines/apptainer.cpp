// Apptainer calls no runtime and no hook, but --nv can call a program named nvidia-container-cli.
#include "base/problem.hpp"
#include "configure/edit/lines.hpp"
#include "configure/engines/apptainer_site.hpp"
#include "configure/engines/engine.hpp"
#include "model/route.hpp"
#include "sys/file.hpp"

namespace accel::configure {
namespace {

constexpr const char* kUseProgram = "use nvidia-container-cli";
constexpr const char* kSearchPath = "binary path";
constexpr const char* kUsualSearchPath = "$PATH:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

}  // namespace

Proposal for_apptainer(const Options& options, const std::string& /*program*/) {
  const std::string path = options.config_file.empty() ? usual_apptainer_file() : options.config_file;
  const std::string directory = fmt::format("{}/{}", parent_path(path), kApptainerLinkDirectory);
  const std::string current = read_config(path);
  const std::string original = without_our_edit(current, path);
  Proposal proposal{{{path, original, original}}, directory + "/nvidia-container-cli"};
  if (options.remove) return proposal;

  if (!exists(path))
    throw Error("{} does not exist", path).with_remedy("name Apptainer's apptainer.conf with --config");
  if (const std::string starter = setuid_starter(path); !starter.empty()) {
    throw Error(
        "Apptainer is installed setuid ({}), and then refuses every user's --nv if a program serves it",
        starter)
        .with_remedy("have users run `accel-ctk exec`, or set `allow setuid = no` in {} first", path);
  }
  if (directory.find_first_of(":,\n") != std::string::npos) {
    throw Error("{} cannot be part of Apptainer's {}: it holds a colon, comma or line break",
                excerpt(directory), kSearchPath);
  }
  if (current == original && directive_of(original, kUseProgram) == "yes") {
    claim("nvidia-container-cli", "the program on PATH", path, options, proposal);
  }
  std::string& text = proposal.changes[0].text;
  text.clear();
  for (const std::string& line : lines_of(original)) {
    const bool is_replaced =
        !directive_in(line, kUseProgram).empty() || !directive_in(line, kSearchPath).empty();
    text += is_replaced ? commented_out(line) : line;
  }
  text += fenced(fmt::format("{} = yes\n{} = {}:{}\n", kUseProgram, kSearchPath, directory,
                             directive_of(original, kSearchPath, kUsualSearchPath)));
  text = unless_only_moved(current, text);
  return proposal;
}

}  // namespace accel::configure
