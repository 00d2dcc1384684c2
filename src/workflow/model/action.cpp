#include "workflow/model/action.h"

#include "support/os/files.h"
#include "workflow/model/grammar.h"
#include "workflow/model/yaml.h"

namespace heddle::workflow {

std::string find_action_file(const std::string& folder) {
  for (const char* name : {"action.yml", "action.yaml"}) {
    if (auto path = resolve_path(folder, name); is_file(path)) return path;
  }
  return {};
}

ActionPtr parse_action(const Reporter& reporter) {
  auto action = std::make_shared<Action>();
  action->source = reporter.source();
  action->root = parse_yaml(reporter);
  if (!action->root) return action;
  validate(action->root, action_schema(), "the action", reporter);

  const Node& runs = action->runs();
  const auto runtime = ascii_lower(runs["using"].text());
  const auto runtimes = words("composite docker node12 node16 node20 node24");
  std::string_view entry_key = "steps";
  if (runtime == "docker") {
    action->kind = Action::Kind::docker;
    entry_key = "image";
  } else if (runtime.starts_with("node")) {
    action->kind = Action::Kind::javascript;
    entry_key = "main";
  }
  if (!runtime.empty() && !has(runtimes, runtime)) {
    reporter.error(runs["using"].position, "schema", cat("\"using\" cannot be ", quote(runtime)),
                   cat("allowed: ", join(runtimes)));
  } else if (!runtime.empty() && !runs[entry_key] && !has_errors(reporter.reported())) {
    reporter.error(runs.position, "schema",
                   cat("a ", runtime, " action needs the key ", quote(entry_key)));
  }
  check_steps(runs["steps"], reporter);
  action->steps = read_steps(runs["steps"]);
  return action;
}

}  // namespace heddle::workflow
