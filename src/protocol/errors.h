#pragma once

#include "support/base/error.h"

// The failures that a `Reply` keeps apart from the rest, so that the asking side can catch them.
namespace heddle::protocol {

/// There is no space, or no quota, left.
class DiskFull : public Error {
 public:
  using Error::Error;
};

/// The run already has an artifact of that name.
class NameTaken : public Error {
 public:
  using Error::Error;
};

}  // namespace heddle::protocol
