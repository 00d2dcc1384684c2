#include "job/steps/hash_files.h"

#include "support/base/digest.h"
#include "support/base/error.h"
#include "support/os/file_digest.h"
#include "support/os/files.h"
#include "support/os/glob.h"

namespace heddle::job {

std::string hash_files(const expr::Array& arguments, const std::string& workspace) {
  Strings patterns;
  for (const auto& argument : arguments) patterns.push_back(argument.to_string());
  const bool follow_links = !patterns.empty() && patterns[0].starts_with("--");
  if (follow_links) {
    if (!equals_ignoring_case(patterns[0], "--follow-symbolic-links")) {
      throw Error("the only option of hashFiles() is --follow-symbolic-links");
    }
    patterns.erase(patterns.begin());
  }
  std::string digests;
  for (const auto& file : glob_files(patterns, workspace, follow_links)) {
    if (is_within(file, workspace)) digests += sha256_of_file(file);
  }
  return digests.empty() ? "" : to_hex(sha256(digests));
}

}  // namespace heddle::job
