#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "workflow/expr/value.h"

namespace heddle::results {

/// As much of a JSON document as can be parsed. Read `value()`, and then call `check()`. Bare NaN
/// and Infinity are numbers, since Google Benchmark writes them.
class PartialJson {
 public:
  /// Records lie inside `record_depth` arrays and objects, and are kept only if they are whole.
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
