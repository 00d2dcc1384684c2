#include "job/steps/action_inputs.h"

#include "job/steps/shell.h"
#include "support/os/files.h"
#include "workflow/model/expand.h"

namespace heddle::job {

StringMap action_inputs(const workflow::Step& step, const ResolvedAction& resolved,
                        const expr::Bindings& bindings, JobLog* log) {
  const auto& declared = resolved.section("inputs");
  auto known = resolved.builtin == nullptr ? declared.keys() : words(resolved.builtin->inputs);
  if (resolved.is_docker()) known.insert(known.end(), {"args", "entrypoint"});
  if (!resolved.image.empty()) log = nullptr;  // it declares nothing, and takes anything

  auto inputs = workflow::expand_string_map(step["with"], bindings);
  Strings given;
  for (const auto& entry : inputs) given.push_back(entry.first);
  for (const auto& name : given) {
    if (log == nullptr || has_ignoring_case(known, name)) continue;
    log->warn(cat(step["uses"].text(), " has no input ", quote(name), known.empty() ? "" : "; ",
                  suggest(name, known, "it has")));
  }
  for (const auto& [name, position, declaration] : declared.entries) {
    if (has_ignoring_case(given, name)) {
      const auto notice = declaration["deprecationMessage"].text();
      if (log != nullptr && !notice.empty())
        log->warn(cat("the input ", quote(name), " is deprecated: ", notice));
      continue;
    }
    try {
      inputs[name] = workflow::expand_string(declaration["default"], bindings);
    } catch (const workflow::ExpansionError& error) {
      throw Error(error.in(resolved.action->source->name));
    }
  }
  return inputs;
}

protocol::RunContainer describe_docker_action(const ResolvedAction& resolved,
                                              const StringMap& inputs,
                                              std::string_view entrypoint_key,
                                              expr::Bindings bindings) {
  const auto& runs = resolved.section("runs");
  const auto image = resolved.docker_image();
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
