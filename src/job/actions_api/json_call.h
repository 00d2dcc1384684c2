#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "support/base/text.h"
#include "support/http/streaming_exchange.h"
#include "workflow/expr/value.h"

namespace heddle::actions_api {

/// The JSON object in a request's body. Fields are asked for in snake case, and are found in camel
/// case too. A field of the wrong type throws `Refusal`.
class Arguments {
 public:
  explicit Arguments(const http::StreamedRequest& request);

  [[nodiscard]] std::string text(std::string_view name) const;
  [[nodiscard]] std::string required_text(std::string_view name) const;
  [[nodiscard]] Strings texts(std::string_view name) const;
  /// Protobuf writes a 64-bit integer as a string, and leaves out a zero.
  [[nodiscard]] std::optional<std::uint64_t> number(std::string_view name) const;

 private:
  [[nodiscard]] const expr::Value& field(std::string_view name) const;

  expr::Value fields_;
};

[[nodiscard]] http::Response json_response(expr::Object fields, int status = http::kOk);
/// Returns an error in a form that the clients of every API here can read.
[[nodiscard]] http::Response error_response(int status, std::string_view message);

}  // namespace heddle::actions_api
