#include "job/actions_api/http.h"

#include "support/base/text.h"

namespace heddle::actions_api {

std::string ApiRequest::read_all(std::size_t limit) const {
  std::string body;
  for (auto piece = read(); !piece.empty(); piece = read()) {
    if (body.size() + piece.size() > limit)
      throw Refusal(Status::too_large, cat("the body has more than ", limit, " bytes"));
    body += piece;
  }
  return body;
}

}  // namespace heddle::actions_api
