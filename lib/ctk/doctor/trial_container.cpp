#include <sched.h>
#include <sys/mount.h>
#include <unistd.h>

#include <filesystem>
#include <set>

#include "ctk/doctor/trial.hpp"
#include "host/driver/root.hpp"
#include "loader/platform.hpp"
#include "oci/json.hpp"
#include "records/store.hpp"
#include "sys/child.hpp"
#include "sys/error.hpp"
#include "sys/file.hpp"
#include "sys/process.hpp"
#include "sys/replace.hpp"

namespace accel::ctk {
namespace {

namespace fs = std::filesystem;

// In a mount namespace of our own, so that nobody else sees it and it ends with us.
constexpr const char* kScratch = "/var/tmp";

void copy_host_file(const std::string& source, const std::string& destination) {
  fs::create_directories(parent_path(destination));
  fs::copy_file(source, destination, fs::copy_options::skip_existing);
}

// What an ordinary image would have: the loader, the C library, and the other libraries that the driver links
// to.
void make_image(const std::string& rootfs, const std::string& probe, const Plan& plan) {
  const ElfNames own = elf_names_of(probe).value_or(ElfNames{});
  const DriverRoot host("/");
  Strings wanted = own.needed;
  std::set<std::string> seen;
  for (const Driver& driver : plan.steps.drivers) {
    for (const DriverFile& file : driver.files) {
      if (file.kind != DriverFile::Kind::library && file.kind != DriverFile::Kind::dependency) continue;
      seen.insert(file.names.begin(), file.names.end());
      append(wanted, elf_names_of(file.source).value_or(ElfNames{}).needed);
    }
  }
  copy_host_file(own.interpreter, rootfs + own.interpreter);
  Strings directories{parent_path(real_path(own.interpreter).value_or(""))};
  append(directories, system_library_directories());
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    const auto source = seen.insert(wanted[i]).second ? host.find(directories, wanted[i]) : std::nullopt;
    if (!source) continue;
    copy_host_file(*source, fmt::format("{}{}/{}", rootfs, directories.front(), wanted[i]));
    append(wanted, elf_names_of(*source).value_or(ElfNames{}).needed);
  }
}

// The hook writes links into a root filesystem, so the user's is only the lower layer.
void overlay_image(const std::string& bundle, const Fd& image) {
  for (const char* name : {"/upper", "/work"}) fs::create_directory(bundle + name);
  const std::string layers =
      fmt::format("lowerdir=/proc/self/fd/{0},upperdir={1}/upper,workdir={1}/work", image.get(), bundle);
  check(::mount("overlay", (bundle + "/rootfs").c_str(), "overlay", 0, layers.c_str()),
        "put an overlay on the image");
}

Reply run_trial(const Strings& steps, const Strings& variables, const Plan& plan,
                const std::string& image_path) {
  check(::unshare(CLONE_NEWNS), "make a mount namespace");
  check(::mount(nullptr, "/", nullptr, MS_REC | MS_SLAVE, nullptr), "make a mount namespace");
  const Fd image = image_path.empty() ? Fd() : open_file(image_path, O_PATH | O_DIRECTORY);
  const std::string bundle = kScratch;
  check(::mount("tmpfs", kScratch, "tmpfs", MS_NOSUID, "mode=700"), "mount a tmpfs on", kScratch);
  fs::create_directory(bundle + "/rootfs");
  const std::string probe = bundle + "/probe";
  replace_file(probe, probe_program());
  fs::permissions(probe, fs::perms::owner_all);
  if (image) {
    overlay_image(bundle, image);
  } else {
    make_image(bundle + "/rootfs", probe, plan);
  }
  replace_file(bundle + "/config.json", to_text(trial_spec(variables)));
  replace_file(bundle + "/steps", join(steps, "\n") + "\n");
  check(::dup2(open_file(bundle + "/steps", O_RDONLY).get(), STDIN_FILENO), "pass on the steps");
  check(::dup2(open_file(bundle, O_RDWR | O_TMPFILE).get(), STDOUT_FILENO), "keep the answers");
  check(::dup2(open_file(bundle, O_RDWR | O_TMPFILE).get(), STDERR_FILENO), "keep the messages");
  const auto status = run_and_wait({sibling_program("accel-container-runtime"), "--root", bundle + "/state",
                                    "run", "--bundle", bundle, fmt::format("accel-doctor-{}", ::getpid())});
  Strings answers = split(read_file("/proc/self/fd/1"), "\n");
  if (status == 0 && answers.size() == steps.size()) return answers;
  const Strings messages = split(read_file("/proc/self/fd/2"), "\n");
  throw Error("{}", messages.empty() ? "it ended without an answer" : messages.back());
}

}  // namespace

// It has the host's network, so that it takes no scale-out port from a job. CAP_SYS_ADMIN gets it past the
// rules for sharing, and is only in the bounding set, so the probe never has it.
Json trial_spec(const Strings& variables) {
  Json spec = parse_json(R"({
    "ociVersion": "1.0.2", "root": {"path": "rootfs"},
    "process": {"cwd": "/", "user": {"uid": 0, "gid": 0}, "args": ["/dev/probe"], "noNewPrivileges": true,
                "capabilities": {"bounding": ["CAP_SYS_ADMIN"]}},
    "mounts": [{"destination": "/proc", "type": "proc", "source": "proc"},
               {"destination": "/dev", "type": "tmpfs", "source": "tmpfs", "options": ["nosuid", "mode=755"]},
               {"destination": "/dev/shm", "type": "tmpfs", "source": "shm", "options": ["nosuid", "nodev", "size=65536k"]},
               {"destination": "/sys", "type": "bind", "source": "/sys", "options": ["bind", "ro"]}],
    "linux": {"namespaces": [{"type": "pid"}, {"type": "ipc"}, {"type": "mount"}],
              "resources": {"devices": [{"allow": false, "access": "rwm"}]}}})",
                         "the trial's spec");
  spec["process"]["env"] = variables;
  spec["mounts"].push_back({{"destination", "/dev/probe"},
                            {"type", "bind"},
                            {"source", std::string(kScratch) + "/probe"},
                            {"options", Strings{"bind", "ro"}}});
  return spec;
}

Strings run_probe(const Strings& steps, const Strings& variables, const Plan& plan,
                  const std::string& image) {
  Strings answers = run_in_child("the trial container",
                                 [&](int /*reply*/) { return run_trial(steps, variables, plan, image); });
  RecordStore::own().sweep();  // No `delete` follows a `run`.
  return answers;
}

}  // namespace accel::ctk
