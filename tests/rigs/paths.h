#pragma once

#include <string>
#include <string_view>

#include "support/os/files.h"

namespace heddle::test {

/// This build's heddle, or `$HEDDLE_TEST_PROGRAM`.
[[nodiscard]] std::string program_path();
[[nodiscard]] std::string built_path(std::string_view relative);
[[nodiscard]] std::string source_path(std::string_view relative);
[[nodiscard]] std::string shared_path(std::string_view relative);

/// The names in a folder that end in `suffix`, as parameters of a test. If the folder is missing
/// there is one, "absent", so that a test is left to say so.
[[nodiscard]] Strings files_in(const std::string& folder, std::string_view suffix);
/// A file's name as GoogleTest accepts it for a test's.
[[nodiscard]] std::string test_name_for(std::string_view file);

}  // namespace heddle::test

#define SKIP_WITHOUT_SHARED_DATA()                          \
  if (!heddle::is_directory(heddle::test::shared_path(""))) \
  GTEST_SKIP() << "skipped: there is no folder ../shared with other people's test data"
