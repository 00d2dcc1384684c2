// Holds the manual's examples to the program.

#include "support/paths.h"
#include "support/project.h"

namespace heddle::test {
namespace {

/// The content of each fenced block in `language`, with the last heading above it.
std::vector<std::pair<std::string, std::string>> blocks_in(const std::string& page,
                                                           std::string_view language) {
  std::vector<std::pair<std::string, std::string>> blocks;
  std::string heading;
  bool inside = false;
  for (const auto& line : split(read_file(source_path("docs/" + page), kMebibyte), '\n')) {
    if (line.starts_with("```")) {
      inside = line.substr(3) == language;
      if (inside) blocks.emplace_back(heading, "");
    } else if (inside) {
      blocks.back().second += line + '\n';
    } else if (line.starts_with("##")) {
      heading = words(line, "#` ").at(0);
    }
  }
  return blocks;
}

std::string side_of(const std::string& diff, char sign) {
  std::string text;
  for (const auto& line : split(diff, '\n')) {
    if (line.starts_with(' ') || line.starts_with(sign)) text += line.substr(1) + '\n';
  }
  return text;
}

TEST(Docs, EachGpuWarningHasAnExampleAndAFix) {
  const Project project;
  const auto examples = blocks_in("check.md", "diff");
  EXPECT_EQ(examples.size(), 6U);
  for (const auto& [rule, diff] : examples) {
    project.write_workflow(side_of(diff, '-'));
    EXPECT_THAT(project.heddle("check").out,
                AllOf(HasSubstr('[' + rule + ']'), HasSubstr("0 errors and 1 warning ")));
    project.write_workflow(side_of(diff, '+'));
    EXPECT_EQ(project.heddle("check").out, "No problems in 1 file.\n");
  }
}

TEST(Docs, TheSettingsExamplesAreValid) {
  const Project project;
  const auto examples = blocks_in("settings.md", "yaml");
  project.write("cloud", "#!/bin/sh\n");
  project.write("config.yml", examples.at(0).second);
  project.write("heddle.yml", examples.at(1).second);
  EXPECT_EQ(project.heddle("check config.yml heddle.yml").out, "No problems in 2 files.\n");
}

TEST(Docs, ThePlanExampleIsWhatThePlanPrints) {
  const Project project;
  project.write(".github/workflows/gpu.yml", R"(on:
  pull_request:
    paths: [src/**]
jobs:
  build: {runs-on: ubuntu-latest, steps: [run: make]}
  test:
    needs: build
    if: contains(github.event.pull_request.labels.*.name, 'gpu') && !github.event.pull_request.draft
    runs-on: h100
    steps: [run: make test]
)");
  project.commit();
  project.write("src/scan.cu", "");
  const auto example = blocks_in("plan.md", "console").at(0).second;
  const auto command = first_line(example);
  EXPECT_EQ(project.heddle(std::string(without_prefix(command, "$ heddle "))).out,
            example.substr(command.size() + 1));
}

}  // namespace
}  // namespace heddle::test
