#include "workflow/expr/functions.h"

#include <algorithm>
#include <map>

#include "support/base/unicode.h"
#include "workflow/expr/evaluate.h"
#include "workflow/expr/json.h"

namespace heddle::expr {
namespace {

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

}  // namespace

void check_length(std::size_t length, std::size_t max_text) {
  if (length > max_text)
    throw EvaluationError(cat("the expression builds more than ", max_text, " characters of text"));
}

Value call_pure_function(std::string_view name, const Arguments& arguments, std::size_t max_text) {
  if (name == "contains" || name == "startswith" || name == "endswith")
    return match_text(name, arguments);
  if (name == "format") return format(arguments, max_text);
  if (name == "join") return join_items(arguments, max_text);
  if (name == "fromjson") return from_json(arguments.get(0));
  if (name != "tojson") throw EvaluationError(cat("unknown function ", quote(name)));
  return to_pretty_json(arguments.get(0));
}

}  // namespace heddle::expr
