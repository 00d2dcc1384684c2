#include "server/task_process/environment_rules.h"

#include <algorithm>

#include "support/base/error.h"

namespace heddle::server {
namespace {

using EnvironmentAccess = run::Environment::Access;

bool may_be_named(const std::string& name, const std::vector<workflow::WorkflowPtr>& workflows) {
  return std::ranges::any_of(workflow::with_called(workflows), [&](const auto* workflow) {
    return std::ranges::any_of(workflow->jobs, [&](const workflow::Job& job) {
      const auto& key = job["environment"];
      const auto written = (key.is_mapping() ? key["name"] : key).text();
      return contains(written, "${{") || equals_ignoring_case(trim(written), name);
    });
  });
}

EnvironmentAccess access_for(const config::ServedEnvironment& rule, const std::string& ref,
                             const protocol::JobPolicy& policy) {
  if (rule.needs_approval)
    return rule.lists(ref) ? EnvironmentAccess::needs_approval : EnvironmentAccess::refused;
  return rule.lists(ref) && policy.secrets ? EnvironmentAccess::open
                                           : EnvironmentAccess::needs_approval;
}

}  // namespace

run::Environments decide_environments(const config::ServedRepository& repository,
                                      const std::string& ref, const protocol::JobPolicy& policy,
                                      const std::vector<workflow::WorkflowPtr>& workflows) {
  run::Environments environments;
  for (const auto& [name, rule] : repository.environments) {
    auto& environment = environments[name] = {access_for(rule, ref, policy)};
    if (environment.access == EnvironmentAccess::refused) {
      environment.refusal = cat("the environment ", quote(name), " is not for ", printable(ref),
                                "; list that under its branches or tags in the server's settings");
      continue;
    }
    if (!policy.secrets || !may_be_named(name, workflows)) continue;
    try {
      for (const auto& [secret, source] : rule.secrets)
        environment.secrets[secret] = source.resolve();
    } catch (const Error& error) {
      environment = {EnvironmentAccess::refused,
                     cat("a secret of the environment ", quote(name),
                         " cannot be read: ", printable(first_line(error.what())))};
    }
  }
  return environments;
}

}  // namespace heddle::server
