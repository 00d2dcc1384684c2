#include "workflow/expr/template.h"

#include "support/base/unicode.h"

namespace heddle::expr {
namespace {

Expression literal(Value value, std::size_t begin, std::size_t end) {
  return {.value = std::move(value), .begin = begin, .end = end};
}

/// Returns the offset of the `}}` that closes the expression opened at `open`.
std::size_t find_close(std::string_view text, std::size_t open) {
  bool in_string = false;
  for (auto at = open + 3; at + 1 < text.size(); ++at) {
    if (text[at] == '\'') in_string = !in_string;
    if (!in_string && text[at] == '}' && text[at + 1] == '}') return at;
  }
  throw SyntaxError("this ${{ has no closing }}", open,
                    in_string ? "a string inside it lacks its closing quote" : "");
}

/// Returns the call of `format` that GitHub makes of text with expressions in it.
Expression as_format_call(const std::vector<Expression>& parts, std::size_t length) {
  Expression call{.kind = Expression::Kind::call, .name = "format", .end = length};
  std::string pattern;
  for (std::size_t at = 0; at < parts.size(); ++at) pattern += cat('{', at, '}');
  call.operands.push_back(literal(pattern, 0, 0));
  call.operands.insert(call.operands.end(), parts.begin(), parts.end());
  return call;
}

}  // namespace

Template::Template(std::string_view text) {
  std::size_t at = 0;
  for (auto open = text.find("${{"); open != std::string_view::npos; open = text.find("${{", at)) {
    if (open > at) parts_.push_back(literal(text.substr(at, open - at), at, open));
    const auto close = find_close(text, open);
    const auto source = text.substr(open + 3, close - open - 3);
    if (trim(source).empty()) throw SyntaxError("expected an expression between ${{ and }}", open);
    parts_.push_back(parse_expression(source, open + 3));
    at = close + 2;
  }
  if (at > 0 && text.size() > kMaxExpressionLength &&
      character_count(text) > kMaxExpressionLength) {
    throw SyntaxError(
        cat("text with an expression in it may have at most ", kMaxExpressionLength, " characters"),
        text.size(), "move the expressions to \"env\", or the script to a file");
  }
  if (at < text.size() || at == 0) parts_.push_back(literal(text.substr(at), at, text.size()));
}

Value Template::evaluate(const Bindings& bindings) const {
  if (is_single_expression()) return expr::evaluate(parts_[0], bindings);
  std::string out;
  for (const auto& part : parts_) {
    out += expr::evaluate(part, bindings).to_string();
    if (out.size() > bindings.max_text) {
      throw EvaluationError(cat("the text grows to more than ", bindings.max_text, " characters"));
    }
  }
  return out;
}

Condition::Condition(std::string_view text) {
  if (trim(text).empty()) {
    expression_ = literal(true, 0, 0);
  } else if (!has_expression(text)) {
    expression_ = parse_expression(text);
  } else {
    const Template parsed(text);
    expression_ = parsed.is_single_expression() ? parsed.parts()[0]
                                                : as_format_call(parsed.parts(), text.size());
  }
  walk(expression_, [&](const Expression& node) {
    if (node.kind == Expression::Kind::call && is_status_function(node.name))
      implies_success_ = false;
  });
}

bool Condition::holds(const Bindings& bindings) const {
  if (implies_success_ && !bindings.call("success", {}).truthy()) return false;
  return evaluate(expression_, bindings).truthy();
}

}  // namespace heddle::expr
