#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>

namespace heddle {

/// Returns the digest as 32 raw bytes.
[[nodiscard]] std::string sha256(std::string_view bytes);
/// Digests the chunks that `next_chunk` returns, up to the first empty one.
[[nodiscard]] std::string sha256_of_chunks(const std::function<std::string_view()>& next_chunk);

/// Compares two secrets, and takes the same time however much of the secret was guessed.
[[nodiscard]] bool is_same_secret(std::string_view given, std::string_view expected);

[[nodiscard]] std::string to_hex(std::string_view bytes);
[[nodiscard]] std::string to_base64(std::string_view bytes);

/// Percent-encodes `text`, except for letters, digits and the characters of `unescaped`.
[[nodiscard]] std::string url_encoded(std::string_view text, std::string_view unescaped);

/// Returns 32 hexadecimal digits that cannot be guessed.
[[nodiscard]] std::string random_token();

/// Returns a short folder name that shows `label` and is unique to `identity`.
[[nodiscard]] std::string folder_name_for(std::string_view label, std::string_view identity);

}  // namespace heddle
