#pragma once

#include <span>
#include <string_view>

#include "support/base/text.h"

namespace heddle::workflow {

/// An event that can stand under `on`. The lists have spaces between their words.
struct EventKind {
  std::string_view name;
  /// The event's activity types, the most usual first. `*` allows any.
  std::string_view types;
  /// The event's keys besides `types` that take patterns or names.
  std::string_view filters;

  /// Returns the types that count when a workflow lists none; empty if all do.
  [[nodiscard]] Strings default_types() const;
};

[[nodiscard]] std::span<const EventKind> event_kinds();
[[nodiscard]] const EventKind* find_event_kind(std::string_view name);
[[nodiscard]] Strings event_names();

[[nodiscard]] inline bool is_pull_request(std::string_view event) {
  return event == "pull_request" || event == "pull_request_target";
}

}  // namespace heddle::workflow
