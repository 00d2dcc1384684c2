#pragma once

#include <string_view>

#include "support/base/text.h"
#include "support/os/environment.h"

namespace heddle {

/// Returns whether a variable seems to hold a password, token or key, going by its name
/// (`GH_TOKEN`, `PGPASSWORD`) or its value (a URL with a password, a private key, a well-known kind
/// of token).
[[nodiscard]] bool looks_like_credential(std::string_view name, std::string_view value);

/// Returns whether `name` is a variable like `https_proxy`, which a job behind a proxy needs.
[[nodiscard]] bool is_proxy_variable(std::string_view name);
/// Returns the passwords in this process's proxy variables, for masking.
[[nodiscard]] Strings proxy_passwords();

/// Returns `inherited_environment` without what looks like a credential. Proxy variables stay.
[[nodiscard]] StringMap environment_for_jobs();

}  // namespace heddle
