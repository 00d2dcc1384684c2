#pragma once

#include <string_view>

#include "base/environment.h"

namespace heddle {

/// Whether a variable seems to hold a password, token or key, going by its name (`GH_TOKEN`,
/// `PGPASSWORD`) or its value (a URL with a password, a private key, a well-known kind of token).
[[nodiscard]] bool looks_like_credential(std::string_view name, std::string_view value);

/// What a job inherits: `inherited_environment` less whatever looks like a credential.
[[nodiscard]] StringMap environment_for_jobs();

}  // namespace heddle
