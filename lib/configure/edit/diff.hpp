#pragma once

#include <string>
#include <string_view>

// Engines' files hold registry passwords and proxy credentials, and our output ends up in logs.
namespace accel::configure {

// The body of a unified diff without context lines. Control characters are shown as text. `hides_secrets`
// masks comments and strings, except the values of a few keys such as "path".
std::string hunks(std::string_view before, std::string_view after, bool hides_secrets);

}  // namespace accel::configure
