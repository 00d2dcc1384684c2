#include "toolkit/http.h"

#include <charconv>

#include "base/digest.h"
#include "base/text.h"

namespace heddle::toolkit {
namespace {

std::string url_decoded(std::string_view text) {
  std::string out;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] != '%') {
      out += text[at] == '+' ? ' ' : text[at];
      continue;
    }
    const auto digits = text.substr(at + 1, 2);
    unsigned char byte = 0;
    if (digits.size() != 2 ||
        std::from_chars(digits.begin(), digits.end(), byte, 16).ptr != digits.end()) {
      throw Refusal(Status::bad_request, "the query has a % without two hexadecimal digits");
    }
    out += static_cast<char>(byte);
    at += 2;
  }
  return out;
}

}  // namespace

std::string Request::read_all(std::size_t limit) const {
  std::string body;
  for (auto piece = read(); !piece.empty(); piece = read()) {
    if (body.size() + piece.size() > limit)
      throw Refusal(Status::too_large, cat("the body has more than ", limit, " bytes"));
    body += piece;
  }
  return body;
}

void set_target(Request& request, std::string_view target) {
  const auto mark = target.find('?');
  request.path = target.substr(0, mark);
  if (mark == std::string_view::npos) return;
  for (const auto& pair : words(target.substr(mark + 1), "&")) {
    const auto equals = pair.find('=');
    request.query[url_decoded(pair.substr(0, equals))] =
        equals == std::string::npos ? "" : url_decoded(pair.substr(equals + 1));
  }
}

bool is_same_secret(std::string_view given, std::string_view expected) {
  return sha256(given) == sha256(expected);
}

}  // namespace heddle::toolkit
