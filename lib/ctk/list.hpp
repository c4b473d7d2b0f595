#pragma once

namespace accel::ctk {

struct ListOptions {
  bool shows_topology = false;
  bool as_gres = false;
};

void list(const ListOptions& options, bool as_json);

}  // namespace accel::ctk
