#include <algorithm>

#include "workflow/expr/operators.h"

namespace heddle::expr {
namespace {

using Kind = Expression::Kind;

const Operator* operator_of(const Expression& node) {
  return std::ranges::find(kOperators, node.kind, &Operator::kind);
}

/// In brackets, unless it binds more tightly than `level`.
std::string operand_text(const Expression& node, int level = kOperators.back().level) {
  const auto* its = operator_of(node);
  return its != kOperators.end() && its->level <= level ? cat('(', to_text(node), ')')
                                                        : to_text(node);
}

std::string literal_text(const Value& value) {
  if (value.is_string()) return cat('\'', printable(replace_all(value.string(), "'", "''")), '\'');
  return value.is_null() ? "null" : value.to_string();
}

}  // namespace

std::string to_text(const Expression& expression) {
  const auto& operands = expression.operands;
  Strings parts;
  switch (expression.kind) {
    case Kind::literal:
      return literal_text(expression.value);
    case Kind::context:
      return expression.name;
    case Kind::wildcard:
      return operand_text(operands[0]) + ".*";
    case Kind::negation:
      return '!' + operand_text(operands[0]);
    case Kind::index:
      if (is_identifier(operands[1].value.string()))
        return cat(operand_text(operands[0]), '.', operands[1].value.string());
      return cat(operand_text(operands[0]), '[', to_text(operands[1]), ']');
    case Kind::call:
      for (const auto& operand : operands) parts.push_back(to_text(operand));
      return cat(spell_function(expression.name), '(', join(parts), ')');
    default:
      for (const auto& operand : operands)
        parts.push_back(operand_text(operand, operator_of(expression)->level));
      return join(parts, cat(' ', operator_of(expression)->symbol, ' '));
  }
}

}  // namespace heddle::expr
