#pragma once

#include <sys/types.h>

#include <string>

#include "model/environment.hpp"

// The hook under the name nvidia-container-cli, as Apptainer's --nvccli, enroot and `ctr --gpus` call it.
namespace accel {

struct NvidiaCliCall {
  Environment env;  // The flags, as the variables that they were made from.
  std::string root;
  pid_t pid = 0;
  bool edits_cgroup = true;
};

// A setuid Apptainer runs us as root with a user's arguments, so the flags that name a program, a log, a user
// or a driver's path are accepted and ignored.
NvidiaCliCall parse_nvidia_cli(const Strings& arguments);

void run_nvidia_cli(const Strings& arguments);

}  // namespace accel
