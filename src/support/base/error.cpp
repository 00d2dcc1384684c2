#include "support/base/error.h"

#include <cerrno>
#include <system_error>

#include "support/base/text.h"

namespace heddle {

void throw_errno(std::string_view what) {
  throw_errno(what, errno);
}

void throw_errno(std::string_view what, int code) {
  throw Error(cat(what, ": ", std::generic_category().message(code)));
}

void throw_errno(std::string_view what, std::string_view path) {
  const int code = errno;
  throw_errno(cat(what, ' ', path), code);
}

}  // namespace heddle
