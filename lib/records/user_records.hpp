#pragma once

#include <string>
#include <vector>

#include "records/container_record.hpp"
#include "sys/fd.hpp"

// The records of rootless containers, in one folder that every user can write and read. It is in /dev/shm, so
// that it needs no set-up. Any user can write anything there, so no reader waits for a file, follows a link
// or believes more than the kernel confirms.
namespace accel::user_records {

// Those whose user has a process running. Never throws. The files of the others go, where we may remove them.
std::vector<ContainerRecord> read_live();

// Whether there is any file at all, which is quicker to find out.
bool exist();

// These are for our own user's.
std::optional<ContainerRecord> read_own(const std::string& file);
Fd open_to_append(const std::string& file);
void write(const ContainerRecord& record);
void remove(const std::string& file);
// The creator ends before the container starts, and nobody else can read the low-level runtime's state.
void note_first_process(const std::string& file, pid_t pid);

}  // namespace accel::user_records
