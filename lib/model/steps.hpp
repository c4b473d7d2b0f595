#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.hpp"

namespace accel {

// The tmpfs that holds the files which we add to a container. docs/architecture.md shows its layout.
// It lies in /usr, which sandboxes inside the container let their jobs read.
inline constexpr std::string_view kPrivateDirectory = "/usr/.accel";
// Its path when /usr is a volume or a link.
inline constexpr std::string_view kPrivateDirectoryAtTop = "/.accel";
// Its path when the root filesystem is read-only, so that no mount point can be made there.
inline constexpr std::string_view kPrivateDirectoryInDev = "/dev/.accel";

inline bool is_private_path(std::string_view path) {
  return is_at_or_below(path, kPrivateDirectory) || is_at_or_below(path, kPrivateDirectoryAtTop) ||
         is_at_or_below(path, kPrivateDirectoryInDev);
}

// A bind mount of something that discovery or the settings named.
struct Mount {
  std::string source;
  std::string destination;
  bool is_writable = false;
  std::string reason;
};

struct DriverFile {
  enum class Kind {
    library,
    library32,
    dependency,  // Another project's library, used only if the image has none of that name.
    tool,
    data,
  };
  Kind kind = Kind::library;
  std::string source;
  Strings names;        // What it is loaded or run as. A library's SONAME is first.
  Strings image_paths;  // Where else programs look for it.
  std::string reason;
  Strings needed;                  // The libraries without which it is useless.
  std::string glibc;               // The oldest version of glibc with which it loads. Empty if any will do.
  bool is_of_one_version = false;  // It works only with this driver, so an image's own copy is covered.
  // Where other hosts have it. A loader that finds an ICD file twice lists each GPU twice, so the planner
  // adds such a path to `image_paths` only if a variable of the container names it.
  Strings other_paths;
};

// An image may carry a newer user-space driver that works with the host's kernel module.
struct ForwardCompatibility {
  std::string directory;
  std::string library;  // The file's name without its version.
  std::string note_section;
  std::string host_version;
  // If the image cannot run on the host's driver: the version that its own must have, and why it is refused
  // otherwise.
  std::string least_version;
  std::string refusal;
};

// One vendor's user-space driver.
struct Driver {
  std::string vendor;
  std::vector<DriverFile> files;
  // An image with a library whose name starts like one of these, in its linker cache, a default directory or
  // one of `library_directories`, has a driver of its own and gets none of ours. With no prefixes, ours
  // always wins.
  Strings library_prefixes;
  Strings library_directories;
  std::optional<ForwardCompatibility> forward_compatibility;
  std::string version;  // Of the kernel module, if the files must match it.
};

// A read-only file whose content we write. If its path is below /proc, it hides the kernel's file.
struct GeneratedFile {
  std::string path;
  std::string content;
  std::string reason;
  std::string source;  // The host's file, if this is a copy of one.
  // If set, the file only points to this library of ours, and never replaces the image's file.
  std::string library;
};

struct Symlink {
  std::string path;
  std::string target;
  std::string reason;
};

// A host network interface that the container needs in its own namespace.
struct Port {
  std::string name;
  bool is_required = false;
  std::string reason;
};

// The most that a container may allocate on one device.
struct MemoryLimit {
  std::string vendor;
  std::string id;   // The device's, for a driver that keeps its own accounts.
  Strings regions;  // For the kernel's dmem controller. They share the limit evenly.
  std::uint64_t bytes = 0;
  std::uint64_t guaranteed_bytes = 0;
  std::string reason;
};

// The work that can be done only in the created container, and therefore only by the hook.
struct Steps {
  std::string directory;  // The private tmpfs. Empty when nothing goes there.
  bool may_write_rootfs = true;
  // The hook binds the drivers' files several times faster than runc does, but needs Linux 5.12 for it.
  bool hook_binds_files = true;
  std::vector<Driver> drivers;
  std::vector<GeneratedFile> files;
  std::vector<Symlink> device_links;
  std::vector<Port> ports;
  // By name, the variables that an SSH login needs too. Their values need no quoting.
  std::map<std::string, std::string> login_variables;
  std::vector<MemoryLimit> memory_limits;
  Strings library_path;  // The container's LD_LIBRARY_PATH, which outranks the linker cache.

  [[nodiscard]] bool changes_container_files() const {
    return !drivers.empty() || !files.empty() || !device_links.empty() || !login_variables.empty();
  }
  [[nodiscard]] bool empty() const {
    return !changes_container_files() && ports.empty() && memory_limits.empty();
  }
};

// What a hook of another tool's CDI file asks for. The engine has added the nodes and mounts already.
struct ImageEdits {
  std::vector<Symlink> links;
  std::vector<GeneratedFile> files;
  Strings library_folders;  // The libraries that are mounted in these go into the linker cache.
  std::optional<ForwardCompatibility> forward_compatibility;
  Strings device_folders;  // These get `folder_mode`.
  std::uint32_t folder_mode = 0;
};

// Where a file is mounted, relative to the private directory. A data file whose name has a directory in it
// lies beside the libraries.
std::string mount_point(const Driver& driver, const DriverFile& file);

// The mounts that the hook links to.
std::vector<Mount> private_mounts(const Steps& steps);

// For when no hook runs: libraries and tools mounted under their names, and data where it is looked for.
struct FlatLayout {
  std::string libraries;
  std::string tools;
  bool with_data = false;
};
std::vector<Mount> flat_mounts(const Driver& driver, const FlatLayout& layout);

}  // namespace accel
