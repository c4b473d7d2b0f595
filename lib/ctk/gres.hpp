#pragma once

#include "ctk/survey.hpp"

namespace accel::ctk {

// This node's lines for Slurm's gres.conf.
std::string gres_text(const std::vector<Survey>& surveys);

}  // namespace accel::ctk
