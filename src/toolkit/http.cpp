#include "toolkit/http.h"

#include "base/digest.h"
#include "base/text.h"

namespace heddle::toolkit {

std::string Request::read_all(std::size_t limit) const {
  std::string body;
  for (auto piece = read(); !piece.empty(); piece = read()) {
    if (body.size() + piece.size() > limit)
      throw Refusal(Status::too_large, cat("the body has more than ", limit, " bytes"));
    body += piece;
  }
  return body;
}

bool is_same_secret(std::string_view given, std::string_view expected) {
  return sha256(given) == sha256(expected);
}

}  // namespace heddle::toolkit
