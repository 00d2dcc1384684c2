#include <algorithm>

#include "workflow/lint/expressions.h"
#include "workflow/lint/passes.h"

namespace heddle::lint {
namespace {

using expr::Expression;
using Kind = Expression::Kind;

/// Returns the context paths that anyone who can open an issue or a pull request controls.
const std::vector<Strings>& untrusted_paths() {
  static const auto paths = [] {
    std::vector<Strings> all = {{"github", "head_ref"}};
    for (const auto& path : words(
             "issue.title issue.body pull_request.title pull_request.body pull_request.head.ref "
             "pull_request.head.label pull_request.head.repo.default_branch "
             "pull_request.head.repo.description comment.body review.body review_comment.body "
             "discussion.title discussion.body pages.*.page_name commits.*.message "
             "commits.*.author.name commits.*.author.email commits.*.committer.name "
             "commits.*.committer.email head_commit.message head_commit.author.name "
             "head_commit.author.email head_commit.committer.name head_commit.committer.email "
             "workflow_run.head_branch workflow_run.display_title workflow_run.head_commit.message "
             "workflow_run.head_commit.author.name workflow_run.head_commit.author.email "
             "workflow_run.pull_requests.*.head.ref")) {
      all.push_back(split("github.event." + path, '.'));
    }
    return all;
  }();
  return paths;
}

/// Whether `path` reads untrusted text. With `as_json`, an object that contains such text counts
/// too.
bool is_untrusted(const Strings& path, bool as_json) {
  return std::ranges::any_of(untrusted_paths(), [&](const Strings& untrusted) {
    return (path.size() == untrusted.size() || (as_json && path.size() < untrusted.size())) &&
           std::equal(path.begin(), path.end(), untrusted.begin(), equals_ignoring_case);
  });
}

/// Returns the subexpression whose untrusted text can reach the value of `node`, or null.
const Expression* find_taint(const Expression& node, bool as_json) {
  if (const auto path = access_path(node); !path.empty())
    return is_untrusted(path, as_json) ? &node : nullptr;
  const bool passes_text =
      node.kind == Kind::any_of || node.kind == Kind::all_of ||
      (node.kind == Kind::call && has({"format", "join", "tojson", "fromjson", "case"}, node.name));
  if (!passes_text) return nullptr;
  // An operand of `&&` other than the last becomes the value only when it is empty.
  for (auto at = node.kind == Kind::all_of ? node.operands.size() - 1 : 0;
       at < node.operands.size(); ++at) {
    if (const auto* found = find_taint(node.operands[at], as_json || node.name == "tojson"))
      return found;
  }
  return nullptr;
}

}  // namespace

void check_injection(const workflow::Node& script, const workflow::Reporter& reporter) {
  for_each_expression(script, "", [&](const workflow::Node& node, const Expression& expression) {
    const auto* tainted = find_taint(expression, false);
    if (tainted == nullptr) return;
    reporter.warning(node.position_of(tainted->begin, *reporter.source()), "script-injection",
                     cat("anyone can choose the text of ", to_text(*tainted),
                         ", and here it becomes part of the script"),
                     "pass it through \"env\" and read the variable");
  });
}

}  // namespace heddle::lint
