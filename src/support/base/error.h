#pragma once

#include <stdexcept>
#include <string_view>

namespace heddle {

/// A failure whose message is fit to show to the user.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A workflow, payload, flag or setting that cannot be used. Nothing has run yet.
class InvalidInput : public Error {
 public:
  using Error::Error;
};

/// Throws "`what`: reason", with the reason taken from `errno`.
[[noreturn]] void throw_errno(std::string_view what);
[[noreturn]] void throw_errno(std::string_view what, int code);
/// Throws "`what` `path`: reason", as in "cannot open /etc/shadow: Permission denied".
[[noreturn]] void throw_errno(std::string_view what, std::string_view path);

}  // namespace heddle
