#pragma once

#include <string>
#include <string_view>

#include "support/os/environment.h"

// What is stored holds `${{ secrets.NAME }}` in the place of a secret. `secrets` is by name.
namespace heddle::protocol {

[[nodiscard]] std::string refer_to_secrets(std::string_view text, const StringMap& secrets);
/// Names are in any case. A reference to no secret stays.
[[nodiscard]] std::string resolve_secrets(std::string_view text, const StringMap& secrets);

}  // namespace heddle::protocol
