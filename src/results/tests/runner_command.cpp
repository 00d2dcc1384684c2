#include "results/tests/runner_command.h"

#include <algorithm>
#include <span>

#include "results/format/report_text.h"
#include "support/base/text.h"
#include "support/os/files.h"

namespace heddle::results {
namespace {

constexpr std::string_view kWrappers =
    "timeout env time exec nice nohup stdbuf sudo xvfb-run uv poetry pipenv pixi conda micromamba "
    "coverage compute-sanitizer valgrind mpirun mpiexec srun";
/// The wrappers' options whose value could be mistaken for the program.
constexpr std::string_view kOptionsWithValue =
    "-s --signal -n --name -p -u --with --extra --group --tool --log-file";
constexpr std::string_view kOptionsThatRunNoTest =
    "--version -V --help -h --co --collect-only --collectonly --fixtures --fixtures-per-test "
    "--markers --cache-show --setup-plan --setup-only -l -N --show-only --gtest_list_tests";

/// Splits a command into words and removes the quotes. Text in parentheses stays in one word.
Strings shell_words(std::string_view command) {
  Strings all(1);
  char quote_mark = 0;
  int depth = 0;
  for (const char c : command) {
    if (c == quote_mark) {
      quote_mark = 0;
    } else if (quote_mark != 0) {
      all.back() += c;
    } else if (c == '"' || c == '\'') {
      quote_mark = c;
    } else if (!is_space(c) || depth > 0) {
      depth += static_cast<int>(c == '(') - static_cast<int>(c == ')');
      all.back() += c;
    } else {
      all.emplace_back();
    }
  }
  std::erase(all, "");
  return all;
}

Runner runner_for(const std::string& program, std::span<const std::string> all_words) {
  const auto has_word = [&](const auto& fits) { return std::ranges::any_of(all_words, fits); };
  if (among(program, "echo printf export for case [ [[ test") ||
      has_word([](const std::string& word) {
        return among(word, kOptionsThatRunNoTest) || word.starts_with("--list");
      }))
    return Runner::none;
  if (among(program, "pytest pytest-3 py.test")) return Runner::pytest;
  // A program that is not the user's own, such as cmake or docker, may only pass --gtest_brief on.
  const bool is_local = has_word([&](const std::string& word) {
    return word.ends_with('/' + program) || (word == program && word.starts_with('$'));
  });
  const bool is_named_so =
      program.find_first_of(".$") == kNotFound &&
      std::ranges::any_of(words(ascii_lower(program), "-_"), [](const std::string& word) {
        return among(word, "test tests unittest unittests gtest gtests ctest");
      });
  if ((is_local || is_named_so) && !contains(program, ".") &&
      has_word([](const std::string& word) { return word.starts_with("--gtest_brief"); }))
    return Runner::brief_googletest;
  return is_named_so ? Runner::other : Runner::none;
}

}  // namespace

RunnerCommand read_runner_command(std::string_view command) {
  const auto all = shell_words(command);
  RunnerCommand read;
  bool is_wrapped = false;
  for (std::size_t at = 0; at < all.size(); ++at) {
    const auto& word = all[at];
    const auto name = file_name(word);
    const bool runs_module = at + 1 < all.size() && all[at + 1] == "-m" &&
                             (name.starts_with("python") || word.starts_with('$'));
    if (among(name, kWrappers) || runs_module) {
      is_wrapped = true;
      read.has_timeout = read.has_timeout || name == "timeout";
    } else if (is_wrapped && (word.starts_with('-') || is_digit(word[0]) || word == "run")) {
      at += among(word, kOptionsWithValue) ? 1U : 0U;
    } else if (!contains(word, "=")) {
      read.program = clipped(name);
      read.runner = runner_for(name, all);
      break;
    }
  }
  return read;
}

}  // namespace heddle::results
