// Replays docs/tutorial.md, and the README's session, as a reader would type them.

#include <algorithm>
#include <regex>
#include <vector>

#include "rigs/paths.h"
#include "rigs/project.h"

namespace heddle::test {
namespace {

/// Either a command with the output that a page shows for it, or a file that the page has its
/// reader save.
struct PageStep {
  std::string command;
  std::string file;
  /// The output, or the file's content.
  std::string text;
};

/// In a `console` block, each line after "$ " is a command. Any other block is a file if the
/// paragraph before it ends in "`PATH`:".
std::vector<PageStep> steps_of_page(std::string_view page) {
  const std::regex names_a_file("`([^`]+)`:$");
  std::vector<PageStep> steps;
  std::string prose;
  std::string language;
  bool is_file = false;
  for (const auto& line : split(read_file(source_path(page), kMebibyte), '\n')) {
    if (line.starts_with("```")) {
      language = line.substr(3);
      std::smatch match;
      is_file = !language.empty() && language != "console" &&
                std::regex_search(prose, match, names_a_file);
      if (is_file) steps.push_back({"", match[1], ""});
    } else if (language == "console" && line.starts_with("$ ")) {
      steps.push_back({line.substr(2), "", ""});
    } else if (language == "console" || is_file) {
      steps.at(steps.size() - 1).text += line + '\n';
    } else if (!line.empty()) {
      prose = line;
    }
  }
  return steps;
}

/// Replaces what differs from run to run, or from compiler to compiler.
std::string normalised_output(std::string text) {
  const std::vector<std::pair<std::string, std::string>> rules = {
      {R"(\d{4}-\d\d-\d\dT[\d:.]+Z)", "DATE"},
      {R"((\b[\d.]+m?s( ago)?\b|just now) *)", "TIME "},
      {"STARTED +", "STARTED "},
      {R"(\b[0-9a-f]{7,12}\b)", "ID"},
      {R"((\.cpp:\d+):\d+)", "$1:COLUMN"}};
  for (const auto& [pattern, replacement] : rules)
    text = std::regex_replace(text, std::regex(pattern), replacement);
  return text;
}

class Tutorial : public testing::Test, public Project {
 protected:
  Tutorial() {
    shell("mkdir -p ../bin && ln -s \"$HEDDLE\" ../bin/heddle");
    // The reader's jobs run in the sandbox. Where none can start, they print the same without it.
    if (run_in_bash("bwrap --ro-bind / / --dev /dev --proc /proc --unshare-pid true") == 0)
      environment.erase("HEDDLE_ISOLATION");
  }

  /// A command must exit with 0, unless the page's next command shows its exit code.
  void replay(const std::vector<PageStep>& steps) {
    for (std::size_t at = 0; at < steps.size(); ++at) {
      const auto& step = steps[at];
      if (!step.file.empty()) {
        write(step.file.starts_with("~/") ? home_ + step.file.substr(1)
                                          : resolve_path(folder_, step.file),
              step.text);
        continue;
      }
      const int code = run_in_bash(step.command);
      const bool shows_code = at + 1 < steps.size() && steps[at + 1].command == "echo $?";
      ASSERT_EQ(cat(code, '\n'), shows_code ? steps[++at].text : "0\n") << step.command << '\n'
                                                                        << output_;
      EXPECT_EQ(normalised_output(output_), normalised_output(step.text)) << step.command;
    }
  }

  /// Keeps what a terminal would show, and starts where the last command's `cd` has led.
  int run_in_bash(const std::string& command) {
    const auto script = cat("trap 'pwd >&3' EXIT; exec 3>&2 2>&1\n{ ", command, "\n} 3>&-");
    const auto result = capture({"", {"bash", "-c", script}, environment, folder_});
    folder_ = trim(result.err);
    output_ = replace_all(result.out, home_, "/home/you");
    return result.exit_code;
  }

 private:
  std::string home_ = path("../home");
  std::string folder_ = home_;
  std::string output_;
};

TEST_F(Tutorial, EachCommandPrintsWhatThePageShows) {
  replay(steps_of_page("docs/tutorial.md"));
  EXPECT_THAT(read_file(path("../home/report.html"), kMebibyte), HasSubstr("out of bounds"));
}

TEST_F(Tutorial, TheReadmesSessionIsARunOfItsProject) {
  auto preparation = steps_of_page("docs/tutorial.md");
  preparation.erase(std::ranges::find_if(preparation,
                                         [](const PageStep& step) {
                                           return step.command.starts_with("heddle run ");
                                         }),
                    preparation.end());
  preparation.push_back({"install -D ~/pretend-gpu.yml ~/.config/heddle/config.yml", "", ""});
  ASSERT_NO_FATAL_FAILURE(replay(preparation));

  const auto session = steps_of_page("README.md");
  ASSERT_THAT(session, Not(IsEmpty()));
  replay(session);
}

}  // namespace
}  // namespace heddle::test
