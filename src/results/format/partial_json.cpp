#include "results/format/partial_json.h"

#include <algorithm>

#include "support/base/error.h"
#include "support/base/text.h"
#include "workflow/expr/json.h"

namespace heddle::results {

namespace {

/// A JSON value costs up to about 100 bytes of memory, however short its text is.
constexpr std::ptrdiff_t kMostValues = 3'000'000;

/// Cuts `text` after the last record that ends before the line `stop`, and closes the open arrays
/// and objects.
std::string whole_records(std::string_view text, std::size_t record_depth, int stop) {
  std::string closers;
  std::string kept_closers;
  std::size_t kept = 0;
  bool in_string = false;
  int line = 1;
  for (std::size_t at = 0; at < text.size() && line < stop; ++at) {
    const char c = text[at];
    if (c == '\n') ++line;
    if (c == '"') in_string = !in_string;
    if (in_string) {
      if (c == '\\') ++at;
    } else if (c == '{' || c == '[') {
      closers += c == '{' ? '}' : ']';
    } else if ((c == '}' || c == ']') && !closers.empty()) {
      closers.pop_back();
      if (closers.size() > record_depth) continue;
      kept = at + 1;
      kept_closers = closers;
      if (closers.empty()) break;
    }
  }
  std::ranges::reverse(kept_closers);
  return cat(text.substr(0, kept), kept_closers);
}

}  // namespace

PartialJson::PartialJson(std::string_view text, std::size_t record_depth, int first_line) {
  if (std::ranges::count_if(text, [](char c) { return c == ',' || c == '[' || c == '{'; }) >
      kMostValues) {
    fault_ = cat("it has more than ", kMostValues, " JSON values; split it");
    return;
  }
  // After a syntax error, retry with the records up to the faulty line, and then without that line.
  std::string kept;
  for (int attempt = 0; attempt < 3; ++attempt) {
    try {
      value_ = expr::parse_json(attempt == 0 ? text : kept, expr::JsonDialect::lenient);
      return;
    } catch (const expr::JsonError& error) {
      if (attempt == 0) fault_ = cat("line ", first_line + error.line - 1, ": ", error.what());
      kept = whole_records(text, record_depth, error.line + (attempt == 0 ? 1 : 0));
    }
  }
}

void PartialJson::check() const {
  if (!is_whole()) throw Error(fault_);
}

}  // namespace heddle::results
