#pragma once

#include "host/vendor.hpp"
#include "model/facts.hpp"

namespace accel {

// A user-space driver that images normally carry themselves, and that we bring only on request.
struct OptionalDriver {
  Strings tool_directories;
  Strings library_directories;  // The vendor's own. The system's are searched after them.
  Strings library_names;        // How the names of all its libraries start.
  std::string tool;             // For `utility`.
  Strings utility_libraries;    // Those that are opened at run time; what is linked is found anyway.
  Strings compute_libraries;
  Strings separate_libraries;  // For `compute` too, but from a package with a directory of its own.
  std::string
      own_directory;  // If the compute libraries are in a directory of this name, all of its libraries come.
};

// Adds a driver with what the granted capabilities name and all that it is linked to, except libc's
// libraries. Returns that driver, or nothing if there is nothing to bring.
Driver* add_optional_driver(const VendorHost& facts, const OptionalDriver& description, const Grant& grant,
                            Needs& needs);

}  // namespace accel
