// fmt's out-of-line parts, from its headers. Debian has no static build of it, and compiling them into every
// file, as FMT_HEADER_ONLY does, makes the build three times slower.
#include <fmt/format-inl.h>

template auto fmt::detail::thousands_sep_impl<char>(locale_ref) -> thousands_sep_result<char>;
template auto fmt::detail::decimal_point_impl<char>(locale_ref) -> char;
