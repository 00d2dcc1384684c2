#include "output/terminal/result_lines.h"

#include <gtest/gtest.h>

#include "results/format/report_text.h"

namespace heddle::test {
namespace {

std::string summary_line_of(protocol::Finding finding) {
  history::RunView view;
  view.keeps_text = true;
  view.apply({1, 1, 0, history::JobAdded{"test", "test"}});
  view.apply({2, 1, 0, protocol::Results{.source = "out.log", .findings = {std::move(finding)}}});
  return words(
             output::describe_results(view.jobs.at(1), output::kBrief, "", output::Palette(false)),
             "\n")
      .at(1);
}

TEST(ResultLines, NameTheKindOfAFindingOnce) {
  const auto line = [](std::string_view tool, std::string_view kind, std::string_view message) {
    return summary_line_of(results::sanitizer_finding(tool, kind, message));
  };
  EXPECT_EQ(line("asan", "heap-buffer-overflow", "heap-buffer-overflow: READ of size 4"),
            "heap-buffer-overflow: READ of size 4 [asan]");
  EXPECT_EQ(line("asan", "stack-overflow", "stack-overflow"), "stack-overflow [asan]");
  EXPECT_EQ(line("tsan", "data-race", "data race: Read of size 4"),
            "data-race: Read of size 4 [tsan]");
  EXPECT_EQ(line("valgrind", "leak", "leaked 8 bytes"), "leak: leaked 8 bytes [valgrind]");
  EXPECT_EQ(summary_line_of({"diagnostic", "compiler", "error", "error", "error in backend"}),
            "error: error in backend [compiler]");
}

}  // namespace
}  // namespace heddle::test
