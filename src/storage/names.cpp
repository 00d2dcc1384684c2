#include "storage/names.h"

#include <climits>

#include "support/base/error.h"
#include "support/base/text.h"
#include "support/base/unicode.h"

namespace heddle::storage {
namespace {

/// GitHub refuses these so that an artifact can be unpacked on NTFS.
constexpr std::string_view kNotInPaths{"\":<>|*?\r\n\0", 10};

void refuse_characters(std::string_view what, std::string_view text, std::string_view refused) {
  const auto at = text.find_first_of(refused);
  if (at == std::string_view::npos) return;
  throw Error(cat(what, ' ', quote(text), " is not valid: GitHub does not allow ",
                  quote(text.substr(at, 1)), " in it"));
}

}  // namespace

void check_cache_key(std::string_view key) {
  constexpr std::size_t kLongest = 512;
  if (key.empty()) throw Error("a cache key cannot be empty");
  if (character_count(key) > kLongest || key.size() > 4 * kLongest)
    throw Error(cat("the cache key ", quote(key), " is longer than ", kLongest, " characters"));
  refuse_characters("the cache key", key, ",");
}

void check_artifact_name(std::string_view name) {
  if (name.empty() || name == "." || name == "..")
    throw Error(cat("the artifact name ", quote(name), " is not valid: no folder can have it"));
  if (name.size() > NAME_MAX)
    throw Error(cat("the artifact name ", quote(name), " is longer than ", NAME_MAX, " bytes"));
  refuse_characters("the artifact name", name, cat(kNotInPaths, "/\\"));
}

void check_artifact_path(std::string_view path) {
  refuse_characters("for a file in an artifact, the path", path, kNotInPaths);
}

}  // namespace heddle::storage
