#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "support/os/environment.h"

namespace heddle::run {

/// What the server says about the jobs of one `environment`, in one run.
struct Environment {
  enum class Access : std::uint8_t { needs_approval, open, refused };

  Access access = Access::needs_approval;
  /// Why access is refused. The job fails with this message.
  std::string refusal;
  /// Only the jobs of this environment get these secrets, which override the run's own.
  StringMap secrets;
};

/// The environments by name, in lower case. An environment that is not listed needs approval.
using Environments = std::map<std::string, Environment>;

}  // namespace heddle::run
