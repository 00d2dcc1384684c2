#include <algorithm>

#include "workflow/expr/template.h"
#include "workflow/lint/passes.h"

namespace heddle::lint {
namespace {

using expr::Expression;
using Kind = Expression::Kind;

bool is_text(const Expression& node) {
  return node.kind == Kind::literal && !node.value.string().empty();
}

/// Whether `a` and `b` are like the two sides of `x != 'a' || x != 'b'`.
bool exclude_different_values(const Expression& a, const Expression& b) {
  return a.kind == Kind::not_equal && b.kind == Kind::not_equal &&
         a.operands[1].kind == Kind::literal && b.operands[1].kind == Kind::literal &&
         !loosely_equal(a.operands[1].value, b.operands[1].value) &&
         to_text(a.operands[0]) == to_text(b.operands[0]);
}

/// Returns why a clause of the condition is always true, and a hint. Both are empty if no clause
/// is.
std::pair<std::string, std::string> find_tautology(const Expression& node) {
  if (is_text(node)) {
    return {cat("the string ", to_text(node), " counts as true"),
            "compare it with something, or remove the quotes"};
  }
  if (node.kind != Kind::any_of && node.kind != Kind::all_of) return {};
  for (const auto& operand : node.operands) {
    const auto repeats = [&](const Expression& other) {
      return exclude_different_values(operand, other);
    };
    if (node.kind == Kind::any_of && std::ranges::any_of(node.operands, repeats)) {
      return {cat(to_text(operand.operands[0]), " always differs from one of two values"),
              "join the comparisons with &&"};
    }
    if (node.kind == Kind::any_of && operand.kind == Kind::call && operand.name == "always")
      return {"always() || settles it", "use &&, or remove the rest"};
    if (node.kind == Kind::all_of && is_text(operand)) continue;
    if (auto found = find_tautology(operand); !found.first.empty()) return found;
  }
  return {};
}

}  // namespace

void check_condition(const workflow::Node& condition, const workflow::Reporter& reporter) {
  const auto& text = condition.scalar.string();
  if (text.empty()) return;
  try {
    if (expr::has_expression(text) && !condition.as_template().is_single_expression()) {
      const bool only_space =
          trim(text).size() < text.size() && expr::Template(trim(text)).is_single_expression();
      reporter.warning(condition.position, "always-true",
                       cat("this condition is always true: ",
                           only_space ? "the line break or space" : "the text",
                           " outside ${{ }} makes it a string"),
                       only_space ? "remove ${{ }}, or write >- instead of > or |"
                                  : "put all of it inside one ${{ }}, or use none");
      return;
    }
    const auto& parsed = condition.as_condition();
    if (const auto [why, hint] = find_tautology(parsed.expression()); !why.empty()) {
      const auto* what = parsed.expression().kind == Kind::all_of ? "a clause of this condition"
                                                                  : "this condition";
      reporter.warning(condition.position, "always-true", cat(what, " is always true: ", why),
                       hint);
    }
  } catch (const expr::SyntaxError&) {
    return;  // the schema has reported it
  }
}

}  // namespace heddle::lint
