#include "workflow/model/expand.h"

#include "workflow/expr/template.h"

namespace heddle::workflow {
namespace {

using expr::Bindings;
using expr::Value;

[[noreturn]] void wrong_kind(Position position, std::string_view wanted, const Value& found) {
  throw ExpansionError(position, cat("expected ", wanted, ", but the value is ",
                                     found.is_null() ? "null" : found.describe_kind()));
}

auto at_position(Position position, const auto& evaluate) {
  try {
    return evaluate();
  } catch (const Error& error) {
    throw ExpansionError(position, error.what());
  }
}

Value expand_key(const std::string& text, Position position, const Bindings& bindings) {
  if (!expr::has_expression(text)) return text;
  return at_position(position, [&] { return expr::Template(text).evaluate(bindings); });
}

Value expand_sequence(const Node& node, const Bindings& bindings) {
  expr::Array array;
  for (const auto& item : node.items) {
    Value value = expand(item, bindings);
    // GitHub splices in a list that an expression gives.
    if (item.is_scalar() && value.is_array()) {
      array.insert(array.end(), value.array().begin(), value.array().end());
    } else {
      array.push_back(std::move(value));
    }
  }
  return array;
}

Value expand_mapping(const Node& node, const Bindings& bindings) {
  expr::Object object;
  for (const auto& entry : node.entries) {
    Value value = expand(entry.value, bindings);
    if (!is_insert_directive(entry.key)) {
      object.set(expand_key(entry.key, entry.position, bindings).to_string(), std::move(value));
    } else if (value.is_object()) {
      object.set_all(value.object());
    } else {
      wrong_kind(entry.value.position, "a mapping", value);
    }
  }
  return object;
}

}  // namespace

std::string ExpansionError::in(std::string_view file) const {
  return cat(locate(file, position), ": ", what());
}

Value expand(const Node& node, const Bindings& bindings) {
  if (node.is_sequence()) return expand_sequence(node, bindings);
  if (node.is_mapping()) return expand_mapping(node, bindings);
  if (!expr::has_expression(node.scalar.string())) return node.scalar;
  return at_position(node.position, [&] { return node.as_template().evaluate(bindings); });
}

std::string expand_string(const Node& node, const Bindings& bindings) {
  const Value value = expand(node, bindings);
  if (!value.is_primitive()) wrong_kind(node.position, "a string (toJSON makes one)", value);
  return value.to_string();
}

bool expand_boolean(const Node& node, const Bindings& bindings) {
  const Value value = expand(node, bindings);
  if (!value.is_boolean() && !value.is_null())
    wrong_kind(node.position, "true or false (fromJSON converts a string)", value);
  return value.truthy();
}

std::optional<double> expand_minutes(const Node& node, const Bindings& bindings) {
  const Value value = expand(node, bindings);
  if (!value.is_number() && !value.is_null())
    wrong_kind(node.position, "a number (fromJSON converts a string)", value);
  return value.to_number() > 0 ? std::optional(value.to_number() * 60) : std::nullopt;
}

StringMap expand_string_map(const Node& node, const Bindings& bindings) {
  if (!node) return {};
  const Value value = expand(node, bindings);
  if (!value.is_object() && !value.is_null()) wrong_kind(node.position, "a mapping", value);
  StringMap map;
  for (const auto& [key, item] : value.object()) {
    if (!item.is_primitive()) {
      wrong_kind((node[key] ? node[key] : node).position, "a string (toJSON makes one)", item);
    }
    map[key] = item.to_string();
  }
  return map;
}

bool condition_holds(const Node& node, const Bindings& bindings) {
  return at_position(node.position, [&] { return node.as_condition().holds(bindings); });
}

}  // namespace heddle::workflow
