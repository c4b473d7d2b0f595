#include "sys/replace.hpp"

#include <fcntl.h>
#include <linux/limits.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/xattr.h>

#include <cstdint>
#include <functional>
#include <map>

#include "sys/error.hpp"
#include "sys/file.hpp"

namespace accel {
namespace {

// A temporary sibling of `name`, which is removed again unless it is renamed over `name`.
class Replacement {
 public:
  // `create` makes the sibling under the name that it is given, and returns the system call's result.
  Replacement(const Fd& directory, std::string name, const std::function<int(const char*)>& create)
      : directory_(directory.get()),
        name_(std::move(name)),
        lock_(::openat(directory_, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC)) {
    // Whoever locks the directory uses one fixed name, and so clears away what a killed writer left.
    if (::flock(lock_.get(), LOCK_EX | LOCK_NB) == 0) {
      ::unlinkat(directory_, temporary_.c_str(), 0);
      if (create(temporary_.c_str()) >= 0) return;
    }
    // We never wait for the lock, because any user who can read the directory can hold it.
    std::uint64_t random = 0;
    check(::getrandom(&random, sizeof random, 0), "name a temporary file");
    temporary_ = ".accel-" + std::to_string(random);
    check(create(temporary_.c_str()), "create", name_);
  }
  Replacement(const Replacement&) = delete;
  Replacement& operator=(const Replacement&) = delete;
  ~Replacement() {
    if (!committed_) ::unlinkat(directory_, temporary_.c_str(), 0);
  }

  void commit() {
    check(::renameat(directory_, temporary_.c_str(), directory_, name_.c_str()), "replace", name_);
    committed_ = true;
  }

 private:
  int directory_;
  std::string name_;
  Fd lock_;
  std::string temporary_ = ".accel-new";
  bool committed_ = false;
};

// The file is private until `finish` has given it its owner and mode.
void write_and_rename(const Fd& directory, const std::string& name, std::string_view content,
                      const std::function<void(const Fd&)>& finish) {
  Fd file;
  Replacement replacement(directory, name, [&](const char* temporary) {
    file = Fd(::openat(directory.get(), temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
    return file.get();
  });
  write_all(file.get(), content, name);
  finish(file);
  replacement.commit();
}

void set_owner(const Fd& file, const std::optional<struct stat>& model) {
  // A user who may replace a file but not give it away becomes its owner.
  if (model && ::fchown(file.get(), model->st_uid, model->st_gid) != 0 && errno != EPERM && errno != EINVAL) {
    check(-1, "set the owner");
  }
}

void set_mode(const Fd& file, const std::optional<struct stat>& model) {
  check(::fchmod(file.get(), model ? model->st_mode & ACCESSPERMS : 0644), "set the mode");
}

std::map<std::string, std::string> extended_attributes(const Fd& file) {
  std::string names(XATTR_LIST_MAX, '\0');
  const ssize_t size = ::flistxattr(file.get(), names.data(), names.size());
  if (size < 0 && errno == ENOTSUP) return {};
  names.resize(check(size, "list the attributes"));

  std::map<std::string, std::string> attributes;
  for (std::size_t at = 0; at < names.size(); at = names.find('\0', at) + 1) {
    std::string value(XATTR_SIZE_MAX, '\0');
    value.resize(check(::fgetxattr(file.get(), &names[at], value.data(), value.size()), "read an attribute"));
    attributes[&names[at]] = value;
  }
  // These two sign the old content.
  attributes.erase("security.ima");
  attributes.erase("security.evm");
  return attributes;
}

void copy_extended_attributes(const Fd& model, const Fd& file) {
  ::fremovexattr(file.get(), "system.posix_acl_access");  // A new file inherits one from its directory.
  const auto present = extended_attributes(file);
  for (const auto& [name, value] : extended_attributes(model)) {
    if (present.contains(name) && present.at(name) == value) continue;
    check(::fsetxattr(file.get(), name.c_str(), value.data(), value.size(), 0), "copy the attribute", name);
  }
}

// Returns the directory that holds the new file.
Fd replace_target(const std::string& path, std::string_view content,
                  const std::function<void(const Fd&)>& finish) {
  const std::string target = final_target(path);
  if (const auto old = status(path); old && (!S_ISREG(old->st_mode) || !exists(target))) {
    throw Error("cannot replace {}, which is not a regular file", path);
  }
  const std::size_t name = target.rfind('/') + 1;
  try {
    Fd directory = open_file(target.substr(0, name) + ".", O_PATH | O_DIRECTORY);
    write_and_rename(directory, target.substr(name), content, finish);
    return directory;
  } catch (const SystemError& error) {
    throw SystemError("write " + path, error.code);
  }
}

}  // namespace

void replace_file(const std::string& path, std::string_view content) {
  const auto old = status(path);
  replace_target(path, content, [&](const Fd& file) {
    set_owner(file, old);
    set_mode(file, old);
  });
}

void save_file(const std::string& path, std::string_view content, const std::string& model) {
  const auto old = status(model);
  const Fd directory = replace_target(path, content, [&](const Fd& file) {
    set_owner(file, old);
    // Before the mode, whose group bits would otherwise apply to the owning group instead of the ACL's mask.
    if (old) copy_extended_attributes(open_file(model, O_RDONLY), file);
    set_mode(file, old);
    check(::fsync(file.get()), "flush");
  });
  const Fd readable(::openat(directory.get(), ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  check(readable ? ::fsync(readable.get()) : -1, "flush the directory of", path);
}

void replace_file_in(const Fd& directory, const std::string& name, std::string_view content) {
  write_and_rename(directory, name, content, [](const Fd& file) { set_mode(file, std::nullopt); });
}

void replace_symlink_in(const Fd& directory, const std::string& name, const std::string& target) {
  const auto create = [&](const char* link) { return ::symlinkat(target.c_str(), directory.get(), link); };
  if (create(name.c_str()) == 0) return;
  if (errno != EEXIST) check(-1, "create the link", name);
  if (link_target(name, directory.get()) != target) Replacement(directory, name, create).commit();
}

}  // namespace accel
