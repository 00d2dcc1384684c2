#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "support/base/error.h"
#include "workflow/expr/value.h"

namespace heddle::expr {

/// The message never quotes a value, which may be a secret.
class JsonError : public Error {
 public:
  JsonError(const std::string& message, int line, int column)
      : Error(message), line(line), column(column) {}
  int line;
  int column;
};

enum class JsonDialect : std::uint8_t {
  /// RFC 8259, for files that users give.
  standard,
  /// What GitHub's `fromJSON` takes: also single quotes, bare keys, comments, trailing commas and
  /// NaN.
  lenient,
};

/// Bytes that are not UTF-8 pass through both ways: variables and outputs can hold them.
[[nodiscard]] Value parse_json(std::string_view text, JsonDialect dialect);

/// On one line, with exact numbers.
[[nodiscard]] std::string to_json(const Value& value);
/// As GitHub's `toJSON` writes it.
[[nodiscard]] std::string to_pretty_json(const Value& value);
/// `text` as it stands between the quotes of a JSON string.
[[nodiscard]] std::string escape_json(std::string_view text);

/// Reads a file that must hold a JSON object. Throws `InvalidInput` with `file:line:col`.
[[nodiscard]] Value read_json_object(const std::string& path, std::string_view shown_as);

}  // namespace heddle::expr
