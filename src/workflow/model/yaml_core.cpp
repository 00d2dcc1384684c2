#include "workflow/model/yaml_core.h"

#include <cmath>
#include <limits>
#include <optional>

#include "support/base/text.h"

namespace heddle::workflow {
namespace {

using expr::Value;

std::optional<Value> core_number(std::string_view text) {
  if (text == ".nan" || text == ".NaN" || text == ".NAN")
    return std::numeric_limits<double>::quiet_NaN();
  const auto magnitude = text.substr(text.starts_with('+') || text.starts_with('-') ? 1 : 0);
  if (magnitude == ".inf" || magnitude == ".Inf" || magnitude == ".INF") {
    return std::numeric_limits<double>::infinity() * (text.starts_with('-') ? -1 : 1);
  }
  if (magnitude.empty() || (!is_digit(magnitude[0]) && magnitude[0] != '.')) return std::nullopt;
  const double number = expr::parse_number(text);
  return std::isnan(number) ? std::nullopt : std::optional<Value>(number);
}

}  // namespace

Value core_value(std::string_view text) {
  if (text.size() > 5 && is_letter(text[0])) return text;
  if (text.empty() || text == "~" || text == "null" || text == "Null" || text == "NULL") return {};
  if (text == "true" || text == "True" || text == "TRUE") return true;
  if (text == "false" || text == "False" || text == "FALSE") return false;
  auto number = core_number(text);
  return number ? std::move(*number) : text;
}

}  // namespace heddle::workflow
