// Runs `heddle eval` on GitHub's own expression tests. A file maps the names of groups to lists of
// {expr, contexts, result: {kind, value}}, or of {expr, contexts, err: {kind, value}}.

#include "rigs/paths.h"
#include "rigs/project.h"
#include "workflow/expr/json.h"

namespace heddle::test {
namespace {

class SharedExpressions : public testing::TestWithParam<std::string> {};

void check_expression(const expr::Value& given, const TemporaryFolder& folder) {
  SCOPED_TRACE(given["expr"].string());
  folder.write("contexts.json", expr::to_json(given["contexts"].object()));
  const auto result =
      capture({program_path(),
               {"heddle", "eval", given["expr"].string(), "--contexts", "contexts.json"},
               {},
               folder.path()});
  if (given["err"].is_object()) {
    EXPECT_EQ(result.exit_code, 2) << result.out;
    // Only an error found before evaluating points at a place.
    EXPECT_EQ(result.err.ends_with("^\n"), given["err"]["kind"].string() != "evaluation")
        << result.err;
    return;
  }
  EXPECT_EQ(result.out, expr::to_pretty_json(given["result"]["value"]) + '\n') << result.err;
}

TEST_P(SharedExpressions, Evaluate) {
  SKIP_WITHOUT_SHARED_DATA();
  const TemporaryFolder folder;
  const auto groups =
      expr::read_json_object(shared_path("conformance/expressions/" + GetParam()), GetParam());
  EXPECT_FALSE(groups.object().empty());
  for (const auto& [name, cases] : groups.object()) {
    for (const auto& given : cases.array()) check_expression(given, folder);
  }
}

INSTANTIATE_TEST_SUITE_P(Conformance, SharedExpressions,
                         testing::ValuesIn(files_in(shared_path("conformance/expressions"),
                                                    ".json")),
                         [](const auto& each) { return test_name_for(each.param); });

}  // namespace
}  // namespace heddle::test
