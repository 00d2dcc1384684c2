#include "job/actions_api/json_call.h"

#include <algorithm>

#include "support/base/units.h"
#include "support/os/files.h"
#include "workflow/expr/json.h"

namespace heddle::actions_api {
namespace {

[[noreturn]] void refuse_field(std::string_view name, std::string_view wanted) {
  throw http::Refusal(http::kBadRequest, cat(quote(name), " must be ", wanted));
}

std::string_view twirp_code(int status) {
  switch (status) {
    case http::kUnauthorized:
      return "unauthenticated";
    case http::kForbidden:
      return "permission_denied";
    case http::kResourceNotFound:
      return "not_found";
    case http::kConflict:
      return "already_exists";
    case http::kInsufficientStorage:
      return "internal";
    default:
      return "invalid_argument";
  }
}

}  // namespace

Arguments::Arguments(const http::StreamedRequest& request) {
  if (contains(lookup(request.headers, "content-type"), "protobuf"))
    throw http::Refusal(http::kUnsupportedMediaType,
                        "this service takes JSON, not binary protobuf");
  try {
    fields_ = expr::parse_json(request.read_all(kMebibyte), expr::JsonDialect::standard);
  } catch (const expr::JsonError& error) {
    throw http::Refusal(http::kBadRequest, cat("the body is not JSON: ", error.what()));
  }
  if (!fields_.is_object())
    throw http::Refusal(http::kBadRequest, "the body must be a JSON object");
}

const expr::Value& Arguments::field(std::string_view name) const {
  const auto& value = fields_[name];
  return value.is_null() ? fields_[replace_all(name, "_", "")] : value;  // keys ignore case
}

std::string Arguments::text(std::string_view name) const {
  const auto& value = field(name);
  if (!value.is_null() && !value.is_string()) refuse_field(name, "a string");
  return value.string();
}

std::string Arguments::required_text(std::string_view name) const {
  auto value = text(name);
  if (value.empty()) refuse_field(name, "given");
  return value;
}

Strings Arguments::texts(std::string_view name) const {
  const auto& list = field(name);
  if ((!list.is_null() && !list.is_array()) ||
      !std::ranges::all_of(list.array(), &expr::Value::is_string)) {
    refuse_field(name, "a list of strings");
  }
  Strings values;
  for (const auto& item : list.array()) values.push_back(item.string());
  return values;
}

std::optional<std::uint64_t> Arguments::number(std::string_view name) const {
  const auto& value = field(name);
  if (value.is_null()) return std::nullopt;
  const auto number = parse_unsigned(value.to_string());
  if (!number) refuse_field(name, "a whole number");
  return number;
}

http::Response json_response(expr::Object fields, int status) {
  return {status, {{"Content-Type", "application/json"}}, expr::to_json(std::move(fields))};
}

http::Response error_response(int status, std::string_view message) {
  return json_response({{"code", twirp_code(status)}, {"msg", message}, {"message", message}},
                       status);
}

}  // namespace heddle::actions_api
