#include "job/steps/action_inputs.h"

#include "workflow/model/expand.h"

namespace heddle::job {

StringMap action_inputs(const workflow::Step& step, const ResolvedAction& resolved,
                        const expr::Bindings& bindings, JobLog* log) {
  static const workflow::Node none;
  const auto& declared = resolved.action ? resolved.action->root["inputs"] : none;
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

}  // namespace heddle::job
