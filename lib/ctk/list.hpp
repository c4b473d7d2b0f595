#pragma once

namespace accel::ctk {

void list(bool as_json);

}  // namespace accel::ctk
