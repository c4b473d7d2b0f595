#pragma once

#include <chrono>
#include <optional>

#include "configure/engines/engine.hpp"

// What a running containerd or CRI-O has loaded. Its files say only what it would load at its next start.
namespace accel::configure {

struct Loaded {
  std::map<std::string, std::string> programs;  // By handler.
  std::string default_name;
};

// From the answer to CRI's verbose Status call, and from CRI-O's /config. Empty for any other text.
std::optional<Loaded> parse_containerd_status(const std::string& answer);
std::optional<Loaded> parse_crio_config(const std::string& answer);

struct EngineState {
  enum class Kind {
    unknown,  // It is not running, or cannot be asked.
    stale,
    current,
  };
  Kind kind = Kind::unknown;
  std::string why;  // Unless it is current. A sentence about the engine, without its subject.
};

// Compares the running engine with a proposal whose files have been written.
EngineState ask_engine(const Proposal& proposal);

// After a restart. Throws if the engine answers, but still with other runtimes after `patience`.
EngineState wait_until_loaded(const Proposal& proposal, std::chrono::seconds patience);

}  // namespace accel::configure
