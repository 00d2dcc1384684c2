#include "workflow/expr/evaluate.h"

#include <algorithm>
#include <map>

#include "support/base/unicode.h"
#include "workflow/expr/json.h"

namespace heddle::expr {
namespace {

using Kind = Expression::Kind;

const Value* element(const Value& container, const Value& key) {
  if (container.is_unknown()) return &container;
  if (container.is_object()) {
    return key.is_primitive() ? container.object().find(key.to_string()) : nullptr;
  }
  const auto& array = container.array();
  const double position = key.to_number();
  const bool inside = position >= 0 && position < static_cast<double>(array.size());
  return inside ? &array[static_cast<std::size_t>(position)] : nullptr;
}

void append_children(const Value& container, Array& out) {
  if (container.is_unknown()) out.push_back(container);
  out.insert(out.end(), container.array().begin(), container.array().end());
  for (const auto& entry : container.object()) out.push_back(entry.second);
}

bool compare(Kind kind, const Value& left, const Value& right) {
  switch (kind) {
    case Kind::equal:
      return loosely_equal(left, right);
    case Kind::not_equal:
      return !loosely_equal(left, right);
    case Kind::less:
      return loosely_less(left, right);
    case Kind::less_or_equal:
      return loosely_less(left, right) || loosely_equal(left, right);
    case Kind::greater:
      return loosely_less(right, left);
    default:
      return loosely_less(right, left) || loosely_equal(left, right);
  }
}

/// A function's arguments. As on GitHub, an argument that is not used is not evaluated.
struct Arguments {
  std::size_t count;
  std::function<Value(std::size_t)> get;
};

void check_length(std::size_t length, std::size_t max_text) {
  if (length > max_text)
    throw EvaluationError(cat("the expression builds more than ", max_text, " characters of text"));
}

bool match_text(std::string_view name, const Arguments& arguments) {
  const Value subject = arguments.get(0);
  if (name == "contains" && !subject.array().empty()) {
    const Value wanted = arguments.get(1);
    return std::ranges::any_of(subject.array(),
                               [&](const Value& item) { return loosely_equal(item, wanted); });
  }
  if (!subject.is_primitive()) return false;
  const Value wanted = arguments.get(1);
  if (!wanted.is_primitive()) return false;
  const auto text = fold_case(subject.to_string());
  const auto part = fold_case(wanted.to_string());
  if (name == "contains") return contains(text, part);
  return name == "startswith" ? text.starts_with(part) : text.ends_with(part);
}

std::string format(const Arguments& arguments, std::size_t max_text) {
  const std::string pattern = arguments.get(0).to_string();
  std::map<std::size_t, std::string> evaluated;
  std::string out;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    const char c = pattern[at];
    if (c != '{' && c != '}') {
      out += c;
    } else if (pattern[at + 1] == c) {
      out += pattern[at++];
    } else {
      const auto close = pattern.find('}', at);
      const auto digits =
          c == '{' && close != std::string::npos ? pattern.substr(at + 1, close - at - 1) : "";
      if (!all_digits(digits) || digits.size() > 3) {
        throw EvaluationError(cat("format(): the brace at character ", at + 1,
                                  " of the pattern is not part of {N}; "
                                  "write a plain brace as {{ or }}"));
      }
      const std::size_t position = std::stoul(digits) + 1;
      if (position >= arguments.count) {
        throw EvaluationError(cat("format(): the pattern uses {", digits, "} but is given ",
                                  count_of(arguments.count - 1, "value")));
      }
      if (!evaluated.contains(position)) evaluated[position] = arguments.get(position).to_string();
      out += evaluated[position];
      check_length(out.size(), max_text);
      at = close;
    }
  }
  return out;
}

std::string join_items(const Arguments& arguments, std::size_t max_text) {
  const Value items = arguments.get(0);
  if (items.is_primitive()) return items.to_string();
  std::string separator = ",";
  if (arguments.count > 1 && items.array().size() > 1) {
    if (const Value given = arguments.get(1); given.is_primitive()) separator = given.to_string();
  }
  std::string out;
  for (const auto& item : items.array()) {
    if (&item != items.array().data()) out += separator;
    out += item.to_string();
    check_length(out.size(), max_text);
  }
  return out;
}

Value from_json(const Value& text) {
  try {
    return parse_json(text.to_string(), JsonDialect::github);
  } catch (const JsonError& error) {
    if (trim(text.to_string()).empty())
      throw EvaluationError("fromJSON() was given an empty string");
    throw EvaluationError(cat("fromJSON(): ", error.what(), " (line ", error.line, ", column ",
                              error.column, " of its argument)"));
  }
}

/// Calls a function whose value depends on its arguments alone. `name` is in lower case.
Value call_pure_function(std::string_view name, const Arguments& arguments, std::size_t max_text) {
  if (name == "contains" || name == "startswith" || name == "endswith")
    return match_text(name, arguments);
  if (name == "format") return format(arguments, max_text);
  if (name == "join") return join_items(arguments, max_text);
  if (name == "fromjson") return from_json(arguments.get(0));
  if (name != "tojson") throw EvaluationError(cat("unknown function ", quote(name)));
  return to_pretty_json(arguments.get(0));
}

struct Result {
  Value value;
  /// Whether the value comes from a `*`, so that further accessors apply to each of its items.
  bool filtered = false;
};

class Evaluator {
 public:
  explicit Evaluator(const Bindings& bindings) : bindings_(bindings) {}

