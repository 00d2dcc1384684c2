#include "support/http/url.h"

#include <algorithm>
#include <memory>

#include "support/base/text.h"
#include "support/http/curl_functions.h"

namespace heddle::http {

std::optional<Url> Url::parse(std::string_view text) {
  const std::unique_ptr<CURLU, void (*)(CURLU*)> parsed(curl().url(), curl().url_cleanup);
  if (std::ranges::any_of(text, [](char c) { return is_space(c) || c == '\0'; }) ||
      curl().url_set(parsed.get(), CURLUPART_URL, std::string(text).c_str(), 0) != CURLUE_OK)
    return std::nullopt;
  const auto part = [&](CURLUPart which) {
    char* found = nullptr;
    curl().url_get(parsed.get(), which, &found, CURLU_DEFAULT_PORT);
    const std::unique_ptr<char, void (*)(void*)> owned(found, curl().free);
    return ascii_lower(found == nullptr ? "" : found);
  };
  const auto scheme = part(CURLUPART_SCHEME);
  if (!among(scheme, "http https")) return std::nullopt;
  return Url{scheme == "https", part(CURLUPART_HOST), std::stoi(part(CURLUPART_PORT))};
}

std::string Url::host_and_port() const {
  return cat(host, ':', port);
}

std::string Url::host_header() const {
  return port == (secure ? 443 : 80) ? host : host_and_port();
}

}  // namespace heddle::http
