#pragma once

#include <functional>

#include "inject/namespaces.hpp"
#include "sys/child.hpp"
#include "sys/tree.hpp"

namespace accel {

// Runs `read` in a child process that can do nothing but read below `root` and reply. The child enters
// `namespaces`, so it can read no more than the container's root user. Treat its reply as hostile.
Reply read_confined(const Tree& root, Namespaces& namespaces, const std::function<Reply(const Tree&)>& read);

}  // namespace accel
