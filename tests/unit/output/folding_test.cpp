#include "output/terminal/folding.h"

#include <gtest/gtest.h>

namespace heddle::test {
namespace {

using output::folded;

TEST(Folding, BreaksBetweenWordsAndHangsUnderTheLastColumn) {
  EXPECT_EQ(folded("one two three four\n\nfive\n", 9), "one two\nthree\nfour\n\nfive\n");
  EXPECT_EQ(folded("  ok  git is in the path", 16), "  ok  git is in\n      the path");
  EXPECT_EQ(folded("  │  één twee drie vier", 14), "  │  één twee\n  │  drie vier");
}

TEST(Folding, ColoursTakeNoRoom) {
  EXPECT_EQ(folded("\x1b[1mone two\x1b[0m three", 7), "\x1b[1mone two\x1b[0m\nthree");
}

TEST(Folding, KeepsLongWordsAndCommandsWhole) {
  EXPECT_EQ(folded("  /a/very/long/path", 8), "  /a/very/long/path");
  EXPECT_EQ(folded("  heddle run pull_request", 8), "  heddle run pull_request");
  EXPECT_EQ(folded("one two", 0), "one two");
}

}  // namespace
}  // namespace heddle::test
