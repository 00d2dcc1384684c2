#include "results/findings/problem_matcher.h"

#include <algorithm>
#include <array>

#include "support/base/units.h"
#include "support/os/files.h"
#include "workflow/expr/json.h"

namespace heddle::results {
namespace {

using Property = std::pair<std::string_view, std::string MatchedProblem::*>;
constexpr std::array kProperties = {Property{"file", &MatchedProblem::file},
                                    Property{"line", &MatchedProblem::line},
                                    Property{"column", &MatchedProblem::column},
                                    Property{"severity", &MatchedProblem::severity},
                                    Property{"code", &MatchedProblem::code},
                                    Property{"message", &MatchedProblem::message},
                                    Property{"fromPath", &MatchedProblem::from_path}};

expr::Value read_json(const std::string& path) {
  try {
    const auto text = read_text_file(path, kMebibyte);
    return trim(text).empty() ? expr::Value() : expr::parse_json(text, expr::JsonDialect::github);
  } catch (const expr::JsonError& error) {
    throw Error(cat(file_name(path), ':', error.line, ':', error.column, ": ", error.what()));
  }
}

}  // namespace

std::vector<ProblemMatcher> ProblemMatcher::read_all(const std::string& path) {
  const auto document = read_json(path);
  const auto& list = document["problemMatcher"];
  if (!document.is_null() && !(document.is_object() && (list.is_null() || list.is_array())))
    throw Error(cat(file_name(path), ": expected an object with a list \"problemMatcher\""));
  std::vector<ProblemMatcher> matchers;
  Strings owners;
  for (const auto& written : list.array()) {
    const auto owner = written["owner"].to_string();
    try {
      if (has_ignoring_case(owners, owner)) throw Error("another has the same owner");
      owners.push_back(owner);
      matchers.push_back(ProblemMatcher(written));
    } catch (const Error& error) {
      throw Error(cat(file_name(path), ": matcher ",
                      owner.empty() ? cat(owners.size()) : quote(owner), ": ", error.what()));
    }
  }
  return matchers;
}

ProblemMatcher::ProblemMatcher(const expr::Value& written)
    : owner_(written["owner"].to_string()),
      defaults_{.severity = written["severity"].to_string(),
                .from_path = written["fromPath"].to_string()} {
  if (owner_.empty()) throw Error("it needs an \"owner\"");
  if (const auto& severity = defaults_.severity;
      !severity.empty() && !has_ignoring_case({"error", "warning", "notice"}, severity))
    throw Error(cat("\"severity\" must be error, warning or notice, not ", quote(severity)));
  const auto& patterns = written["pattern"].array();
  if (patterns.empty()) throw Error("\"pattern\" must be a list of at least one pattern");
  for (const auto& pattern : patterns) add_stage(pattern, &pattern == &patterns.back());
  if (!captures(&MatchedProblem::message)) throw Error("no pattern sets \"message\"");
}

void ProblemMatcher::add_stage(const expr::Value& written, bool is_last) {
  loops_ = written["loop"].truthy() && !equals_ignoring_case(written["loop"].string(), "false");
  if (loops_ && (stages_.empty() || !is_last))
    throw Error("only the last of several patterns may set \"loop\"");
  if (loops_ && written["message"].is_null())
    throw Error("the pattern with \"loop\" must set \"message\"");
  auto& stage = stages_.emplace_back(Stage{Regex(written["regexp"].to_string()), {}});
  for (const auto& [name, member] : kProperties) {
    if (written[name].is_null()) continue;
    if (captures(member)) throw Error(cat(quote(name), " is set twice"));
    const auto group = parse_unsigned(written[name].to_string());
    if (!group || *group >= stage.pattern.group_count()) {
      throw Error(cat(quote(name), " must be the number of a group, from 0 to ",
                      stage.pattern.group_count() - 1));
    }
    stage.captures.emplace_back(member, *group);
  }
}

bool ProblemMatcher::captures(std::string MatchedProblem::* member) const {
  return std::ranges::any_of(stages_, [&](const Stage& stage) {
    return std::ranges::any_of(stage.captures,
                               [&](const auto& each) { return each.first == member; });
  });
}

std::optional<MatchedProblem> ProblemMatcher::match(Stage& stage, std::string_view line,
                                                    const MatchedProblem& before,
                                                    const Excerpt& excerpt) {
  if (!stage.pattern.find_in(line)) return std::nullopt;
  auto problem = before;
  for (const auto& [member, group] : stage.captures) {
    const auto text = stage.pattern.group(group, line);
    const bool is_shown = member == &MatchedProblem::message || member == &MatchedProblem::code;
    if (!text.empty()) problem.*member = is_shown ? excerpt(text) : std::string(text);
  }
  return problem;
}

// Tries the patterns from last to first, so that each sees the state that the previous line left.
// As on GitHub, a pattern keeps its progress while the pattern before it has none.
std::optional<MatchedProblem> ProblemMatcher::take(std::string_view line, Progress& progress,
                                                   const Excerpt& excerpt) {
  const auto last = stages_.size() - 1;
  if (last == 0) return match(stages_[0], line, defaults_, excerpt);
  progress.resize(last);
  if (auto before = std::exchange(progress.back(), std::nullopt)) {
    if (auto problem = match(stages_[last], line, *before, excerpt)) {
      progress.assign(last, std::nullopt);
      if (loops_) progress.back() = std::move(before);
      return problem;
    }
  }
  for (auto at = last - 1; at > 0; --at) {
    if (const auto& before = progress[at - 1])
      progress[at] = match(stages_[at], line, *before, excerpt);
  }
  progress[0] = match(stages_[0], line, defaults_, excerpt);
  return std::nullopt;
}

}  // namespace heddle::results
