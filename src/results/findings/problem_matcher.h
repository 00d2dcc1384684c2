#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "results/findings/regex.h"
#include "workflow/expr/value.h"

namespace heddle::results {

/// What a matcher's groups have captured.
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
  /// How far one stream has come: what each pattern but the last has just matched. Empty at first.
  using Progress = std::vector<std::optional<MatchedProblem>>;

  /// Throws `Error` for what GitHub's runner refuses.
  [[nodiscard]] static std::vector<ProblemMatcher> read_all(const std::string& path);

  [[nodiscard]] const std::string& owner() const { return owner_; }

  /// Gives the text that may be shown of a part of the line.
  using Excerpt = std::function<std::string(std::string_view part)>;

  /// The problem that `line` completes, whose message and code have passed through `excerpt`.
  /// Throws `Error` if a pattern runs away.
  [[nodiscard]] std::optional<MatchedProblem> take(std::string_view line, Progress& progress,
                                                   const Excerpt& excerpt);

 private:
  struct Stage {
    Regex pattern;
    /// The group that fills each member.
    std::vector<std::pair<std::string MatchedProblem::*, std::size_t>> captures;
  };

  explicit ProblemMatcher(const expr::Value& written);
  void add_stage(const expr::Value& written, bool is_last);
  [[nodiscard]] bool captures(std::string MatchedProblem::* member) const;
  /// `before`, with what the stage finds in `line`.
  [[nodiscard]] static std::optional<MatchedProblem> match(Stage& stage, std::string_view line,
                                                           const MatchedProblem& before,
                                                           const Excerpt& excerpt);

  std::string owner_;
  /// Only `severity` and `from_path` are set.
  MatchedProblem defaults_;
  std::vector<Stage> stages_;
  bool loops_ = false;
};

}  // namespace heddle::results
