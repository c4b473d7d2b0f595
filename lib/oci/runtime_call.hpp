#pragma once

#include <sys/types.h>

#include <cstddef>
#include <string>
#include <string_view>

#include "base/text.hpp"

namespace accel {

// The parts of a runc or crun command line that we need. Rejecting a wrong one is left to them.
struct RuntimeCall {
  enum class Action { pass_through, start, exec, update, remove, checkpoint };
  Action action = Action::pass_through;
  Strings global_arguments;
  std::string log_file;
  std::string state_root;  // The value of --root.
  std::string container_id;
  // Every word that may be the id. There are several if a flag that we do not know may have a value.
  Strings possible_ids;
  bool is_foreground_run = false;  // Then the low-level runtime deletes the container when it ends.
  std::string bundle = ".";
  std::string config_file = "config.json";
  std::string checkpoint_directory;  // For `checkpoint` and `restore`.
  std::string process_file;
  std::string resources_file;  // "-" for standard input.
};

// `arguments` are those after the program's name.
RuntimeCall parse_runtime_call(const Strings& arguments);

// What the low-level runtime passes to a hook, and prints for `state`.
struct State {
  pid_t pid = 0;
  std::string bundle;
  std::string id;
};

State parse_state(std::string_view text);

}  // namespace accel
