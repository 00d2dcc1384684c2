#include <gmock/gmock.h>

#include "support/os/process.h"
#include "workflow/expr/json.h"
#include "workflow/expr/template.h"

namespace heddle::test {
namespace {

using expr::JsonDialect;

std::string value_of(std::string_view text) {
  const auto contexts =
      expr::parse_json(R"({"m": {"Name": "gpu", "list": [1, 2]}})", JsonDialect::standard);
  return expr::to_json(expr::Template(text).evaluate(expr::Bindings::of(contexts.object())));
}

TEST(Template, KeepsTheTypeOnlyOfASingleExpression) {
  EXPECT_EQ(value_of("${{ m.list }}"), "[1,2]");
  EXPECT_EQ(value_of(" ${{ m.list }}"), R"(" Array")");
  EXPECT_EQ(value_of("${{ m.name }}-${{ 1.50 }}{0}"), R"("gpu-1.5{0}")");
  EXPECT_EQ(value_of("${{ '}} ${{' }}"), R"("}} ${{")");
}

TEST(Expression, FormatsNumbersAsDotNetDoes) {
  EXPECT_EQ(expr::Value(1345678912345678912.0).to_string(), "1.34567891234568E+18");
  EXPECT_EQ(expr::Value(0.00001).to_string(), "1E-05");
  EXPECT_EQ(expr::Value(0.1 + 0.2).to_string(), "0.3");
}

TEST(Expression, IsWrittenOutAgainWithItsMeaning) {
  for (const char* text :
       {"!(a.b == 'it''s') && (c || d[0].*.e)", "fromJSON(a['x y']).b >= 2", "a && b || c"}) {
    EXPECT_EQ(to_text(expr::parse_expression(text)), text);
  }
}

TEST(Expression, RefusesEndlessBracketsWithoutOverflowingTheStack) {
  EXPECT_THROW(static_cast<void>(expr::parse_expression(std::string(20'000, '('))),
               expr::SyntaxError);
}

TEST(Json, FromJsonTakesWhatGitHubTakes) {
  EXPECT_EQ(value_of("${{ fromJSON('{include: [{''a'': 1},], /* note */ }') }}"),
            R"({"include":[{"a":1}]})");
  EXPECT_THROW(value_of("${{ fromJSON('') }}"), expr::EvaluationError);
  EXPECT_THROW(value_of("${{ fromJSON('True') }}"), expr::EvaluationError);
}

TEST(Json, SaysWhereAFileIsWrongWithoutQuotingIt) {
  try {
    static_cast<void>(expr::parse_json("{\n  \"a\": hunter2\n}", JsonDialect::standard));
    FAIL();
  } catch (const expr::JsonError& error) {
    EXPECT_EQ(cat(error.line, ':', error.column, ' ', error.what()), "2:8 expected a JSON value");
  }
  for (const char* text : {"{'a': 1}", "[1,]", "[NaN]", "\"a", "\"\\u12\"", "1 2", "\"\\"}) {
    EXPECT_THROW(static_cast<void>(expr::parse_json(text, JsonDialect::standard)), expr::JsonError)
        << text;
  }
}

TEST(Json, KeepsEveryByteAndDecodesSurrogates) {
  std::string bytes;
  for (int byte = 0; byte < 256; ++byte) bytes += static_cast<char>(byte);
  EXPECT_EQ(expr::parse_json(expr::to_json(bytes), JsonDialect::standard).string(), bytes);
  EXPECT_EQ(expr::parse_json(R"("\ud83d\ude80\u00e9")", JsonDialect::standard).string(), "🚀é");
}

TEST(Json, HalfASurrogatePairLosesNoOtherCharacter) {
  for (const auto dialect : {JsonDialect::standard, JsonDialect::lenient, JsonDialect::github}) {
    for (const auto& [text, expected] : {std::pair{R"("\ud83d\u0041")", "\uFFFDA"},
                                         {R"("\ud83dA")", "\uFFFDA"},
                                         {R"("\ud83d\n")", "\uFFFD\n"},
                                         {R"("\ud83d\ud83d\ude80")", "\uFFFD🚀"},
                                         {R"("\ude80\ud83d")", "\uFFFD\uFFFD"}})
      EXPECT_EQ(expr::parse_json(text, dialect).string(), expected) << text;
  }
}

TEST(Json, TheStandardDialectRefusesWhatOnlyGitHubTakes) {
  for (const auto& [text, as_github] : {std::pair{"+1", "1"},
                                        {"01", "1"},
                                        {"-01", "-1"},
                                        {"1.", "1"},
                                        {".5", "0.5"},
                                        {"-.5", "-0.5"},
                                        {"1.e2", "100"},
                                        {"0x10", "16"},
                                        {"\f1", "1"},
                                        {"1\v", "1"},
                                        {R"("\'")", R"("'")"},
                                        {"\"\t\"", R"("\t")"},
                                        {"\"\r\"", R"("\r")"},
                                        {"\"\x1f\"", R"("\u001f")"},
                                        {R"({"a": 1, "A": 2, "a": 3})", R"({"a":3})"}}) {
    EXPECT_THROW(static_cast<void>(expr::parse_json(text, JsonDialect::standard)), expr::JsonError)
        << text;
    EXPECT_EQ(expr::to_json(expr::parse_json(text, JsonDialect::github)), as_github);
  }
  EXPECT_EQ(expr::to_json(expr::parse_json(" \t\r\n[0, -0, 10, -1.50, 0e0, 1E+2, 25e-01, \"\x7f\"]",
                                           JsonDialect::standard)),
            "[0,0,10,-1.5,0,100,2.5,\"\x7f\"]");
}

TEST(Json, KeysThatDifferInCaseAreOneOnlyInExpressions) {
  for (const int others : {0, 100}) {
    std::string text = R"({"path":1,"PATH":2,)";
    for (int key = 0; key < others; ++key) text += cat("\"k", key, "\":0,");
    text += R"("Path":3})";
    for (const auto dialect : {JsonDialect::standard, JsonDialect::lenient}) {
      const auto value = expr::parse_json(text, dialect);
      EXPECT_EQ(expr::to_json(value), text);
      EXPECT_EQ(
          expr::to_json(expr::Array{value["path"], value["PATH"], value["Path"], value["paTH"]}),
          "[1,2,3,1]");
    }
    const MemoryFile file(text);
    EXPECT_EQ(expr::read_json_context(cat("/proc/self/fd/", file.fd()))["PATH"].to_string(), "3");
  }
  EXPECT_EQ(value_of(R"(${{ fromJSON('{"a": 1, "A": 2}') }})"), R"({"a":2})");
}

TEST(Object, FindsKeysInAnyCaseAtAnySize) {
  expr::Object object;
  for (int key = 0; key < 200; ++key) {
    object.set(cat("Key", key), key);
    ASSERT_NE(object.find(cat("KEY", key / 2)), nullptr);
    EXPECT_EQ(object.find(cat("KEY", key / 2))->to_string(), cat(key / 2));
  }
}

}  // namespace
}  // namespace heddle::test
