// Runs the cases of tests/cases; their README gives the format.

#include "rigs/cases.h"
#include "rigs/paths.h"
#include "rigs/project.h"

namespace heddle::test {
namespace {

std::string name_of_case(const testing::TestParamInfo<std::string>& each) {
  return test_name_for(without_prefix(each.param, "heddle/"));
}

using Behaviour = testing::TestWithParam<std::string>;

TEST_P(Behaviour, Holds) {
  expect_case_to_pass(GetParam(), "", inherited_environment());
}

INSTANTIATE_TEST_SUITE_P(Cases, Behaviour, testing::ValuesIn(cases_in("heddle")), name_of_case);

class SharedCase : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override { SKIP_UNLESS_CASE_CAN_RUN(GetParam()); }
};

TEST_P(SharedCase, Passes) {
  expect_case_to_pass(GetParam(), "", inherited_environment());
}

TEST_P(SharedCase, PassesInTheSandbox) {
  const auto probe = words("bwrap --ro-bind / / --dev /dev --proc /proc --unshare-pid true");
  if (capture({"", probe, inherited_environment(), ""}).exit_code != 0)
    GTEST_SKIP() << "skipped: the sandbox cannot start here; \"heddle doctor\" says why";
  expect_case_to_pass(GetParam(), "--mount {scratch}", inherited_environment());
}

INSTANTIATE_TEST_SUITE_P(Conformance, SharedCase,
                         testing::ValuesIn(cases_in("runtime reported pipelines")), name_of_case);

}  // namespace
}  // namespace heddle::test
