#pragma once

#include <string_view>

// GitHub's rules for names. Each throws `Error`, saying what is wrong.
namespace heddle::storage {

void check_cache_key(std::string_view key);
/// A name that passes can also be that of a file or folder.
void check_artifact_name(std::string_view name);
/// Checks the path of a file inside an artifact.
void check_artifact_path(std::string_view path);

}  // namespace heddle::storage
