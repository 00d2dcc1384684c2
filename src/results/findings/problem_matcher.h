#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "results/findings/regex.h"
#include "workflow/expr/value.h"

namespace heddle::results {

/// The text that the groups of a problem matcher have captured.
struct MatchedProblem {
  std::string file;
  std::string line;
  std::string column;
  std::string severity;
  std::string code;
  std::string message;
  std::string from_path;
};

/// One of GitHub's problem matchers: patterns for a line, or for several lines in a row.
class ProblemMatcher {
 public:
  /// The matching state of one stream: for each pattern but the last, what it has just matched. The
  /// state starts empty.
  using Progress = std::vector<std::optional<MatchedProblem>>;

  /// Reads the matchers in a JSON file. Throws `Error` for a file that GitHub's runner rejects.
  [[nodiscard]] static std::vector<ProblemMatcher> read_all(const std::string& path);

  [[nodiscard]] const std::string& owner() const { return owner_; }

  /// Takes a part of the line, and returns the text that may be shown for that part.
  using Excerpt = std::function<std::string(std::string_view part)>;

  /// Returns the problem that `line` completes, if any, with `excerpt` applied to its message and
  /// code. Throws `Error` if a pattern takes too much time or memory.
  [[nodiscard]] std::optional<MatchedProblem> take(std::string_view line, Progress& progress,
                                                   const Excerpt& excerpt);

 private:
  struct Stage {
    Regex pattern;
    /// For each captured member of `MatchedProblem`, the number of the group that fills it.
    std::vector<std::pair<std::string MatchedProblem::*, std::size_t>> captures;
  };

  explicit ProblemMatcher(const expr::Value& written);
  void add_stage(const expr::Value& written, bool is_last);
  [[nodiscard]] bool captures(std::string MatchedProblem::* member) const;
  /// Returns `before` plus what the stage captures in `line`, or nullopt if `line` does not match.
  [[nodiscard]] static std::optional<MatchedProblem> match(Stage& stage, std::string_view line,
                                                           const MatchedProblem& before,
                                                           const Excerpt& excerpt);

  std::string owner_;
  /// The matcher's default `severity` and `from_path`. The other members are empty.
  MatchedProblem defaults_;
  std::vector<Stage> stages_;
  bool loops_ = false;
};

}  // namespace heddle::results
