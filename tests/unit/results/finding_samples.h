#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "protocol/results.h"

namespace heddle::test {

/// A tool's output, and the findings that are to be read from it.
struct FindingSample {
  std::string_view name;
  std::string_view text;
  /// The findings as `outline` writes them.
  std::string_view expected;
};
using FindingSamples = std::vector<FindingSample>;

[[nodiscard]] FindingSamples valgrind_samples();
[[nodiscard]] FindingSamples compute_sanitizer_samples();
[[nodiscard]] FindingSamples compiled_sanitizer_samples();
[[nodiscard]] FindingSamples diagnostic_samples();
/// Returns the samples of all four functions above.
[[nodiscard]] FindingSamples text_samples();

[[nodiscard]] std::string outline(const protocol::Results& results);

// `pick_up_to` and `mutilated` make random choices, so only a property may call them.
[[nodiscard]] std::size_t pick_up_to(std::size_t most);
[[nodiscard]] std::string mutilated(std::string_view whole);

}  // namespace heddle::test
