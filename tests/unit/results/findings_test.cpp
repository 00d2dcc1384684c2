// What is read from the text of sanitizers and compilers.

#include <array>

#include "results/read/text_reader.h"
#include "rigs/project.h"
#include "unit/property.h"
#include "unit/results/finding_samples.h"

namespace heddle::test {
namespace {

std::string read_text(std::string_view text, std::size_t piece = std::string::npos) {
  protocol::Results results;
  results::TextReader reader;
  for (; !text.empty(); text.remove_prefix(std::min(piece, text.size())))
    reader.feed(text.substr(0, piece), results);
  reader.finish(results);
  // The readers of tests have their say about a pytest banner.
  std::erase_if(results.findings,
                [](const auto& each) { return each.family == protocol::kTestRun; });
  return outline(results);
}

std::string labelled(std::string_view text, std::string_view label) {
  return cat(label, replace_all(text, "\n", cat('\n', label)));
}

TEST(Findings, AreReadFromText) {
  for (const auto& [name, text, expected] : text_samples())
    EXPECT_EQ(read_text(text), expected) << name;
}

TEST(Findings, AreReadBehindLabelsAndTimestamps) {
  for (const auto* label : {"12: ", "2026-01-31T12:00:01.1234567Z ", "[2026-01-31 12:00:01] 3: ",
                            "12:00:01 ", "[1,0]<stderr>:", "[rank0]: ", "#7 12.34 ", "\x1b[32m"}) {
    for (const auto& [name, text, expected] : text_samples())
      EXPECT_EQ(read_text(labelled(text, label)), expected) << name << " behind " << label;
  }
}

TEST(Findings, OfTestsThatRunSideBySideStayApart) {
  for (const auto& [first, second] :
       {std::pair(compute_sanitizer_samples()[0], compute_sanitizer_samples()[2]),
        std::pair(compiled_sanitizer_samples()[0], compiled_sanitizer_samples()[4])}) {
    const std::array lines{split(first.text, '\n'), split(second.text, '\n')};
    std::string mixed;
    for (std::size_t at = 0; at < lines[0].size() + lines[1].size(); ++at) {
      for (const auto test : {0U, 1U}) {
        if (at < lines[test].size()) mixed += cat(test, ": ", lines[test][at], '\n');
      }
    }
    const auto read = read_text(mixed);
    for (const auto& sample : {first, second}) {
      for (const auto& finding : words(replace_all(sample.expected, "\n ", "\t"), "\n"))
        EXPECT_THAT(read, HasSubstr(replace_all(finding, "\t", "\n ") + '\n'));
    }
  }
}

TEST(Findings, OfCountlessProcessesAreAllRead) {
  std::string text = "==1== Memcheck, a memory error detector\n";
  for (int pid = 2; pid < 2002; ++pid) text += cat("==", pid, "== Invalid read of size 1\n");
  const auto lines = words(read_text(text + "==1== ERROR SUMMARY: 0 errors\n"), "\n");
  EXPECT_EQ(lines.size(), 2001U);
  EXPECT_THAT(lines, Not(testing::Contains(HasSubstr("not-checked"))));
}

TEST(Findings, DoNotDependOnHowDamagedTextIsSplit) {
  check_property(1500, [] {
    const auto text =
        mutilated(cat(pick_from(text_samples()).text, pick_from(text_samples()).text));
    RC_ASSERT(read_text(text, 1 + pick_up_to(90)) == read_text(text));
  });
}

}  // namespace
}  // namespace heddle::test
