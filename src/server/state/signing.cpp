#include "server/state/signing.h"

#include <openssl/hmac.h>

#include <array>

#include "support/base/digest.h"
#include "support/base/error.h"
#include "support/base/text.h"

namespace heddle::server {

std::string sign(std::string_view key, std::string_view text) {
  std::array<char, 32> digest{};
  if (::HMAC(::EVP_sha256(), key.data(), static_cast<int>(key.size()),
             reinterpret_cast<const unsigned char*>(text.data()), text.size(),
             reinterpret_cast<unsigned char*>(digest.data()), nullptr) == nullptr)
    throw Error("cannot compute a signature");
  return to_hex({digest.data(), digest.size()});
}

std::string sign_in_code(std::string_view token, std::size_t expiry) {
  return cat(expiry, '.', sign(token, cat("sign-in\n", expiry)));
}

}  // namespace heddle::server
