#include "worker/docker_action.h"

#include <array>

#include "base/files.h"
#include "worker/shell.h"
#include "workflow/expand.h"

namespace heddle::worker {
namespace {

/// Each folder as the job and as an action's container have it.
std::array<std::pair<std::string, std::string_view>, 3> shared_folders(
    const protocol::Scene& scene) {
  return {{{scene.workspace, protocol::kActionWorkspace},
           {scene.temp, protocol::kActionTemp},
           {scene.scratch, protocol::kActionScratch}}};
}

}  // namespace

protocol::RunContainer describe_docker_action(const ResolvedAction& resolved,
                                              const StringMap& inputs,
                                              std::string_view entrypoint_key,
                                              expr::Bindings bindings) {
  static const workflow::Node none;
  const auto& runs = resolved.action ? resolved.action->runs() : none;
  const auto image = resolved.action ? runs["image"].text() : resolved.image;
  protocol::RunContainer action;
  if (image.starts_with("docker://")) {
    action.image = without_prefix(image, "docker://");
  } else {
    action.dockerfile = resolve_path(resolved.folder, image);
    if (!is_file(action.dockerfile))
      throw Error(cat("the action has no file ", quote(image),
                      "; the name of an image must begin with docker://"));
  }
  action.entrypoint =
      runs[entrypoint_key] ? runs[entrypoint_key].text() : lookup(inputs, "entrypoint");
  bindings.context = [&inputs, outer = bindings.context](std::string_view name) {
    return name == "inputs" ? expr::Value(expr::to_object(inputs)) : outer(name);
  };
  try {
    if (!runs["args"]) action.arguments = split_arguments(lookup(inputs, "args"));
    for (const auto& argument : runs["args"].items)
      action.arguments.push_back(workflow::expand_string(argument, bindings));
    action.environment = workflow::expand_string_map(runs["env"], bindings);
  } catch (const workflow::ExpansionError& error) {
    throw Error(error.in(resolved.action->source->name));
  }
  return action;
}

void add_environment(protocol::RunContainer& action, const StringMap& environment,
                     const protocol::Scene& scene) {
  const auto translate = [&](std::string& value) {
    for (const auto& [outside, inside] : shared_folders(scene)) {
      if (is_within(value, outside)) value.replace(0, outside.size(), inside);
    }
  };
  overlay(action.environment, environment);
  action.environment["HOME"] = protocol::kContainerHome;
  for (auto& [name, value] : action.environment) translate(value);
  for (auto& argument : action.arguments) translate(argument);
}

std::string path_outside_action(const std::string& path, const protocol::Scene& scene) {
  for (const auto& [outside, inside] : shared_folders(scene)) {
    if (is_within(path, inside)) return outside + path.substr(inside.size());
  }
  if (!is_within(path, protocol::kContainerHome)) return path;
  return cat(parent_path(scene.temp), "/_home", without_prefix(path, protocol::kContainerHome));
}

}  // namespace heddle::worker
