#pragma once

#include <functional>
#include <string>
#include <vector>

namespace accel {

using Reply = std::vector<std::string>;

// The child writes its reply to a descriptor with this number or a higher one.
inline constexpr int kLowestReplyDescriptor = 64;

// Runs `work` in a forked child, and returns what it returned. An exception in the child is thrown again
// here, with its message. `work` is given the reply's descriptor, which it must leave open. `name` is for
// messages.
Reply run_in_child(const std::string& name, const std::function<Reply(int descriptor)>& work);

}  // namespace accel
