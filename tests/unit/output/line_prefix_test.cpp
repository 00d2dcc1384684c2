#include "output/terminal/line_prefix.h"

#include <gtest/gtest.h>

#include "support/base/text.h"

namespace heddle::test {
namespace {

TEST(LinePrefix, LinesAndPrefixesOfEveryLengthComeOutWhole) {
  for (std::size_t prefix_size = 0; prefix_size < 70; ++prefix_size) {
    const std::string prefix(prefix_size, '>');
    std::string text;
    std::string expected = "before";
    for (std::size_t size = 0; size < 70; ++size) {
      const auto line = std::string((size * 37) % 70, static_cast<char>('a' + (size % 26))) + '\n';
      text += line;
      expected += prefix + line;
    }
    std::string out = "before";
    EXPECT_EQ(output::append_prefixed(out, prefix, text, 1'000'000), "");
    EXPECT_EQ(out, expected);
  }
}

TEST(LinePrefix, StopsAtAMarkAnUnfinishedLineOrEnough) {
  std::string out;
  EXPECT_EQ(output::append_prefixed(out, "> ", "a\n##[group]\nb\n", 99), "##[group]\nb\n");
  EXPECT_EQ(output::append_prefixed(out, "> ", "b\nc", 99), "c");
  EXPECT_EQ(output::append_prefixed(out, "> ", "d\ne\n", 9), "e\n");
  EXPECT_EQ(out, "> a\n> b\n> d\n");
}

}  // namespace
}  // namespace heddle::test
