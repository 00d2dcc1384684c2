#include "builtins/builtin.h"

#include "builtins/checkout.h"
#include "builtins/inputs.h"
#include "builtins/slack_notify.h"

namespace heddle::builtins {

std::string Invocation::input(std::string_view name, std::string_view fallback) const {
  return read_input(inputs, name, fallback);
}

bool Invocation::flag(std::string_view name, bool fallback) const {
  return read_flag(inputs, name, fallback);
}

const Builtin* find_builtin(const workflow::Reference& uses) {
  if (uses.kind != workflow::Reference::Kind::repository) return nullptr;
  const auto name = ascii_lower(cat(uses.repository, uses.path.empty() ? "" : "/", uses.path));
  if (name == "actions/checkout") return &checkout_action();
  if (name == "rtcamp/action-slack-notify") return &slack_notify_action();
  for (const auto family : {find_storage_action, find_setup_action, find_instance_action}) {
    if (const auto* builtin = family(name)) return builtin;
  }
  return nullptr;
}

}  // namespace heddle::builtins
