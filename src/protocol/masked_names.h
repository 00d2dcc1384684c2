#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "support/base/text.h"

namespace heddle::protocol {

/// Keeps apart the names of tests and benchmarks that masking makes alike. With the secret "1",
/// "copy/1" becomes "copy/***", and then "copy/11" becomes "copy/*** #2".
class MaskedNames {
 public:
  [[nodiscard]] std::string numbered(const std::string& masked, std::string_view original) {
    auto& numbers = numbers_[masked];
    const auto hash = std::hash<std::string_view>()(original);
    const auto number = numbers.try_emplace(hash, numbers.size() + 1).first->second;
    return number == 1 ? masked : cat(masked, " #", number);
  }

 private:
  /// By masked name, and then by the hash of the original.
  std::map<std::string, std::map<std::size_t, std::size_t>> numbers_;
};

}  // namespace heddle::protocol
