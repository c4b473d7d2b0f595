#pragma once

#include "host/schedulers/slurm_syntax.hpp"
#include "model/scheduler.hpp"

namespace accel {

// What slurm.conf, gres.conf and cgroup.conf say of one node. It never throws: what cannot be read ends up in
// `why_unknown`, which matters only if no cgroup constrains the job.
SlurmNode parse_slurm_node(const ReadSlurmFile& read, const std::string& name);

// The same for the node that we run on, from the files that Slurm's own commands would read.
SlurmNode read_slurm_node(const Environment& caller);

std::string slurm_node_name(const Environment& caller);

}  // namespace accel
