#pragma once

#include "support/base/error.h"

// The failures that a caller of a `Store` can tell from the rest, also across a socket.
namespace heddle::storage {

/// There is no space, or no quota, left.
class DiskFull : public Error {
 public:
  using Error::Error;
};

/// The run has an artifact of that name.
class NameTaken : public Error {
 public:
  using Error::Error;
};

}  // namespace heddle::storage
