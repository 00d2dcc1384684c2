// Runs `heddle check` on GitHub's own workflow parser tests. Lines of `---` split a file into
// options, the workflow, pairs of a called workflow's name and content, and the expected JSON.

#include <algorithm>

#include "rigs/paths.h"
#include "rigs/project.h"
#include "workflow/expr/json.h"
#include "workflow/model/step.h"

namespace heddle::test {
namespace {

Strings parts_of(const std::string& file) {
  Strings parts(1);
  for (const auto& line :
       split(read_text_file(shared_path("conformance/workflows/" + file), kMebibyte), '\n')) {
    if (line == "---") {
      parts.emplace_back();
    } else {
      parts.back() += line + '\n';
    }
  }
  return parts;
}

/// The others depend on settings of GitHub's service, or predate its support for anchors.
Strings cases_that_count() {
  auto files = files_in(shared_path("conformance/workflows"), ".yml");
  std::erase_if(files, [](const std::string& file) {
    const auto options = file == "absent" ? "" : parts_of(file)[0];
    return file == "errors-anchor-tag.yml" ||
           std::ranges::any_of(
               words("permissions-policy max- skip-reusable-workflows experimental-features"),
               [&](const auto& option) { return contains('\n' + options, '\n' + option); });
  });
  return files;
}

/// The line of the main file that a message of GitHub's names first; empty if it names none.
std::string line_in(const std::string& message, const std::string& file) {
  const auto mark = file + " (Line: ";
  const auto at = message.find(mark);
  return at == std::string::npos ? "" : split(message.substr(at + mark.size()), ',')[0];
}

class SharedWorkflow : public testing::TestWithParam<std::string> {};

TEST_P(SharedWorkflow, GetsGitHubsVerdictOnTheSameLines) {
  SKIP_WITHOUT_SHARED_DATA();
  const auto parts = parts_of(GetParam());
  const TemporaryFolder folder;
  const auto main = ".github/workflows/" + GetParam();
  folder.write(main, parts.at(1));
  Strings argv = {"heddle", "check", "--json", main};
  for (std::size_t at = 2; at + 2 < parts.size(); at += 2) {
    const auto called = workflow::Reference::parse(trim(parts[at])).value_or(workflow::Reference());
    folder.write(cat("called/", called.repository, '/', called.path), parts[at + 1]);
    argv.insert(argv.end(), {"--local-repository",
                             cat(called.repository_key(), "=called/", called.repository)});
  }
  const auto result = capture({program_path(), argv, {{"HOME", folder.path()}}, folder.path()});
  SCOPED_TRACE(result.out + result.err);

  const auto expected = expr::parse_json(parts.back(), expr::JsonDialect::lenient);
  EXPECT_EQ(result.exit_code, expected["errors"].is_null() ? 0 : 2);
  const auto found = expr::parse_json(result.out, expr::JsonDialect::standard);
  Strings lines;
  for (const auto& each : found["diagnostics"].array()) {
    if (each["severity"].string() == "error") lines.push_back(each["line"].to_string());
  }
  for (const auto& error : expected["errors"].array()) {
    if (const auto line = line_in(error["Message"].string(), GetParam()); !line.empty()) {
      EXPECT_THAT(lines, testing::Contains(line));
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Conformance, SharedWorkflow, testing::ValuesIn(cases_that_count()),
                         [](const auto& each) { return test_name_for(each.param); });

}  // namespace
}  // namespace heddle::test
