#pragma once

namespace accel::ctk {

void list(bool shows_topology, bool as_json);

}  // namespace accel::ctk
