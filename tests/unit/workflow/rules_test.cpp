// Rule names are string literals at the calls that report them, so these tests read the source.

#include "workflow/lint/rules.h"

#include <gmock/gmock.h>

#include <set>

#include "rigs/paths.h"
#include "support/os/glob.h"
#include "workflow/model/diagnostics.h"

namespace heddle::test {
namespace {

/// Adds the rule name of each call in `source` that starts with `call`, if the name is a literal.
void collect_rule_names(std::string_view source, std::string_view call,
                        std::set<std::string>& names) {
  for (auto at = source.find(call); at != kNotFound; at = source.find(call, at + 1)) {
    const auto statement = source.substr(at, source.find(';', at) - at);
    const auto end = statement.find("\",");
    if (end == kNotFound) continue;
    const auto begin = statement.rfind('"', end - 1) + 1;
    if (const auto name = statement.substr(begin, end - begin); is_identifier(name))
      names.emplace(name);
  }
}

/// Returns the rules that the source reports through `method`, ".error(" or ".warning(".
std::set<std::string> rules_reported_by(std::string_view method) {
  std::set<std::string> names;
  for (const auto& path : glob_files({"**/*.cpp"}, source_path("src"), false)) {
    const auto source = read_file(path, kMebibyte);
    collect_rule_names(source, method, names);
    if (method != ".warning(" || file_name(path) != "reference_rules.cpp") continue;
    for (const char* wrapper : {"  warn(", "  require("})
      collect_rule_names(source, wrapper, names);
  }
  return names;
}

TEST(Rules, AreExactlyThoseThatDiagnosticsName) {
  auto reported = rules_reported_by(".error(");
  reported.merge(rules_reported_by(".warning("));
  reported.insert(workflow::unreadable("ci.yml", "it is missing").rule);
  std::set<std::string> listed;
  for (const auto& rule : lint::all_rules()) listed.emplace(rule.name);
  EXPECT_THAT(listed, testing::ContainerEq(reported));
}

TEST(Rules, OfWarningsAreAllInTheManual) {
  const auto manual = read_file(source_path("docs/guides/check.md"), kMebibyte);
  for (const auto& rule : rules_reported_by(".warning("))
    EXPECT_TRUE(contains(manual, cat('`', rule, '`'))) << rule;
}

}  // namespace
}  // namespace heddle::test
