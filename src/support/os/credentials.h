#pragma once

#include <string_view>

#include "support/base/text.h"
#include "support/os/environment.h"

namespace heddle {

/// Whether a variable seems to hold a password, token or key, going by its name (`GH_TOKEN`,
/// `PGPASSWORD`) or its value (a URL with a password, a private key, a well-known kind of token).
[[nodiscard]] bool looks_like_credential(std::string_view name, std::string_view value);

/// `https_proxy` and its like. Behind a proxy a job has no network without these.
[[nodiscard]] bool is_proxy_variable(std::string_view name);
/// The passwords in this process's proxy variables, for masking.
[[nodiscard]] Strings proxy_passwords();

/// What a job inherits: `inherited_environment` less whatever looks like a credential, except for
/// the proxies.
[[nodiscard]] StringMap environment_for_jobs();

}  // namespace heddle
