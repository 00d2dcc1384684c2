#include "protocol/job_spec.h"

#include <algorithm>

namespace heddle::protocol {

bool JobProgram::uses_actions() const {
  return std::ranges::any_of(
      steps.items, [](const workflow::Node& step) { return static_cast<bool>(step["uses"]); });
}

}  // namespace heddle::protocol
