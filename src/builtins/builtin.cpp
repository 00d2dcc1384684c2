#include "builtins/builtin.h"

#include "builtins/checkout.h"

namespace heddle::builtins {

std::string Invocation::input(std::string_view name, std::string_view fallback) const {
  const auto given = lookup(inputs, name);
  return std::string(trim(given).empty() ? fallback : trim(given));
}

const Builtin* find_builtin(const workflow::Reference& uses) {
  if (uses.kind != workflow::Reference::Kind::repository || !uses.path.empty()) return nullptr;
  return equals_ignoring_case(uses.repository, "actions/checkout") ? &checkout_action() : nullptr;
}

}  // namespace heddle::builtins
