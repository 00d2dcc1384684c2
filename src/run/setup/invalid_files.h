#pragma once

#include "support/base/error.h"

namespace heddle::run {

/// Invalid files. The message is their diagnostics, ready to print.
class InvalidFiles : public InvalidInput {
 public:
  using InvalidInput::InvalidInput;
};

}  // namespace heddle::run
