#pragma once

#include <string>
#include <string_view>

#include "support/base/text.h"
#include "support/os/environment.h"

namespace heddle::test {

/// The cases in these folders of tests/cases, as "FOLDER/FILE". `folders` has spaces between them.
[[nodiscard]] Strings cases_in(std::string_view folders);

/// The names of the shards that the conformance cases are cut into, for a rig that is slow to
/// start: numbers, and "pipelines".
[[nodiscard]] Strings conformance_shards();
[[nodiscard]] Strings cases_of_shard(const std::string& shard);

/// Why a case or shard cannot run on this machine; empty if it can.
[[nodiscard]] std::string reason_to_skip(std::string_view name);

/// Fails the test unless the case passes, and returns heddle's output. `where` has the flags that
/// say where jobs run; without any they run directly on the host.
std::string expect_case_to_pass(const std::string& name, const std::string& where,
                                const StringMap& environment);

}  // namespace heddle::test

#define SKIP_UNLESS_CASE_CAN_RUN(name)                                         \
  if (const auto reason = heddle::test::reason_to_skip(name); !reason.empty()) \
  GTEST_SKIP() << "skipped: " << reason
