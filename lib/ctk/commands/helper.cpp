#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>

#include "app/vendors.hpp"
#include "ctk/commands/commands.hpp"
#include "host/settings/file.hpp"
#include "sys/error.hpp"
#include "sys/file.hpp"

namespace accel::ctk {

void run_helper(const VendorTools& tools, const Strings& arguments) {
  // The library can hang. Our parent keeps the time limit, and the alarm covers a parent that has died
  // already.
  check(::prctl(PR_SET_PDEATHSIG, SIGKILL), "tie this process to its parent");
  ::alarm(2 * kHelperTimeLimit.count());
  check(::chdir("/"), "leave the bundle");  // It holds the image, where no loader may look.
  // The library may print, which must not become part of the report.
  const Fd report(check(::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0), "keep the standard output"));
  check(::dup2(STDERR_FILENO, STDOUT_FILENO), "redirect the standard output");
  write_all(report.get(),
            tools.run_helper(load_settings(vendors()).settings.vendors.at(tools.info->name), arguments),
            "the report");
}

}  // namespace accel::ctk
