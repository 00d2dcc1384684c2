#include "workflow/lint/instances.h"

#include <algorithm>

#include "workflow/lint/script.h"

namespace heddle::lint {
namespace {

InstanceRole role_of_command(const ShellCommand& command) {
  const auto text = ' ' + join(command.words, " ") + ' ';
  const auto says = [&](std::initializer_list<const char*> phrases) {
    return std::ranges::any_of(phrases, [&](const char* phrase) { return contains(text, phrase); });
  };
  if (!has({"aws", "gcloud", "az"}, command.program()) || says({" --dry-run "}))
    return InstanceRole::none;
  if (says({" ec2 run-instances ", " ec2 start-instances ", " compute instances create ",
            " compute instances start ", " vm create ", " vm start "})) {
    return InstanceRole::starts;
  }
  const bool stops =
      says({" ec2 terminate-instances ", " ec2 stop-instances ", " compute instances delete ",
            " compute instances stop ", " vm delete ", " vm deallocate ", " group delete "});
  return stops ? InstanceRole::stops : InstanceRole::none;
}

}  // namespace

InstanceRole instance_role(const workflow::Node& step) {
  // slab-github-runner, ec2-github-runner and similar actions share this interface.
  const auto uses = ascii_lower(step["uses"].text());
  if (contains(uses.substr(0, uses.find('@')), "runner")) {
    const auto mode = step["with"]["mode"].text();
    if (mode == "start" || mode == "create") return InstanceRole::starts;
    if (mode == "stop" || mode == "delete") return InstanceRole::stops;
  }
  const auto& script = step["run"].scalar.string();
  if (!contains(script, "instances") && !contains(script, "az ")) return InstanceRole::none;
  auto role = InstanceRole::none;
  for (const auto& command : read_commands(script)) {
    const auto own = role_of_command(command);
    if (own == InstanceRole::none) continue;
    if (role != InstanceRole::none && role != own)
      return InstanceRole::none;  // the script both starts and stops an instance
    role = own;
  }
  return role;
}

}  // namespace heddle::lint
