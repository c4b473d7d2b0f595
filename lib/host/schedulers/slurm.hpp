#pragma once

#include <string>
#include <string_view>

#include "base/environment.hpp"
#include "model/scheduler.hpp"
#include "model/vendor.hpp"

namespace accel {

SlurmJob read_slurm_job(const Environment& caller, const VendorInfos& vendors);

// The files of each GPU that a gres.conf gives `host`, in the order that Slurm numbers them.
std::vector<Strings> parse_gres_files(std::string_view text, const std::string& host);
std::string parse_gres_autodetect(std::string_view text, const std::string& host);

// The variables of the user who started the engine that has called us. Empty when we run as the host's root
// user, because a user's variables must not steer root.
Environment job_environment();

}  // namespace accel
