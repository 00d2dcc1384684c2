#include "workflow/model/json_schema.h"

namespace heddle::workflow {
namespace {

expr::Object json_shape(const Shape& shape);

expr::Object json_mapping(const Properties& form, const Schema& other_values) {
  expr::Object properties;
  expr::Array required;
  for (const auto& [name, schema, presence] : form) {
    properties.set(name, json_shape(*schema));
    if (presence == Presence::required) required.emplace_back(name);
  }
  expr::Object mapping{{"type", "object"}};
  if (!form.empty()) mapping.set("properties", std::move(properties));
  if (!required.empty()) mapping.set("required", std::move(required));
  mapping.set("additionalProperties",
              other_values ? expr::Value(json_shape(*other_values)) : expr::Value(false));
  return mapping;
}

expr::Object json_shape(const Shape& shape) {
  using expr::Object;
  if (shape.anything) return {};
  expr::Array types;
  const bool any_scalar = shape.string && shape.choices.empty();
  if (any_scalar) types.emplace_back("string");
  if (any_scalar || shape.number) types.emplace_back("number");
  if (any_scalar || shape.boolean) types.emplace_back("boolean");
  if (shape.null || (any_scalar && shape.may_be_empty)) types.emplace_back("null");

  expr::Array ways;
  if (!types.empty()) {
    Object scalar{{"type", std::move(types)}};
    if (any_scalar && !shape.may_be_empty) scalar.set("minLength", 1);
    ways.emplace_back(std::move(scalar));
  }
  if (!shape.choices.empty())
    ways.emplace_back(Object{{"enum", expr::Array(shape.choices.begin(), shape.choices.end())}});
  if (shape.items)
    ways.emplace_back(Object{{"type", "array"}, {"items", json_shape(*shape.items)}});
  for (const auto& form : shape.forms) ways.emplace_back(json_mapping(form, shape.other_values));
  return ways.size() == 1 ? ways[0].object() : Object{{"anyOf", std::move(ways)}};
}

}  // namespace

expr::Value to_json_schema(const Schema& schema, const std::string& title) {
  expr::Object document{{"$schema", "http://json-schema.org/draft-07/schema#"}, {"title", title}};
  document.set_all(json_shape(*schema));
  return document;
}

}  // namespace heddle::workflow
