#include "history/status.h"

#include <algorithm>
#include <array>

namespace heddle::history {
namespace {

/// The names are in the order of the enumerators.
constexpr std::array<std::string_view, 11> kStatusNames = {
    "success",    "failure", "timed out", "cancelled", "skipped",   "no host",
    "incomplete", "running", "waiting",   "lost",      "unreadable"};

}  // namespace

std::string_view name_of(Status status) {
  return kStatusNames.at(static_cast<std::size_t>(status));
}

Status status_named(std::string_view name) {
  const auto* found = std::ranges::find(kStatusNames, name);
  return found == kStatusNames.end() ? Status::unreadable
                                     : static_cast<Status>(found - kStatusNames.begin());
}

Status to_status(protocol::Result result) {
  return status_named(name_of(result));
}

expr::Value encode(Status status) {
  return name_of(status);
}

void decode(const expr::Value& from, Status& into) {
  into = status_named(from.string());
}

}  // namespace heddle::history
