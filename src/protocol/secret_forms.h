#pragma once

#include <string_view>

#include "support/base/text.h"

namespace heddle::protocol {

/// Returns the texts by which a secret can show: each of its lines, and its base64, base32, hex,
/// JSON, URL, XML and quoted forms. None is blank or holds a line break.
[[nodiscard]] Strings secret_forms(std::string_view secret);

}  // namespace heddle::protocol
