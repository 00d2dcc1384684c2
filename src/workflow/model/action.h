#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "workflow/model/node.h"
#include "workflow/model/step.h"

namespace heddle::workflow {

/// A parsed `action.yml`. Its steps point into `root`, so it is shared and never copied.
struct Action {
  enum class Kind : std::uint8_t { composite, javascript, docker };

  SourcePtr source;
  Node root;
  Kind kind = Kind::composite;
  std::vector<Step> steps;

  Action() = default;
  Action(const Action&) = delete;
  Action& operator=(const Action&) = delete;
  ~Action() = default;

  [[nodiscard]] const Node& runs() const { return root["runs"]; }
};
using ActionPtr = std::shared_ptr<const Action>;

/// Returns the `action.yml` or `action.yaml` in `folder`, or an empty string.
[[nodiscard]] std::string find_action_file(const std::string& folder);

/// The result can be run only if no error was reported.
[[nodiscard]] ActionPtr parse_action(const Reporter& reporter);

}  // namespace heddle::workflow
