#pragma once

#include <functional>
#include <stdexcept>

#include "support/base/error.h"

namespace heddle::fuzz {

/// Bad input is meant to end in an `Error`. Returns whether `read` threw none.
inline bool accepts(const std::function<void()>& read) {
  try {
    read();
    return true;
  } catch (const Error&) {
    return false;
  }
}

inline void require(bool holds, const char* what) {
  if (!holds) throw std::logic_error(what);
}

}  // namespace heddle::fuzz
