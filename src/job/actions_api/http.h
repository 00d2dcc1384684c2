#pragma once

#include <cstdint>
#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "support/os/environment.h"
#include "support/os/fd.h"

namespace heddle::actions_api {

enum class Status : std::uint16_t {
  ok = 200,
  created = 201,
  no_content = 204,
  partial_content = 206,
  bad_request = 400,
  unauthorized = 401,
  forbidden = 403,
  not_found = 404,
  method_not_allowed = 405,
  conflict = 409,
  length_required = 411,
  too_large = 413,
  unsupported_type = 415,
  bad_range = 416,
  /// Unlike 500, clients do not try this again.
  cannot_store = 507,
};

/// The client's own fault. It is no `Error`, which stands for a failure of the service.
class Refusal : public std::runtime_error {
 public:
  Refusal(Status status, const std::string& message)
      : std::runtime_error(message), status(status) {}
  Status status;
};

struct ApiRequest {
  std::string method;
  std::string path;
  StringMap query;
  /// Names are in lower case.
  StringMap headers;
  /// The next piece of the body, which lasts until the next call; empty at the end. Throws
  /// `Refusal` if the body is cut short.
  std::function<std::string_view()> read;

  /// For a body that belongs in memory.
  [[nodiscard]] std::string read_all(std::size_t limit) const;
};

struct ApiResponse {
  Status status = Status::ok;
  StringMap headers;
  std::string text;
  /// If it is open, `length` of its bytes from `offset` are the body. Its position is not used.
  Fd file;
  std::uint64_t offset = 0;
  std::uint64_t length = 0;
};

}  // namespace heddle::actions_api
