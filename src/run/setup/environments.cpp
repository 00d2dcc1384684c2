#include "run/setup/environments.h"

#include "run/setup/named_secrets.h"

namespace heddle::run {

std::string why_not_approved(const plan::AddJob& job, protocol::JobProgram program,
                             const Strings& approved) {
  if (has_ignoring_case(approved, job.environment)) return {};
  keep_named_secrets(program);
  Strings names;
  for (const auto& [name, value] : program.contexts["secrets"].object()) {
    if (!is_debug_switch(name) && (value.is_unknown() || !value.string().empty()))
      names.push_back(name);
  }
  if (names.empty()) return {};
  return printable(cat("it would get the secret", names.size() > 1 ? "s " : " ", join(names),
                       " in the environment ", quote(job.environment), "; to allow that, pass ",
                       "--approve ", shell_quote(job.environment)));
}

}  // namespace heddle::run
