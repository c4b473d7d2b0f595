#pragma once

namespace accel::ctk {

// Prints what every check finds. False if any finds a fault.
bool doctor(bool as_json);

}  // namespace accel::ctk
