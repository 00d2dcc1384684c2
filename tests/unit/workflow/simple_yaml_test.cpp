#include "workflow/model/simple_yaml.h"

#include "protocol/codec.h"
#include "rigs/paths.h"
#include "unit/property.h"
#include "unit/workflows.h"
#include "workflow/model/yaml.h"

namespace heddle::test {
namespace {

/// With every position.
std::string dump(const workflow::Node& node) {
  return expr::to_json(protocol::encode(node));
}

std::string by_libyaml(const std::string& text) {
  workflow::Diagnostics problems;
  const auto root = workflow::parse_any_yaml({source_of(text), problems});
  return problems.empty() ? dump(root) : render(problems);
}

constexpr std::string_view kEveryForm = R"(---
# comment
name: a b#c # note
on:
  push:
    branches: [main, 'a b', "c" , 1.10]
    tags:
    - v1

    -  -x
null: ~
flow: {a: [1, {b: c}], d: e f}

jobs:
  a:
    if: one ||
      (two)
    steps:
      - run: |
          a: b
            # c

          d
        with:
          text: >- # folded
            one
            two

              three
            four
          own:
            'line'
      - - nested
)";

TEST(SimpleYaml, ReadsEachOfItsFormsAsLibyamlDoes) {
  EXPECT_EQ(dump(workflow::read_simple_yaml(kEveryForm)), by_libyaml(std::string(kEveryForm)));
}

TEST(SimpleYaml, AgreesWithLibyamlOrDeclinesAfterAnyEdit) {
  const Strings pieces = {" ",  " ",  "  ",  "\n",  "\n",  "\n  ", "\n    ", "- ",  ": ", ":",
                          " #", "#",  "'",   "\"",  "|",   ">",    "-",      "+",   "[",  "]",
                          ",",  "{",  "}",   "a",   "b: ", "1",    "\\",     "&a ", "*a", "!",
                          "? ", "\t", "---", "...", "%",   "@",    "~",      "<<: "};
  int accepted = 0;
  check_property(20'000, [&] {
    std::string text(kEveryForm.substr(
        0, static_cast<std::size_t>(pick(10, 2 * static_cast<int>(kEveryForm.size())))));
    for (int edits = pick(1, 3); edits > 0; --edits) {
      const auto at = static_cast<std::size_t>(pick(0, static_cast<int>(text.size())));
      text.replace(at, static_cast<std::size_t>(pick(0, 2)),
                   pick(0, 3) == 0 ? "" : pick_from(pieces));
    }
    if (const auto simple = workflow::read_simple_yaml(text)) {
      ++accepted;
      RC_LOG() << text;
      RC_ASSERT(dump(simple) == by_libyaml(text));
    }
  });
  EXPECT_GT(accepted, 2000);
}

TEST(SimpleYaml, ReadsTheReferencePipelinesAsLibyamlDoes) {
  SKIP_WITHOUT_SHARED_DATA();
  for (const auto& name : files_in(shared_path("pipelines"), ".yml")) {
    const auto text = read_file(shared_path("pipelines/" + name), kMebibyte);
    EXPECT_EQ(dump(workflow::read_simple_yaml(text)), by_libyaml(text)) << name;
  }
}

}  // namespace
}  // namespace heddle::test
