// The out-of-line parts of fmt and toml++, from their headers. Debian has no static build of either, and
// compiling them into every file that uses them makes the build several times slower.
#define TOML_IMPLEMENTATION
#include <fmt/format-inl.h>
#include <toml++/toml.h>

template auto fmt::detail::thousands_sep_impl<char>(locale_ref) -> thousands_sep_result<char>;
template auto fmt::detail::decimal_point_impl<char>(locale_ref) -> char;
