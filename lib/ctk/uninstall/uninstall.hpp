#pragma once

namespace accel::ctk {

// Takes the toolkit out of every engine, stops its units and deletes its CDI files. No container stops.
// `is_for_package`: a package manager deletes our programs next.
void uninstall(bool is_for_package);

// The compat package is about to be removed.
void uninstall_vendors_names();

}  // namespace accel::ctk
