#include "workflow/expr/syntax.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "support/base/unicode.h"

namespace heddle::expr {
namespace {

using Kind = Expression::Kind;

struct Operator {
  std::string_view symbol;
  Kind kind;
  int level;
};

/// The binary operators, from the loosest level to the tightest.
constexpr std::array<Operator, 8> kOperators = {{{"||", Kind::any_of, 0},
                                                 {"&&", Kind::all_of, 1},
                                                 {"==", Kind::equal, 2},
                                                 {"!=", Kind::not_equal, 2},
                                                 {"<=", Kind::less_or_equal, 3},
                                                 {">=", Kind::greater_or_equal, 3},
                                                 {"<", Kind::less, 3},
                                                 {">", Kind::greater, 3}}};

/// Brackets add no depth to the tree, so the recursion needs a bound of its own.
constexpr int kMaxNesting = 200;

bool ends_word(std::string_view rest) {
  if (is_alphanumeric(rest[0])) return false;
  return leading_space_length(rest) > 0 || contains("()[],.!<>=&|", rest.substr(0, 1));
}

std::string hint_for(std::string_view word) {
  if (word.starts_with('"')) return "strings in expressions take single quotes";
  if (word == "=") return "compare with ==";
  if (word.starts_with("${{")) return "${{ }} cannot stand inside an expression";
  if (word.size() == 1 && contains("+-*/%", word)) return "expressions have no arithmetic";
  return {};
}

class Parser {
 public:
  Parser(std::string_view text, std::size_t origin) : text_(text), origin_(origin) {}

  Expression parse() {
    if (at_end()) return {};
    Expression expression = binary(0);
    if (!at_end()) fail_expecting("an operator");
    return expression;
  }

 private:
  bool at_end() {
    if (at_ < text_.size() && text_[at_] > ' ' && text_[at_] <= '~') return false;
    while (const auto length = leading_space_length(text_.substr(at_))) at_ += length;
    return at_ == text_.size();
  }

  bool looking_at(std::string_view symbol) {
    return !at_end() && text_[at_] == symbol[0] && text_.substr(at_).starts_with(symbol);
  }

  bool take(std::string_view symbol) {
    if (!looking_at(symbol)) return false;
    advance(symbol.size());
    return true;
  }

  void advance(std::size_t count) {
    at_ += count;
    consumed_ = at_;
  }

  /// Returns the name or number that starts here; a number may hold dots.
  std::string_view next_word(bool with_dots) {
    at_end();
    auto end = at_;
    while (end < text_.size() &&
           (!ends_word(text_.substr(end)) || (with_dots && text_[end] == '.')))
      ++end;
    return text_.substr(at_, end - at_);
  }

  [[noreturn]] void fail_expecting(std::string_view expected) {
    if (at_end()) {
      throw SyntaxError(cat("the expression ends where ", expected, " should follow"),
                        origin_ + consumed_);
    }
    auto word = next_word(true);
    if (word.empty()) word = text_.substr(at_, 1);
    throw SyntaxError(cat("expected ", expected, " in the expression, found ", quote(word)),
                      origin_ + at_, hint_for(word));
  }

  void expect(std::string_view symbol) {
    if (!take(symbol)) fail_expecting(quote(symbol));
  }

  [[noreturn]] void fail_too_deep() const {
    throw SyntaxError(cat("the expression is nested more than ", kMaxExpressionDepth, " deep"),
                      origin_);
  }

  [[nodiscard]] Expression node(Kind kind, std::size_t begin) const {
    return {.kind = kind, .begin = begin, .end = origin_ + consumed_};
  }

  [[nodiscard]] Expression literal(Value value, std::size_t begin) const {
    return {.value = std::move(value), .begin = begin, .end = origin_ + consumed_};
  }

  void adopt(Expression& parent, Expression&& child) const {
    parent.depth = std::max(parent.depth, child.depth + 1);
    if (parent.depth > kMaxExpressionDepth) fail_too_deep();
    parent.end = origin_ + consumed_;
    parent.operands.push_back(std::move(child));
  }

  /// Puts a node of `kind` above `operand`.
  void wrap(Expression& operand, Kind kind) const {
    auto parent = node(kind, operand.begin);
    parent.operands.reserve(2);
    adopt(parent, std::move(operand));
    operand = std::move(parent);
  }

