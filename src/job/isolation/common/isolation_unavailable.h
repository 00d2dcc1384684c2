#pragma once

#include "support/base/error.h"

namespace heddle::isolation {

/// This machine lacks the sandbox or container engine that a job needs, so the job has no host.
class IsolationUnavailable : public Error {
 public:
  using Error::Error;
};

}  // namespace heddle::isolation
