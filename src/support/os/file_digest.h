#pragma once

#include <string>

// SHA-256 digests of files, as 32 raw bytes.
namespace heddle {

[[nodiscard]] std::string sha256_of_file(const std::string& path);
/// Digests the names, modes and contents of all that is in a folder, except `.git`.
[[nodiscard]] std::string sha256_of_tree(const std::string& folder);

}  // namespace heddle
