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
  /// RFC 8259, except that a key may not be repeated. Keys that differ in case are different keys.
  standard,
  /// This also takes single quotes, bare keys, comments, trailing commas, control characters in
  /// strings, NaN and other spellings of numbers. Of a repeated key, the last value counts.
  lenient,
  /// GitHub's `fromJSON`: like `lenient`, but keys that differ only in case are one key.
  github,
};

/// Bytes that are not UTF-8 pass through both ways: variables and outputs can hold them. An escape
/// for half of a surrogate pair becomes U+FFFD.
[[nodiscard]] Value parse_json(std::string_view text, JsonDialect dialect);

/// Writes JSON on one line, with exact numbers.
[[nodiscard]] std::string to_json(const Value& value);
/// Writes JSON as GitHub's `toJSON` does.
[[nodiscard]] std::string to_pretty_json(const Value& value);
/// Returns `text` as it stands between the quotes of a JSON string.
[[nodiscard]] std::string escape_json(std::string_view text);

/// Reads a file that must hold a JSON object. Throws `InvalidInput` with `file:line:col`.
[[nodiscard]] Value read_json_object(const std::string& path, std::string_view shown_as);
/// Reads such a file for use in expressions, where keys that differ only in case are one key.
[[nodiscard]] Value read_json_context(const std::string& path);

}  // namespace heddle::expr