  /// Returns a value that is wholly known or wholly unknown. `run` allows unknown items in it.
  [[nodiscard]] Value value(const Expression& node) const {
    Value whole = run(node).value;
    return bindings_.partial && whole.has_unknown() ? unknown_at(node) : whole;
  }

  /// Returns the part of the expression that first made a value unknown.
  [[nodiscard]] const Expression* first_unknown() const { return first_unknown_; }

 private:
  [[nodiscard]] Value unknown_at(const Expression& node) const {
    if (first_unknown_ == nullptr) first_unknown_ = &node;
    return Value::unknown();
  }

  [[nodiscard]] Result run(const Expression& node) const {
    switch (node.kind) {
      case Kind::literal:
        return {node.value};
      case Kind::context:
        return {bindings_.context(node.name)};
      case Kind::call:
        return node.name == "case" ? choose(node) : Result{call(node)};
      case Kind::index:
        return index(node);
      case Kind::wildcard:
        return wildcard(node);
      case Kind::all_of:
      case Kind::any_of:
        return logical(node);
      default:
        return {operate(node)};
    }
  }

  [[nodiscard]] Value operate(const Expression& node) const {
    Value left = value(node.operands[0]);
    if (left.is_unknown()) return left;
    if (node.kind == Kind::negation) return !left.truthy();
    Value right = value(node.operands[1]);
    if (right.is_unknown()) return right;
    return compare(node.kind, left, right);
  }

  [[nodiscard]] Result logical(const Expression& node) const {
    Result last;
    for (const auto& operand : node.operands) {
      last = run(operand);
      if (last.value.is_unknown()) return {unknown_at(operand)};
      if (last.value.truthy() == (node.kind == Kind::any_of)) break;
    }
    return last;
  }

  [[nodiscard]] Result index(const Expression& node) const {
    Result subject = run(node.operands[0]);
    if (subject.value.is_unknown()) return subject;
    if (subject.value.is_primitive()) return {};
    const Value key = value(node.operands[1]);
    if (key.is_unknown()) return {key};
    if (!subject.filtered) {
      const auto* found = element(subject.value, key);
      return {found == nullptr ? Value() : *found};
    }
    Array picked;
    for (const auto& item : subject.value.array()) {
      if (const auto* found = element(item, key)) picked.push_back(*found);
    }
    return {std::move(picked), true};
  }

  [[nodiscard]] Result wildcard(const Expression& node) const {
    Result subject = run(node.operands[0]);
    if (subject.value.is_unknown()) return subject;
    Array children;
    if (subject.filtered) {
      for (const auto& item : subject.value.array()) append_children(item, children);
    } else {
      append_children(subject.value, children);
    }
    return {std::move(children), true};
  }

  [[nodiscard]] Result choose(const Expression& node) const {
    for (std::size_t at = 0; at + 1 < node.operands.size(); at += 2) {
      const Value condition = value(node.operands[at]);
      if (condition.is_unknown()) return {condition};
      if (!condition.is_boolean()) {
        throw EvaluationError(
            cat("a condition of case() must be true or false, not ", condition.describe_kind()));
      }
      if (condition.truthy()) return run(node.operands[at + 1]);
    }
    return run(argument(node, node.operands.size() - 1));
  }

  /// The parser leaves the count of a call's arguments to the check of its names.
  [[nodiscard]] static const Expression& argument(const Expression& call, std::size_t at) {
    if (at >= call.operands.size()) throw EvaluationError(cat(call.name, "() lacks an argument"));
    return call.operands[at];
  }

  [[nodiscard]] Value call(const Expression& node) const {
    Array known;
    for (std::size_t at = 0; bindings_.partial && at < node.operands.size(); ++at) {
      if (known.emplace_back(value(node.operands[at])).is_unknown()) return known.back();
    }
    const Arguments arguments{node.operands.size(), [&](std::size_t at) {
                                return at < known.size() ? known[at] : value(argument(node, at));
                              }};
    if (!is_status_function(node.name) && node.name != "hashfiles") {
      const auto held_by_callers = built_text_;
      Value result = call_pure_function(node.name, arguments, bindings_.max_text);
      built_text_ = held_by_callers + result.string().size();
      check_length(built_text_, bindings_.max_text);
      return result;
    }
    if (!bindings_.call) throw EvaluationError(cat(node.name, "() is not available here"));
    Array values;
    for (std::size_t at = 0; at < arguments.count; ++at) values.push_back(arguments.get(at));
    return bindings_.call(node.name, values);
  }

  const Bindings& bindings_;
  /// The size of the strings that functions have built and that are still in use.
  mutable std::size_t built_text_ = 0;
  mutable const Expression* first_unknown_ = nullptr;
};

}  // namespace

Bindings Bindings::of(Value contexts) {
  return {.context = [all = std::move(contexts)](std::string_view name) { return all[name]; }};
}

Evaluation try_evaluate(const Expression& expression, const Bindings& bindings) {
  const Evaluator evaluator(bindings);
  Value value = evaluator.value(expression);
  return {std::move(value), evaluator.first_unknown()};
}

Value evaluate(const Expression& expression, const Bindings& bindings) {
  auto [value, unknown] = try_evaluate(expression, bindings);
  if (unknown != nullptr) throw NotKnownYet{to_text(*unknown)};
  return std::move(value);
}

}  // namespace heddle::expr
