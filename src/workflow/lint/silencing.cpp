#include "workflow/lint/silencing.h"

#include <algorithm>
#include <map>

#include "support/base/text.h"
#include "workflow/lint/rules.h"

namespace heddle::lint {
namespace {

/// One `# heddle: ignore` comment.
struct Silence {
  workflow::Position comment;
  Strings rules;
  /// The first and last line that the comment covers.
  int first = 0;
  int last = 0;
};

bool is_content(const std::string& line) {
  return !trim(line).empty() && !trim(line).starts_with('#');
}

/// Returns the last line of the YAML block that starts at line `start`. Both count from 0.
std::size_t block_end(const Strings& lines, std::size_t start) {
  const auto indent = lines[start].find_first_not_of(' ');
  const bool is_item = trim(lines[start]).starts_with('-');
  auto end = start;
  for (auto at = start + 1; at < lines.size(); ++at) {
    if (!is_content(lines[at])) continue;
    // A list may stand at the same indentation as its key.
    const auto own =
        lines[at].find_first_not_of(' ') + (!is_item && trim(lines[at]).starts_with('-') ? 1 : 0);
    if (own <= indent) break;
    end = at;
  }
  return end;
}

std::vector<Silence> read_comments(const std::string& text) {
  std::vector<Silence> silences;
  if (!contains(text, "heddle:")) return silences;
  const auto lines = split(text, '\n');
  for (std::size_t index = 0; index < lines.size(); ++index) {
    const auto& line = lines[index];
    const auto mark = line.find("heddle:", line.find('#'));
    const auto directive = mark == kNotFound ? "" : trim(std::string_view(line).substr(mark + 7));
    const auto open = directive.find('[');
    const bool whole_file = directive.starts_with("ignore-file");
    if (!directive.starts_with("ignore")) continue;
    auto start = index;
    while (start + 1 < lines.size() && !is_content(lines[start])) ++start;
    silences.push_back(
        {{static_cast<int>(index) + 1, static_cast<int>(mark) + 1},
         open == kNotFound
             ? Strings()
             : words(directive.substr(open + 1, directive.find(']') - open - 1), ", "),
         whole_file ? 0 : static_cast<int>(start) + 1,
         static_cast<int>(whole_file ? lines.size() : block_end(lines, start) + 1)});
  }
  return silences;
}

}  // namespace

void drop_silenced(workflow::Diagnostics& diagnostics, const config::RepositorySettings& settings) {
  const auto everywhere = settings.root()["check"]["ignore"].texts();
  std::map<const workflow::SourceFile*, std::vector<Silence>> comments;
  std::erase_if(diagnostics, [&](const workflow::Diagnostic& each) {
    if (each.severity == workflow::Severity::error) return false;
    const auto [known, is_new] = comments.try_emplace(each.source.get());
    if (is_new) known->second = read_comments(each.source->text);
    return has(everywhere, each.rule) ||
           std::ranges::any_of(known->second, [&](const Silence& silence) {
             return has(silence.rules, each.rule) && each.position.line >= silence.first &&
                    each.position.line <= silence.last;
           });
  });
}

void check_rule_name(const std::string& name, workflow::Position position,
                     const workflow::Reporter& reporter) {
  Strings names;
  for (const auto& rule : all_rules()) names.emplace_back(rule.name);
  if (has(names, name)) return;
  reporter.warning(position, "unknown-rule", cat("there is no rule ", quote(name)),
                   closest(name, names).empty() ? "each warning ends with its rule's name"
                                                : suggest(name, names));
}

void check_silencing_comments(const workflow::Reporter& reporter) {
  for (const auto& silence : read_comments(reporter.source()->text)) {
    if (silence.rules.empty())
      reporter.warning(silence.comment, "unknown-rule", "this comment names no rule",
                       "write # heddle: ignore[RULE]");
    for (const auto& name : silence.rules) check_rule_name(name, silence.comment, reporter);
  }
}

}  // namespace heddle::lint
