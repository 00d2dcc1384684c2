#pragma once

#include "job/actions/common/builtin.h"

namespace heddle::actions {

/// `machulav/ec2-github-runner`.
[[nodiscard]] const Builtin& ec2_runner_action();
/// `zama-ai/slab-github-runner`.
[[nodiscard]] const Builtin& slab_runner_action();

}  // namespace heddle::actions
