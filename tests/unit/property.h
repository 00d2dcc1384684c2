#pragma once

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <sstream>

#include "support/os/environment.h"

namespace heddle::test {

/// Checks a RapidCheck property with a fixed seed. `HEDDLE_TEST_SEED` chooses another.
template <typename Property>
void check_property(int cases, Property property) {
  const auto seed = get_variable("HEDDLE_TEST_SEED");
  rc::detail::TestParams parameters;
  parameters.seed = seed.empty() ? 20'260'101 : std::stoull(seed);
  parameters.maxSuccess = cases;
  const auto result =
      rc::detail::checkTestable(std::move(property), rc::detail::TestMetadata{}, parameters);
  std::ostringstream report;
  rc::detail::printResultMessage(result, report);
  EXPECT_TRUE(result.template is<rc::detail::SuccessResult>()) << report.str();
}

/// A number from `low` to `high`, both included, whatever the size of the case.
inline int pick(int low, int high) {
  return *rc::gen::resize(100, rc::gen::inRange(low, high + 1));
}

template <typename Items>
auto pick_from(const Items& items) {
  return items[static_cast<std::size_t>(pick(0, static_cast<int>(items.size()) - 1))];
}

}  // namespace heddle::test
