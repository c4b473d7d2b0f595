#include "configure/edit/change.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <optional>

#include "base/problem.hpp"
#include "configure/edit/diff.hpp"
#include "configure/edit/lines.hpp"
#include "model/settings.hpp"
#include "sys/error.hpp"
#include "sys/file.hpp"
#include "sys/replace.hpp"

namespace accel::configure {
namespace {

using Content = std::optional<std::string>;

std::string plain(const std::string& bytes) {
  return replace_all(without_byte_order_mark(bytes), "\r\n", "\n");
}

bool is_blank(const std::string& bytes) { return trim(plain(bytes)).empty(); }

std::string backup_of(const Change& change) {
  return change.backup.empty() ? backup_path(change.path) : change.backup;
}

Content outcome(const Change& change, const Content& before) {
  if (change.text == plain(before.value_or(""))) return before;
  if (change.is_our_own) return change.text.empty() ? Content() : change.text;
  if (change.text != change.original) return change.text;
  // If only our edit has changed the file since the backup, the backup restores it to the byte.
  Content backup = read_if_present(backup_of(change));
  // We back up every file that we edit, so one without a backup is one that we made.
  if (change.text == change.skeleton && (!backup || is_blank(*backup))) return backup;
  if (backup && trim(plain(*backup)) == trim(change.text)) return backup;
  return change.text;
}

void keep_backup(const Change& change, const Content& before) {
  const std::string path = backup_of(change);
  if (!before) {
    remove_if_present(path);  // It belongs to an earlier file of that name.
    return;
  }
  const bool untouched = is_blank(*before) || plain(*before) == change.original;
  if (!untouched && change.original == change.skeleton) return;  // We made it, in an earlier run.
  if (!untouched && exists(path) && read_config(path) == change.original) return;  // It has the first bytes.
  // These files can hold registry passwords, so the copy is as private as the file.
  if (link_target(path)) remove_if_present(path);
  save_file(path, untouched ? *before : change.original, change.path);
}

// Past the limit, no container would get a device.
void refuse_one_drop_in_too_many(const std::string& path) {
  if (parent_path(path) != kDropInDirectory ||
      list_directory(parent_path(path), is_drop_in_name).size() < kMostDropIns)
    return;
  throw Error("cannot add {}, because the limit is {} files there", path, kMostDropIns)
      .with_remedy("merge some of them");
}

}  // namespace

Change own_file(const std::string& path, const std::string& text) {
  return {.path = path, .text = text, .is_our_own = true};
}

// Only root can open root's lock, so no user can hold it up.
Fd lock_out_other_runs() {
  const char* home = std::getenv("HOME");
  Fd lock(::geteuid() == 0 ? ::open("/run/accel-ctk.lock", O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600)
                           : -1);
  for (const char* directory : {home == nullptr ? "/" : home, "/"}) {
    if (!lock) lock = Fd(::open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  }
  check(::flock(lock.get(), LOCK_EX), "wait for another run of accel-ctk");
  return lock;
}

void remove_if_ours_and_empty(const std::string& directory) {
  if (file_name(directory).starts_with("accel") || directory == kEnginesDirectory) ::rmdir(directory.c_str());
}

std::string read_config(const std::string& path) { return plain(read_if_present(path).value_or("")); }

std::string backup_path(const std::string& path) {
  // CRI-O reads every file of its drop-in directory, whatever the name, so there the backup goes beside it.
  const std::string directory = parent_path(path);
  return (directory.ends_with(".d") ? directory + '.' + file_name(path) : path) + ".accel-backup";
}

std::string difference(const Change& change) {
  const Content before = read_if_present(change.path);
  const Content after = outcome(change, before);
  if (after == before) return {};
  return fmt::format("--- {}\n+++ {}\n{}", before ? printable(change.path) : "/dev/null",
                     after ? printable(change.path) : "/dev/null",
                     hunks(plain(before.value_or("")), plain(after.value_or("")), !change.is_our_own));
}

void commit(const Change& change) {
  const Content before = read_if_present(change.path);
  const Content after = outcome(change, before);
  if (after == before) return;
  const std::string target = final_target(change.path);  // A link is the administrator's, and stays.
  if (!after) {
    remove_if_present(target);
    if (change.is_our_own) remove_if_ours_and_empty(parent_path(change.path));
    return;
  }
  if (!before) refuse_one_drop_in_too_many(change.path);
  make_directories(parent_path(target));
  if (change.text != change.original && !change.is_our_own) keep_backup(change, before);
  save_file(change.path, *after, change.path);
  if (read_if_present(backup_of(change)) == after) remove_if_present(backup_of(change));
}

}  // namespace accel::configure
