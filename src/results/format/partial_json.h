#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "workflow/expr/value.h"

namespace heddle::results {

/// Parses as much of a JSON document as possible. Read `value()`, and then call `check()`. Bare NaN
/// and Infinity count as numbers, since Google Benchmark writes them.
class PartialJson {
 public:
  /// `record_depth` is the number of arrays and objects around each record: 1 for `[{...}, {...}]`.
  /// Of a damaged document, only complete records are kept.
  PartialJson(std::string_view text, std::size_t record_depth, int first_line = 1);

  [[nodiscard]] const expr::Value& value() const { return value_; }
  [[nodiscard]] bool is_whole() const { return fault_.empty(); }
  /// Throws `Error`, with the line, if the document is truncated or malformed.
  void check() const;

 private:
  expr::Value value_;
  std::string fault_;
};

}  // namespace heddle::results
