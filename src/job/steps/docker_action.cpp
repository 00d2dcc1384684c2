#include "job/steps/docker_action.h"

#include "job/steps/shell.h"
#include "support/os/files.h"
#include "workflow/model/expand.h"

namespace heddle::job {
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

}  // namespace heddle::job