  Expression binary(int loosest) {
    Expression left = unary();
    while (true) {
      const auto* found = std::ranges::find_if(
          kOperators, [&](const Operator& each) { return looking_at(each.symbol); });
      if (found == kOperators.end() || found->level < loosest) return left;
      take(found->symbol);
      const bool chains = found->kind == Kind::all_of || found->kind == Kind::any_of;
      if (!chains || left.kind != found->kind) wrap(left, found->kind);
      Expression right = binary(found->level + 1);
      if (chains && right.kind == found->kind) {
        for (auto& operand : right.operands) adopt(left, std::move(operand));
      } else {
        adopt(left, std::move(right));
      }
    }
  }

  Expression unary() {
    if (++nesting_ > kMaxNesting) fail_too_deep();
    at_end();
    const auto begin = origin_ + at_;
    Expression result;
    if (take("!")) {
      result = node(Kind::negation, begin);
      adopt(result, unary());
    } else {
      const bool grouped = looking_at("(");
      result = primary(begin);
      if (grouped || result.kind != Kind::literal) accessors(result);
    }
    --nesting_;
    return result;
  }

  void accessors(Expression& subject) {
    while (true) {
      if (take(".")) {
        if (take("*")) {
          wrap(subject, Kind::wildcard);
          continue;
        }
        const auto name = next_word(false);
        if (!is_identifier(name)) fail_expecting("a property's name");
        const auto begin = origin_ + at_;
        advance(name.size());
        wrap(subject, Kind::index);
        adopt(subject, literal(name, begin));
      } else if (take("[")) {
        const bool all = take("*");
        Expression key = all ? Expression() : binary(0);
        expect("]");
        wrap(subject, all ? Kind::wildcard : Kind::index);
        if (!all) adopt(subject, std::move(key));
      } else {
        return;
      }
    }
  }

  Expression primary(std::size_t begin) {
    if (take("(")) {
      Expression inner = binary(0);
      expect(")");
      inner.begin = begin;
      inner.end = origin_ + consumed_;
      return inner;
    }
    if (take("'")) return string(begin);
    if (!at_end() && !is_letter(text_[at_]) && text_[at_] != '_') {
      const auto word = next_word(true);
      const double number = parse_number(word);
      if (word.empty() || std::isnan(number)) fail_expecting("a value");
      advance(word.size());
      return literal(number, begin);
    }
    const auto word = next_word(false);
    if (!is_identifier(word)) fail_expecting("a value");
    advance(word.size());
    if (word == "null") return literal({}, begin);
    if (word == "true" || word == "false") return literal(word == "true", begin);
    if (word == "NaN" || word == "Infinity") return literal(parse_number(word), begin);
    return named(word, begin);
  }

  Expression named(std::string_view name, std::size_t begin) {
    auto result = node(Kind::context, begin);
    result.name = ascii_lower(name);
    if (!take("(")) return result;
    result.kind = Kind::call;
    while (!take(")")) {
      if (!result.operands.empty() && !take(",")) fail_expecting("\",\" or \")\"");
      adopt(result, binary(0));
    }
    result.end = origin_ + consumed_;
    return result;
  }

  Expression string(std::size_t begin) {
    std::string content;
    while (true) {
      const auto end = text_.find('\'', at_);
      if (end == std::string_view::npos) {
        throw SyntaxError("this string has no closing quote", begin,
                          "write a quote inside a string as ''");
      }
      content += text_.substr(at_, end - at_);
      advance(end + 1 - at_);
      if (!text_.substr(at_).starts_with('\'')) return literal(std::move(content), begin);
      content += '\'';
      advance(1);
    }
  }

  std::string_view text_;
  std::size_t origin_;
  std::size_t at_ = 0;
  /// The end of the last token taken.
  std::size_t consumed_ = 0;
  int nesting_ = 0;
};

const Operator* operator_of(const Expression& node) {
  return std::ranges::find(kOperators, node.kind, &Operator::kind);
}

/// Returns an operand's text, in brackets unless it binds more tightly than `level`.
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

Expression parse_expression(std::string_view text, std::size_t origin) {
  if (text.size() > kMaxExpressionLength && character_count(text) > kMaxExpressionLength) {
    throw SyntaxError(cat("the expression is longer than ", kMaxExpressionLength, " characters"),
                      origin);
  }
  return Parser(text, origin).parse();
}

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

void walk(const Expression& expression, const std::function<void(const Expression&)>& visitor) {
  visitor(expression);
  for (const auto& operand : expression.operands) walk(operand, visitor);
}

}  // namespace heddle::expr
