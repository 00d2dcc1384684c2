// Runs the behaviour cases in tests/cases; their README gives the format.

#include <algorithm>

#include "rigs/paths.h"
#include "rigs/project.h"

namespace heddle::test {
namespace {

struct Case {
  std::multimap<std::string, std::string> header;
  StringMap sections;

  explicit Case(const std::string& path) {
    std::string* section = nullptr;
    auto lines = split(read_file(path, kMebibyte), '\n');
    lines.pop_back();
    for (const auto& line : lines) {
      if (line.starts_with("-- ") && line.ends_with(" --")) {
        section = &sections[line.substr(3, line.size() - 6)];
      } else if (section != nullptr) {
        *section += line + '\n';
      } else {
        header.emplace(line.substr(0, line.find(':')), trim(line.substr(line.find(':') + 1)));
      }
    }
  }

  Strings values(const std::string& key) const {
    Strings found;
    for (auto [each, last] = header.equal_range(key); each != last; ++each)
      found.push_back(each->second);
    return found;
  }
};

class Behaviour : public testing::TestWithParam<std::string> {};

TEST_P(Behaviour, Holds) {
  const Case given(source_path("tests/cases/" + GetParam()));
  const Project project;
  for (const auto& [name, content] : given.sections) {
    if (name != "trace" && name != "setup")
      project.write(name == "workflow" ? ".github/workflows/main.yml" : name, content);
  }
  project.commit();
  project.shell(lookup(given.sections, "setup"));
  const auto outcome = project.heddle("run " + join(given.values("args"), " "));
  SCOPED_TRACE(outcome.log());

  EXPECT_EQ(cat(outcome.code), given.header.contains("exit") ? given.values("exit")[0] : "0");
  auto trace = project.trace();
  auto expected = words(lookup(given.sections, "trace"), "\n");
  if (given.header.contains("order")) {
    std::ranges::sort(trace);
    std::ranges::sort(expected);
  }
  EXPECT_EQ(trace, expected);
  for (const auto& text : given.values("log-has"))
    EXPECT_TRUE(contains(outcome.log(), text)) << text;
  for (const auto& text : given.values("log-lacks"))
    EXPECT_FALSE(contains(outcome.log(), text)) << text;
}

INSTANTIATE_TEST_SUITE_P(Cases, Behaviour,
                         testing::ValuesIn(files_in(source_path("tests/cases"), ".case")),
                         [](const auto& each) { return test_name_for(each.param); });

}  // namespace
}  // namespace heddle::test
