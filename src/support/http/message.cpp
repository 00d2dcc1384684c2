#include "support/http/message.h"

#include <sys/stat.h>

#include "support/base/error.h"
#include "support/base/text.h"
#include "support/http/http_fields.h"
#include "support/http/request_reader.h"

namespace heddle::http {
namespace {

ByteRange range_to_send(const Response& response) {
  if (!response.file) return {};
  if (response.range) return *response.range;
  struct stat facts{};
  if (::fstat(response.file->get(), &facts) != 0) throw_errno("cannot read the file");
  return {0, static_cast<std::uint64_t>(facts.st_size)};
}

SerializedResponse serialize(const Response& response, SerializedResponse::Options options) {
  const auto range = range_to_send(response);
  const bool has_body = response.status != kNoContent && response.status != kNotModified;
  auto bytes = cat("HTTP/1.1 ", response.status, ' ', reason_phrase(response.status), "\r\n");
  for (const auto& [name, value] : response.headers) bytes += header_line(name, value) + "\r\n";
  if (has_body) bytes += cat("Content-Length: ", response.body.size() + range.length, "\r\n");
  bytes += cat("Connection: ", options.keeps_alive ? "keep-alive" : "close", "\r\n\r\n");
  if (!has_body || !options.with_body) return {std::move(bytes)};
  bytes += response.body;
  return {std::move(bytes), range.length > 0 ? response.file : nullptr, range};
}

}  // namespace

Response Response::text(int status, std::string_view line) {
  return {status,
          {{"Content-Type", "text/plain; charset=utf-8"}, {"X-Content-Type-Options", "nosniff"}},
          cat(line, '\n')};
}

SerializedResponse SerializedResponse::of(const Response& response, Options options) {
  try {
    return serialize(response, options);
  } catch (const Error& error) {
    return serialize(Response::text(kInternalError, error.what()), options);
  }
}

}  // namespace heddle::http
