#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_set>

namespace heddle::job {

/// Hides the pieces of secrets that a reader leaves when it splits or shortens a line.
///
/// Only secrets that the job has printed count, and only a piece of eight bytes or more at the edge
/// of a text, so that names which merely resemble a secret stay as they are.
class SecretFragments {
 public:
  /// `occurrence` is a secret as it stood in the text that is read.
  void note(std::string_view occurrence);
  [[nodiscard]] std::string mask(std::string text) const;

 private:
  /// Every eight bytes in a row of the occurrences.
  std::unordered_set<std::uint64_t> windows_;
};

}  // namespace heddle::job
