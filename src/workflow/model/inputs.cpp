#include "workflow/model/inputs.h"

#include <cmath>

#include "workflow/model/expand.h"

namespace heddle::workflow {

using expr::Value;

std::string input_type(const Node& declaration) {
  return declaration["type"] ? declaration["type"].text() : "string";
}

std::string describe_input(const Node& declaration) {
  const auto type = input_type(declaration);
  if (type == "boolean") return "true or false";
  if (type == "choice") return cat("one of ", printable(join(declaration["options"].texts())));
  return type == "number" ? "a number" : "a string";
}

std::optional<Value> convert_input(const Node& declaration, const Value& value) {
  if (!value.is_primitive()) return std::nullopt;
  const auto type = input_type(declaration);
  auto text = value.to_string();
  if (type == "boolean") {
    const auto word = ascii_lower(text);
    return word == "true" || word == "false" ? std::optional<Value>(word == "true") : std::nullopt;
  }
  if (type == "number") {
    const double number = value.is_number() ? value.to_number() : expr::parse_number(text);
    return std::isnan(number) || trim(text).empty() ? std::nullopt : std::optional<Value>(number);
  }
  if (type == "choice" && !has(declaration["options"].texts(), text)) return std::nullopt;
  return text;
}

bool fits_call_input(const Node& declaration, const Value& value) {
  const auto type = input_type(declaration);
  if (type == "boolean") return value.is_boolean();
  return type == "number" ? value.is_number() : value.is_primitive();
}

Value default_input(const Node& declaration, const expr::Bindings& bindings) {
  const Value given = expand(declaration["default"], bindings);
  if (given.to_string().empty()) {
    const auto type = input_type(declaration);
    if (type == "boolean") return false;
    return type == "number" ? Value(0) : Value("");
  }
  if (auto converted = convert_input(declaration, given)) return *converted;
  throw ExpansionError(declaration["default"].position,
                       cat("the default must be ", describe_input(declaration)));
}

}  // namespace heddle::workflow
