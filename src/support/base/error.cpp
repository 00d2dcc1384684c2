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

}  // namespace heddle
