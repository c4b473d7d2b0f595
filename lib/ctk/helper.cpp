#include "ctk/helper.hpp"

#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>

#include "app/vendors.hpp"
#include "ctk/terminal.hpp"
#include "host/settings_file.hpp"
#include "sys/error.hpp"

namespace accel::ctk {

void run_helper(const VendorTools& tools) {
  // The library can hang. Our parent keeps the time limit, and the alarm covers a parent that has died
  // already.
  check(::prctl(PR_SET_PDEATHSIG, SIGKILL), "tie this process to its parent");
  ::alarm(2 * kHelperTimeLimit.count());
  check(::chdir("/"), "leave the bundle");  // It holds the image, where no loader may look.
  print(tools.run_helper(load_settings(vendors()).settings.vendors.at(tools.info->name)));
}

}  // namespace accel::ctk
