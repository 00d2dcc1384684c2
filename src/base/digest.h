#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace heddle {

/// Digests are 32 raw bytes.
[[nodiscard]] std::string sha256(std::string_view bytes);
[[nodiscard]] std::string sha256_of_file(const std::string& path);

/// Takes the same time however much of the secret was guessed.
[[nodiscard]] bool is_same_secret(std::string_view given, std::string_view expected);

/// Of the names, modes and contents of all that is in a folder, but for `.git`.
[[nodiscard]] std::string sha256_of_tree(const std::string& folder);
[[nodiscard]] std::string to_hex(std::string_view bytes);
[[nodiscard]] std::string to_base64(std::string_view bytes);

/// Leaves letters, digits and the characters of `unescaped` as they are.
[[nodiscard]] std::string url_encoded(std::string_view text, std::string_view unescaped);

/// 32 hexadecimal digits that cannot be guessed.
[[nodiscard]] std::string random_token();

/// A short folder name that shows `label` and is unique to `identity`.
[[nodiscard]] std::string folder_name_for(std::string_view label, std::string_view identity);

}  // namespace heddle
