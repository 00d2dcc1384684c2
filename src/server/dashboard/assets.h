#pragma once

#include <string_view>

// The contents of dashboard.css and dashboard.js, which the build embeds.
namespace heddle::dashboard {

/// This style sheet goes after the report's style sheet.
[[nodiscard]] std::string_view own_style_sheet();
[[nodiscard]] std::string_view own_script();

}  // namespace heddle::dashboard
