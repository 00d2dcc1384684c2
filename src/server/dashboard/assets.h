#pragma once

#include <string_view>

// dashboard.css and dashboard.js, as they were when this was built.
namespace heddle::dashboard {

/// It goes after the report's.
[[nodiscard]] std::string_view own_style_sheet();
[[nodiscard]] std::string_view own_script();

}  // namespace heddle::dashboard
