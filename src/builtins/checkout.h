#pragma once

#include "builtins/builtin.h"

namespace heddle::builtins {

/// `actions/checkout` for the repository under test. It fetches from this machine, so it needs no
/// network, and leaves an ordinary repository that depends on nothing outside the workspace.
[[nodiscard]] const Builtin& checkout_action();

}  // namespace heddle::builtins
