#pragma once

#include <string>
#include <string_view>

#include "support/os/environment.h"

// The named values of a message: its headers, and its query or form.
namespace heddle::http {

/// Adds a header under its name in lower case. The values of a repeated header are joined.
void add_header(StringMap& headers, std::string_view name, std::string_view value);
/// Returns "NAME: VALUE". Throws `Error` if that would be more than one header.
[[nodiscard]] std::string header_line(std::string_view name, std::string_view value);

/// Decodes `%XX`. A `%` without two digits stays as it is.
[[nodiscard]] std::string percent_decoded(std::string_view text);
/// Returns the fields of a query or a form. Of a repeated name, the last value counts.
[[nodiscard]] StringMap parse_form(std::string_view text);

}  // namespace heddle::http
