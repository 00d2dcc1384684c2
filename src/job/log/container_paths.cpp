#include "job/log/container_paths.h"

#include <array>

#include "support/os/files.h"

namespace heddle::job {

namespace {

/// Returns each shared folder's path in the job, and its path in an action's container.
std::array<std::pair<std::string, std::string_view>, 3> shared_folders(
    const protocol::StepEnvironment& step_environment) {
  return {{{step_environment.workspace, protocol::kActionWorkspace},
           {step_environment.temp, protocol::kActionTemp},
           {step_environment.scratch, protocol::kActionScratch}}};
}

}  // namespace

void add_environment(protocol::RunContainer& action, const StringMap& environment,
                     const protocol::StepEnvironment& step_environment) {
  const auto translate = [&](std::string& value) {
    for (const auto& [outside, inside] : shared_folders(step_environment)) {
      if (is_within(value, outside)) value.replace(0, outside.size(), inside);
    }
  };
  overlay(action.environment, environment);
  action.environment["HOME"] = protocol::kContainerHome;
  for (auto& [name, value] : action.environment) translate(value);
  for (auto& argument : action.arguments) translate(argument);
}

std::string path_outside_action(const std::string& path,
                                const protocol::StepEnvironment& step_environment) {
  for (const auto& [outside, inside] : shared_folders(step_environment)) {
    if (is_within(path, inside)) return outside + path.substr(inside.size());
  }
  if (!is_within(path, protocol::kContainerHome)) return path;
  return cat(parent_path(step_environment.temp), "/_home",
             without_prefix(path, protocol::kContainerHome));
}

}  // namespace heddle::job
