#include "output/terminal/table.h"

#include <gmock/gmock.h>

namespace heddle::test {
namespace {

TEST(TextTable, AlignsColumnsByCharacters) {
  const std::vector<Strings> rows = {{"Job", "Time"}, {"größe", "1 s"}};
  EXPECT_EQ(output::plain_table(rows), "Job    Time\ngröße  1 s\n");
  EXPECT_EQ(output::markdown_table(rows), "| Job   | Time |\n|-------|------|\n| größe | 1 s  |\n");
}

}  // namespace
}  // namespace heddle::test
