#include "support/base/digest.h"

// A digest through the EVP interface would start up all of OpenSSL's providers.
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/sha.h>
#include <unistd.h>

#include <array>
#include <utility>

#include "support/base/error.h"
#include "support/base/text.h"

namespace heddle {

std::string sha256(std::string_view bytes) {
  return sha256_of_chunks([&] { return std::exchange(bytes, {}); });
}

std::string sha256_of_chunks(const std::function<std::string_view()>& next_chunk) {
  SHA256_CTX state{};
  SHA256_Init(&state);
  for (auto chunk = next_chunk(); !chunk.empty(); chunk = next_chunk())
    SHA256_Update(&state, chunk.data(), chunk.size());
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256_Final(digest.data(), &state);
  return {digest.begin(), digest.end()};
}

bool is_same_secret(std::string_view given, std::string_view expected) {
  const auto digest = sha256(given);
  return ::CRYPTO_memcmp(digest.data(), sha256(expected).data(), digest.size()) == 0;
}

std::string to_hex(std::string_view bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string out;
  for (const char c : bytes) {
    const auto byte = static_cast<unsigned char>(c);
    out += kDigits[byte >> 4U];
    out += kDigits[byte & 15U];
  }
  return out;
}

std::string to_base64(std::string_view bytes) {
  // The library writes a zero byte at the end, where a string has one.
  std::string out((bytes.size() + 2) / 3 * 4, '\0');
  ::EVP_EncodeBlock(reinterpret_cast<unsigned char*>(out.data()),
                    reinterpret_cast<const unsigned char*>(bytes.data()),
                    static_cast<int>(bytes.size()));
  return out;
}

std::string url_encoded(std::string_view text, std::string_view unescaped) {
  std::string out;
  for (const char c : text) {
    const std::string_view byte(&c, 1);
    out += is_alphanumeric(c) || contains(unescaped, byte) ? std::string(byte)
                                                           : '%' + ascii_upper(to_hex(byte));
  }
  return out;
}

std::string random_token() {
  std::string bytes(16, '\0');
  if (::getentropy(bytes.data(), bytes.size()) != 0) throw_errno("cannot get random bytes");
  return to_hex(bytes);
}

std::string folder_name_for(std::string_view label, std::string_view identity) {
  std::string name;
  for (const char c : label.substr(0, 32)) name += is_alphanumeric(c) || c == '-' ? c : '_';
  return cat(name, '-', to_hex(sha256(identity)).substr(0, 10));
}

}  // namespace heddle
