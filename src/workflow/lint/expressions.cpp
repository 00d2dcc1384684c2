#include "workflow/lint/expressions.h"

#include "workflow/expr/template.h"

namespace heddle::lint {

using expr::Expression;
using Kind = Expression::Kind;

void for_each_expression(
    const workflow::Node& node, std::string_view key,
    const std::function<void(const workflow::Node&, const Expression&)>& visit) {
  for (const auto& item : node.items) for_each_expression(item, "", visit);
  for (const auto& entry : node.entries)
    for_each_expression(entry.value, key == "with" || key == "env" ? "" : entry.key, visit);
  if (!node.scalar.is_string()) return;
  const auto& text = node.scalar.string();
  try {
    if (key == "if" && !text.empty()) {
      visit(node, node.as_condition().expression());
    } else if (expr::has_expression(text)) {
      for (const auto& part : node.as_template().parts()) visit(node, part);
    }
  } catch (const expr::SyntaxError&) {
    return;
  }
}

Strings access_path(const Expression& expression) {
  if (expression.kind == Kind::context) {
    Strings path;
    path.reserve(4);
    path.push_back(expression.name);
    return path;
  }
  if (expression.kind != Kind::index && expression.kind != Kind::wildcard) return {};
  auto path = access_path(expression.operands[0]);
  const bool named = expression.kind == Kind::index && expression.operands[1].value.is_string();
  if (!path.empty()) path.push_back(named ? expression.operands[1].value.string() : "*");
  return path;
}

void for_each_access(const Expression& expression,
                     const std::function<void(const Strings&, const Expression&)>& visit) {
  const auto path = access_path(expression);
  if (path.empty()) {
    for (const auto& operand : expression.operands) for_each_access(operand, visit);
    return;
  }
  visit(path, expression);
  for (const auto* link = &expression; !link->operands.empty(); link = link->operands.data()) {
    if (link->kind == Kind::index) for_each_access(link->operands[1], visit);
  }
}

}  // namespace heddle::lint
