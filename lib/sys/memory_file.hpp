#pragma once

#include <sys/mman.h>

#include <string>

#include "sys/error.hpp"
#include "sys/file.hpp"

namespace accel {

// A file without a name, which a child process can open by a path. It keeps secrets and binary data off the
// child's command line.
class MemoryFile {
 public:
  explicit MemoryFile(std::string_view content = {})
      : file_(check(::memfd_create("accel", MFD_CLOEXEC), "make a file in memory")) {
    write_all(file_.get(), content, "a file in memory");
  }

  [[nodiscard]] std::string path() const { return fmt::format("/proc/{}/fd/{}", ::getpid(), file_.get()); }
  [[nodiscard]] std::string read() const {
    return read_all(open_file(path(), O_RDONLY).get(), "a file in memory", SIZE_MAX / 2);
  }

 private:
  Fd file_;
};

}  // namespace accel
