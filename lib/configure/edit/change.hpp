#pragma once

#include <string>

#include "sys/fd.hpp"

// Reading, showing and writing an administrator's file. It is read and written without a byte-order mark or
// CRLF, and the backup keeps both.
namespace accel::configure {

struct Change {
  std::string path;
  std::string original;  // the file without our edit, which the backup holds
  std::string text;      // equal to `original` when the edit is taken back
  std::string skeleton;  // `original` of a file that we create, and delete again
  std::string backup;    // empty for the usual place, `backup_path(path)`
  // The diff shows the strings of such a file. It gets no backup.
  bool is_our_own = false;
};

// The whole of a file that only we write. With an empty `text` it is deleted.
Change own_file(const std::string& path, const std::string& text);

// Runs exclude each other, because each reads several files before it writes any.
[[nodiscard]] Fd lock_out_other_runs();

// Only a directory that has our name is one that we made.
void remove_if_ours_and_empty(const std::string& directory);

// Empty if the file is absent.
std::string read_config(const std::string& path);
std::string backup_path(const std::string& path);

// A unified diff, empty if the file stays as it is.
std::string difference(const Change& change);
void commit(const Change& change);

}  // namespace accel::configure
