// The compiled part of fmt, of which conda has no archive.

#include <fmt/format-inl.h>

// Its header leaves these two to the library.
template char fmt::detail::decimal_point_impl<char>(fmt::locale_ref);
template auto fmt::detail::thousands_sep_impl<char>(fmt::locale_ref)
    -> fmt::detail::thousands_sep_result<char>;
