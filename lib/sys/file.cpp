#include "sys/file.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <glob.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <span>
#include <tuple>

#include "sys/error.hpp"

namespace accel {

Fd open_file(const std::string& path, int flags) {
  return Fd(check(::open(path.c_str(), flags | O_CLOEXEC, 0600), "open", path));
}

Fd find_directory(const std::string& path, int more_flags) {
  return Fd(::open(path.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC | more_flags));
}

std::string read_all(int descriptor, std::string_view name, std::size_t limit) {
  std::string content;
  std::array<char, 16384> chunk;  // NOLINT(*-member-init): filled by read
  while (const ssize_t count = check(::read(descriptor, chunk.data(), chunk.size()), "read", name)) {
    const auto size = static_cast<std::size_t>(count);
    if (content.size() + size > limit) {
      throw SystemError("read " + std::string(name), EFBIG,
                        "the limit is " + std::to_string(limit >> 20U) + " MiB");
    }
    if (struct stat file{}; content.empty() && size == chunk.size() && ::fstat(descriptor, &file) == 0) {
      content.reserve(std::min(static_cast<std::size_t>(file.st_size), limit));
    }
    content.append(chunk.data(), size);
  }
  return content;
}

std::string read_file(const std::string& path) { return read_all(open_file(path, O_RDONLY).get(), path); }

std::optional<std::string> read_if_present(const std::string& path) {
  const Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file && errno == ENOENT) return std::nullopt;
  return read_all(check(file.get(), "open", path), path);
}

std::string read_attribute(const std::string& path, int directory) {
  const Fd file(::openat(directory, path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return {};
  try {
    std::string content = read_all(file.get(), path);
    if (content.ends_with('\n')) content.pop_back();
    return content;
  } catch (const SystemError&) {
    return {};
  }
}

std::vector<std::string> list_directory(const std::string& path, const NameFilter& wanted) {
  return list_directory(Fd(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)), wanted);
}

std::vector<std::string> list_directory(const Fd& directory, const NameFilter& wanted, std::size_t most) {
  std::vector<std::string> names;
  alignas(dirent64) std::array<char, 16384> records;  // NOLINT(*-member-init): filled by getdents64
  for (ssize_t size = 0; directory && names.size() < most &&
                         (size = ::getdents64(directory.get(), records.data(), records.size())) > 0;) {
    for (ssize_t offset = 0; offset < size;) {
      const auto* entry = reinterpret_cast<const dirent64*>(records.data() + offset);
      const std::string_view name = entry->d_name;
      if (name != "." && name != ".." && (!wanted || wanted(name))) names.emplace_back(name);
      offset += entry->d_reclen;
    }
  }
  std::sort(names.begin(), names.end());
  return names;
}

std::vector<std::string> matches_of(const std::string& pattern) {
  glob_t found{};
  std::vector<std::string> paths;
  if (::glob(pattern.c_str(), GLOB_BRACE, nullptr, &found) == 0) {
    for (const char* path : std::span(found.gl_pathv, found.gl_pathc)) paths.emplace_back(path);
  }
  ::globfree(&found);
  return paths;
}

std::optional<struct stat> status(const std::string& path) {
  struct stat result {};
  if (::stat(path.c_str(), &result) != 0) return std::nullopt;
  return result;
}

struct stat status(const Fd& file) {
  struct stat result {};
  check(::fstat(file.get(), &result), "inspect an open file");
  return result;
}

bool exists(const std::string& path) { return status(path).has_value(); }

bool is_same_file(const struct stat& left, const struct stat& right) {
  return left.st_dev == right.st_dev && left.st_ino == right.st_ino;
}

std::optional<std::string> real_path(const std::string& path) {
  std::array<char, PATH_MAX> resolved;  // NOLINT(*-member-init): filled by realpath
  if (::realpath(path.c_str(), resolved.data()) == nullptr) return std::nullopt;
  return resolved.data();
}

std::optional<std::string> link_target(const std::string& path, int directory) {
  std::array<char, PATH_MAX> target;  // NOLINT(*-member-init): filled by readlinkat
  const ssize_t size = ::readlinkat(directory, path.c_str(), target.data(), target.size());
  if (size < 0) return std::nullopt;
  return std::string(target.data(), size);
}

std::string final_target(const std::string& path) {
  constexpr int kMostLinks = 40;  // The kernel's own limit.
  std::string file = path;
  for (int links = 0; links < kMostLinks; ++links) {
    const auto target = link_target(file);
    if (!target) return file;
    file = target->starts_with('/') ? *target : file.substr(0, file.rfind('/') + 1) + *target;
  }
  throw SystemError("resolve " + path, ELOOP);
}

void make_directories(const std::string& path) {
  std::error_code failure;
  std::filesystem::create_directories(path, failure);
  if (failure) throw SystemError("create " + path, failure.value());
}

bool remove_if_present(const std::string& path) {
  // unlink alone would not do: on a read-only file system it fails with EROFS even for a missing file.
  if (struct stat file{}; ::lstat(path.c_str(), &file) != 0) return false;
  check(::unlink(path.c_str()), "remove", path);
  return true;
}

void write_all(int descriptor, std::string_view content, std::string_view name) {
  while (!content.empty()) {
    const ssize_t written = check(::write(descriptor, content.data(), content.size()), "write", name);
    content.remove_prefix(static_cast<std::size_t>(written));
  }
}

void write_line(int descriptor, const std::string& text) {
  const std::string line = text + "\n";
  std::ignore = ::write(descriptor, line.data(), line.size());
}

}  // namespace accel
