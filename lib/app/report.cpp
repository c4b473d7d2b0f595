#include "app/report.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include "oci/json.hpp"
#include "sys/file.hpp"

namespace accel {

void report_warnings(std::string_view program, const Problems& warnings) {
  for (const Problem& warning : warnings) {
    write_line(STDERR_FILENO, fmt::format("{}: warning: {}", program, printable(warning.text())));
  }
}

int run_reporting_failure(std::string_view program, const std::string& log_file,
                          const std::function<void()>& command) {
  std::string cause;
  try {
    command();
    return 0;
  } catch (const Json::exception& error) {
    cause = "the JSON input does not have the form that the OCI specification gives it: " + reason_of(error);
  } catch (const std::bad_alloc&) {
    cause = "out of memory";
  } catch (const std::exception& error) {
    cause = error.what();
  }
  const std::string message = fmt::format("{}: {}", program, printable(cause));
  write_line(STDERR_FILENO, message);
  if (!log_file.empty()) {
    const Fd log(::open(log_file.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644));
    write_line(log.get(), to_text({{"level", "error"}, {"msg", message}}));
  }
  return 1;
}

}  // namespace accel
