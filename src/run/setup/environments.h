#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "support/os/environment.h"
#include "workflow/plan/commands.h"

namespace heddle::run {

/// What the server says about the jobs of one `environment`, in one run.
struct Environment {
  enum class Access : std::uint8_t { needs_approval, open, refused };

  Access access = Access::needs_approval;
  /// Why it is refused. The job fails with this message.
  std::string refusal;
  /// Only the jobs of this environment get these, over the run's own.
  StringMap secrets;
};

/// By name, in lower case. An environment that is not listed needs approval.
using Environments = std::map<std::string, Environment>;

/// For a run that a person has started: why the job may not start, or nothing. `approved` has the
/// environments of `--approve`, which a job needs only if it would get a secret.
[[nodiscard]] std::string why_not_approved(const plan::AddJob& job, protocol::JobProgram program,
                                           const Strings& approved);

}  // namespace heddle::run
