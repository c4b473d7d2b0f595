#include "sys/tree.hpp"

#include <fcntl.h>
#include <sys/syscall.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "sys/error.hpp"
#include "sys/file.hpp"
#include "sys/replace.hpp"

namespace accel {
namespace {

// Empty for the top, which ends the recursion in make_directories.
std::string parent_of(const std::string& path) {
  const std::size_t slash = path.rfind('/');
  return path.substr(0, slash == std::string::npos ? 0 : slash);
}
constexpr open_how lookup(std::uint64_t limits) {
  return {
      .flags = O_PATH | O_CLOEXEC, .mode = 0, .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS | limits};
}

}  // namespace

constinit const std::array<open_how, 3> Tree::kLookups{lookup(0), lookup(RESOLVE_NO_XDEV),
                                                       lookup(RESOLVE_NO_SYMLINKS)};

// Opens the same file that was checked, now for reading.
Fd Tree::reopen(const Fd& file, const std::string& path) const {
  const std::string link = (own_descriptors_ ? "" : "/proc/self/fd/") + std::to_string(file.get());
  const int flags = O_RDONLY | O_NONBLOCK | O_CLOEXEC;
  return Fd(check(::openat(own_descriptors_.get(), link.c_str(), flags), "open the container's", path));
}

bool Tree::is_supported() {
  // A kernel that has the call rejects the size. One that lacks it, or a seccomp filter, says something else.
  return ::syscall(SYS_openat2, AT_FDCWD, "/", nullptr, 0) < 0 && errno == EINVAL;
}

Fd Tree::resolve(const std::string& path, Reach reach) const {
  const open_how& how = kLookups.at(static_cast<std::size_t>(reach));
  // EAGAIN: a rename or mount anywhere on the machine raced with a "..", so the kernel cannot be sure of the
  // result.
  for (int retries = 1000;; --retries) {
    Fd file(::syscall(SYS_openat2, directory_.get(), path.c_str(), &how, sizeof how));
    if (file || errno != EAGAIN || retries == 0) return file;
  }
}

Fd Tree::find(const std::string& path, Reach reach) const {
  Fd file = resolve(path, reach);
  // A link in the image can cause any of these errors, and each means that the link leads nowhere.
  constexpr std::array kNowhere{ENOENT, ENOTDIR, EXDEV, ELOOP, EACCES, ENAMETOOLONG};
  if (!file && std::find(kNowhere.begin(), kNowhere.end(), errno) == kNowhere.end()) {
    check(-1, "resolve the container's", path);
  }
  return file;
}

Fd Tree::open_regular(const std::string& path, Reach reach) const {
  const Fd file = find(path, reach);
  if (!file) return {};
  if (!S_ISREG(status(file).st_mode)) {
    throw Error("the container's {} is not a regular file", path).with_remedy("remove it from the image");
  }
  return reopen(file, path);
}

std::optional<std::string> Tree::read(const std::string& path) const {
  const Fd file = open_regular(path);
  if (!file) return std::nullopt;
  return read_all(file.get(), "the container's " + path);
}

std::vector<std::string> Tree::list(const std::string& path, const NameFilter& wanted) const {
  const Fd directory = find(path);
  if (!directory || !S_ISDIR(status(directory).st_mode)) return {};
  return list_directory(reopen(directory, path), wanted);
}

Fd Tree::make_directories(const std::string& path) const {
  const std::string inside = path + "/.";
  Fd directory = resolve(inside, Reach::own_mount);
  if (!directory && errno == ENOENT && !path.empty()) {
    const Fd parent = make_directories(parent_of(path));
    const std::string name = file_name(path);
    if (::mkdirat(parent.get(), name.c_str(), 0755) != 0 && errno != EEXIST) {
      check(-1, "create the container's", path);
    }
    directory = resolve(inside, Reach::own_mount);
  }
  check(directory.get(), "write in the container's", path);
  return directory;
}

Fd Tree::make_mount_point(const std::string& path, bool is_directory) const {
  if (is_directory) return make_directories(path);
  const Fd parent = make_directories(parent_of(path));
  const std::string name = file_name(path);
  if (::mknodat(parent.get(), name.c_str(), S_IFREG | 0644, 0) != 0 && errno != EEXIST) {
    check(-1, "create the container's", path);
  }
  Fd file = resolve(path, Reach::own_mount);
  check(file.get(), "resolve the container's", path);
  return file;
}

void Tree::write(const std::string& path, std::string_view content) const {
  try {
    replace_file_in(make_directories(parent_of(path)), file_name(path), content);
  } catch (const SystemError& error) {
    throw SystemError("write the container's " + path, error.code);
  }
}

}  // namespace accel
