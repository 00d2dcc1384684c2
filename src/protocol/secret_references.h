#pragma once

#include <string>
#include <string_view>

#include "support/os/environment.h"

// Stored text holds `${{ secrets.NAME }}` instead of a secret. `secrets` maps names to values.
namespace heddle::protocol {

[[nodiscard]] std::string refer_to_secrets(std::string_view text, const StringMap& secrets);
/// Puts the values back. A name's case does not matter, and a reference to no secret stays.
[[nodiscard]] std::string resolve_secrets(std::string_view text, const StringMap& secrets);

}  // namespace heddle::protocol
