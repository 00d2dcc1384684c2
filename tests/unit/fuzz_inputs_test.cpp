// The fuzzer's seeds, and each input by which it has found a fault.

#include <gtest/gtest.h>

#include "fuzz/targets.h"
#include "rigs/paths.h"

namespace heddle::test {
namespace {

TEST(FuzzInputs, EachIsReadOrRefusedWithAnError) {
  for (const auto& [name, take] : fuzz::targets()) {
    const auto folder = source_path(cat("tests/fuzz/inputs/", name));
    const auto files = list_directory(folder);
    EXPECT_FALSE(files.empty()) << name;
    for (const auto& file : files)
      EXPECT_NO_THROW(take(read_file(resolve_path(folder, file), kMebibyte)))
          << name << '/' << file;
  }
}

}  // namespace
}  // namespace heddle::test
