#pragma once

#include <compare>
#include <cstdint>
#include <string_view>

namespace heddle::actions {

/// The release of an action that the ref in `uses` stands for. A number that the ref leaves open,
/// such as the minor version of "v4" or both numbers of a branch, counts as the latest.
struct ActionRelease {
  std::uint64_t major_version = 0;
  std::uint64_t minor_version = 0;

  auto operator<=>(const ActionRelease&) const = default;

  // Both functions also recognize the commits of releases that behave differently from the latest.
  [[nodiscard]] static ActionRelease of_upload_artifact(std::string_view ref);
  [[nodiscard]] static ActionRelease of_download_artifact(std::string_view ref);
};

}  // namespace heddle::actions
