#include "workflow/model/filter_pattern.h"

#include <gtest/gtest.h>

#include "support/base/error.h"

namespace heddle::test {
namespace {

using workflow::FilterPattern;

TEST(FilterPattern, MatchesAsGitHubDocuments) {
  struct Row {
    const char* pattern;
    const char* matching;
    const char* others;
  };
  for (const auto& [pattern, matching, others] :
       std::vector<Row>{{"gpu/*", "gpu/a gpu/", "gpu/a/b gpu xgpu/a"},
                        {"gpu/**", "gpu/a gpu/a/b", "gpu gpus/a"},
                        {"*", "main .hidden", "a/b"},
                        {"**", "main a/b/c", ""},
                        {"*.cuh?", "a.cu a.cuh", "a.c a.cuhh src/a.cu"},
                        {"**.cu", "a.cu src/deep/a.cu", "a.cuh"},
                        {"**/README.md", "README.md a/b/README.md", "xREADME.md a/xREADME.md"},
                        {"docs/**/*.md", "docs/a.md docs/x/y/a.md", "a.md docs.md"},
                        {"**/kernels/**", "kernels/a src/kernels/a/b", "mykernels/a"},
                        {"v[12].[0-9]+.[0-9]+", "v1.10.1 v2.0.0", "v3.0.0 v1..1 v1x1x1"},
                        {"[CB]at", "Cat Bat", "cat"},
                        {"c\\+\\+/*", "c++/a", "c/a cc/a"},
                        {"é*", "été", "ete"}}) {
    for (const auto& name : words(matching))
      EXPECT_TRUE(FilterPattern(pattern).matches(name)) << pattern << ' ' << name;
    for (const auto& name : words(others))
      EXPECT_FALSE(FilterPattern(pattern).matches(name)) << pattern << ' ' << name;
  }
}

TEST(FilterPattern, RefusesMalformedPatterns) {
  for (const char* pattern : {"+a", "a*?", "[abc", "[]", "[z-a]"})
    EXPECT_THROW(FilterPattern{pattern}, Error) << pattern;
}

TEST(FilterPattern, DoesNotBacktrack) {
  std::string pattern;
  for (int stars = 0; stars < 60; ++stars) pattern += "**a";
  EXPECT_FALSE(FilterPattern(pattern + "b").matches(std::string(500, 'a')));
}

TEST(Filter, LetsTheLastMatchingPatternDecide) {
  const workflow::Filter filter({"src/**", "!src/**.md", "src/API.md"});
  EXPECT_TRUE(filter.selects("src/a.cu"));
  EXPECT_FALSE(filter.selects("src/notes.md"));
  EXPECT_TRUE(filter.selects("src/API.md"));
  EXPECT_FALSE(filter.selects("README.md"));
}

}  // namespace
}  // namespace heddle::test
