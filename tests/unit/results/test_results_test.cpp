#include <gmock/gmock.h>

#include <algorithm>

#include "results/benchmarks/benchmark_units.h"
#include "results/read/file_formats.h"
#include "results/read/result_file.h"
#include "rigs/paths.h"
#include "rigs/project.h"
#include "support/base/unicode.h"
#include "unit/property.h"

// Each file in fixtures/tool-output is in the form of a tool's output. In expected.md it has a
// heading, with a line for each finding, test and benchmark that is read from it.
namespace heddle::test {
namespace {

using results::ResultFile;

std::string sample(std::string_view name) {
  return read_file(source_path(cat("tests/fixtures/tool-output/", name)), kMebibyte);
}

Strings sample_names() {
  auto names = list_directory(source_path("tests/fixtures/tool-output"));
  std::erase(names, "expected.md");
  return names;
}

bool is_document(std::string_view name) {
  return among(name.substr(name.rfind('.') + 1), "xml json jsonl");
}

protocol::Results read(const std::string& path, std::string_view content,
                       std::size_t piece = 65536) {
  const auto give = [&](const ResultFile::Sink& sink) {
    for (std::size_t at = 0; at < content.size(); at += piece) sink(content.substr(at, piece));
  };
  protocol::Results found;
  results::read_result_file({path, content.size(), give}, found);
  return found;
}

Strings lines_of(const protocol::Results& found) {
  const auto text = [](double number) { return expr::Value(number).to_string(); };
  Strings lines;
  for (const auto& each : found.findings)
    lines.push_back(cat(each.family, " | ", each.tool, " | ", each.kind, " | ", each.message));
  for (const auto& each : found.tests) {
    Strings parts = {each.status, each.tool, each.name.empty() ? "?" : each.name};
    if (each.seconds) parts.push_back(text(*each.seconds) + " s");
    if (!each.file.empty()) parts.push_back(cat(each.file, ':', each.line));
    if (!each.message.empty()) parts.push_back(replace_all(each.message, "\n", "\\n"));
    lines.push_back(join(parts, " | "));
  }
  for (const auto& each : found.benchmarks)
    lines.push_back(cat(text(each.value), ' ', each.unit, " | ", each.tool, " | ", each.name));
  return lines;
}

Strings expected_for(const std::string& name) {
  Strings lines;
  bool is_wanted = false;
  for (const auto& line : split(sample("expected.md"), '\n')) {
    if (line.starts_with("## ")) is_wanted = has(words(line), name);
    if (is_wanted && line.starts_with("    ")) lines.push_back(line.substr(4));
  }
  return lines;
}

bool warns_of(const protocol::Results& found, const std::string& path) {
  return std::ranges::any_of(found.findings, [&](const protocol::Finding& each) {
    return each.kind == "unreadable" && each.file == path && contains(each.message, path);
  });
}

std::string as_utf16(std::string_view text) {
  std::string bytes;
  for (const unsigned unit : to_utf16(text))
    bytes += {static_cast<char>(unit & 0xFFU), static_cast<char>(unit >> 8U)};
  return bytes;
}

TEST(ToolOutput, EverySampleGivesWhatIsExpected) {
  ASSERT_THAT(sample_names(), Not(IsEmpty()));
  for (const auto& name : sample_names())
    EXPECT_EQ(join(lines_of(read(name, sample(name))), "\n"), join(expected_for(name), "\n"))
        << name;
}

TEST(ToolOutput, ReadsAlikeHoweverItIsSavedOrSplit) {
  for (const auto& name : sample_names()) {
    const auto text = sample(name);
    const auto crlf = replace_all(text, "\n", "\r\n");
    for (const auto& form :
         {text, crlf, "\xEF\xBB\xBF" + crlf, "\xFF\xFE" + as_utf16(crlf), as_utf16(text)})
      EXPECT_EQ(lines_of(read(name, form, 7)), expected_for(name)) << name;
  }
}

TEST(ToolOutput, JsonIsAlsoReadAmongOtherText) {
  for (const std::string name : {"hrx-test.jsonl", "hrx-perf.jsonl", "llama-bench.json",
                                 "llama-bench.jsonl", "google-benchmark.json", "criterion.jsonl"})
    EXPECT_EQ(lines_of(read("a.log", cat("before\n", sample(name), "after\n"))),
              expected_for(name));
  const auto cut = sample("google-benchmark.json").substr(0, 190);
  EXPECT_THAT(lines_of(read("a.log", "before\n" + cut)), ElementsAre(HasSubstr("is cut off")));
}

TEST(ToolOutput, CriterionIsNamedByItsSiblingAndItsBaselinesAreLeftOut) {
  const TemporaryFolder folder;
  const auto estimates = [](int mean) {
    return cat(R"({"mean": {"point_estimate": )", mean, R"(}, "slope": null})");
  };
  const std::vector<std::pair<std::string, std::string>> files = {
      {"a_b/new/estimates.json", estimates(2000)},
      {"a_b/new/benchmark.json", R"({"group_id": "a", "full_id": "a:b", "title": "a:b"})"},
      {"a_b/new/sample.json", R"({"sampling_mode": "Flat", "iters": [1], "times": [2000]})"},
      {"a_b/new/tukey.json", "[1, 2, 3, 4]"},
      {"a_b/base/estimates.json", estimates(3000)},
      {"a_b/main/estimates.json", estimates(4000)},
      {"a_b/change/estimates.json", estimates(-1)},
      {"c/d/new/estimates.json", estimates(5000)}};
  for (const auto& [path, content] : files) folder.write(path, content);
  protocol::Results found;
  for (const auto& [path, content] : files)
    read_result_file(ResultFile::on_disk(folder.path(path), "target/criterion/" + path), found);
  EXPECT_THAT(lines_of(found),
              ElementsAre("2E-06 s | criterion | a:b", "5E-06 s | criterion | c/d"));
}

TEST(ToolOutput, DamagedDocumentKeepsWhatIsWholeAndNamesTheLine) {
  const auto up_to = [](const std::string& name, std::string_view end) {
    const auto text = sample(name);
    return lines_of(read(name, text.substr(0, text.find(end))));
  };
  // The case "bad" has begun, and nothing says yet that it failed.
  EXPECT_THAT(
      up_to("googletest.xml", "<failure"),
      ElementsAre(HasSubstr("googletest.xml: line 6: the XML is cut off"), HasSubstr("M.Ok")));
  EXPECT_THAT(up_to("llama-bench.json", "1.25"),
              ElementsAre(HasSubstr("llama-bench.json: line 34: "), HasSubstr("pp512")));
  EXPECT_THAT(up_to("nvbench.json", "too large"),
              ElementsAre(HasSubstr("line 6: "), HasSubstr("N=2^20"), HasSubstr("N=2^10")));
  EXPECT_THAT(lines_of(read("a.xml", "<testsuite>\n<testcase name='a'/>\n<b></c>\n</testsuite>\n")),
              ElementsAre(HasSubstr("a.xml: line 3: the XML is malformed"), "passed | junit | a"));
  EXPECT_THAT(lines_of(read("a.xml", "?" + sample("ctest.xml"))),
              ElementsAre(HasSubstr("damaged")));
}

TEST(ToolOutput, EveryTruncatedDocumentGivesAWarningAndNoNewPass) {
  for (const auto& name : sample_names()) {
    if (!is_document(name)) continue;
    const auto text = std::string(trim(sample(name)));
    const auto whole = expected_for(name);
    for (std::size_t size = 0; size < text.size(); ++size) {
      // Whole lines of JSON Lines are a good file.
      if (name.ends_with("jsonl") && size > 0 && (text[size] == '\n' || text[size - 1] == '\n'))
        continue;
      const auto found = read(name, text.substr(0, size));
      ASSERT_TRUE(warns_of(found, name)) << name << " cut to " << size;
      for (const auto& line : lines_of(found))
        ASSERT_TRUE(!line.starts_with("passed") || has(whole, line)) << name << ": " << line;
    }
  }
}

TEST(ToolOutput, HugeOrDeepDocumentsGiveAWarning) {
  const auto repeated = [](std::string_view part, std::size_t count) {
    std::string text;
    while (count-- > 0) text += part;
    return text;
  };
  const std::string start = R"({"context": {"num_cpus": 1}, "benchmarks": )";
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"<testsuites>" + repeated("<testsuite>", 200'000), "cut off"},
      {"<testsuites>" + repeated("<a/>", 2'000'000) + "</testsuites>", "XML tags; split it"},
      {cat("<testsuites/>", '\0', "<testcase/>"), "zero byte"},
      {start + std::string(200'000, '['), "nested more than 256 deep"},
      {start + '[' + repeated("0,", 3'000'000) + "0]}", "JSON values; split it"},
      {"<testsuites>" + std::string(results::kLargestDocument, ' '), "the limit is 64"}};
  for (const auto& [content, message] : cases)
    EXPECT_THAT(lines_of(read("a.xml", content)), ElementsAre(HasSubstr(message)));
  const auto many =
      cat("<testsuite name='", std::string(100'000, 'x'), "'>", repeated("<testcase/>", 300'000),
          "<testcase><error/></testcase></testsuite>");
  const auto tests = read("a.xml", many).tests;
  EXPECT_EQ(tests.size(), 200'001U);
  EXPECT_EQ(tests.back().status, "failed");
  const auto boast = repeated("18446744073709551615 passed in 0.1s\n", 100);
  EXPECT_EQ(read("a.log", boast).tests.size(), 100'001U);
}

TEST(ToolOutput, MutilatedSamplesGiveOnlySoundRecords) {
  Strings texts;
  const auto names = sample_names();
  for (const auto& name : names) texts.push_back(sample(name));
  check_property(4000, [&] {
    const auto place_in = [](const std::string& text) {
      return static_cast<std::size_t>(pick(0, static_cast<int>(text.size())));
    };
    const auto which = static_cast<std::size_t>(pick(0, static_cast<int>(names.size()) - 1));
    auto text = texts[which];
    for (int edits = pick(1, 8); edits > 0; --edits) {
      const auto donor = pick_from(texts);
      const Strings patches = {
          "", "\n", " ", cat(static_cast<char>(pick(0, 255))),
          donor.substr(place_in(donor), static_cast<std::size_t>(pick(1, 99)))};
      const auto length = pick_from(std::vector<std::size_t>{0, 1, 1, 5, 30, text.size()});
      text.replace(place_in(text), length, pick_from(patches));
    }
    const auto found = read(pick(0, 3) == 0 ? "a.log" : names[which], text);
    for (const auto& each : found.tests) {
      RC_ASSERT(among(each.status, "passed failed skipped unsupported"));
      RC_ASSERT(each.line >= 0 && each.seconds.value_or(0) >= 0);
    }
    for (const auto& each : found.benchmarks) {
      RC_ASSERT(each.value > 0 && each.value <= std::numeric_limits<double>::max());
      RC_ASSERT(results::is_higher_better(each.unit).has_value());
    }
  });
}

}  // namespace
}  // namespace heddle::test
