#include <unistd.h>

#include <algorithm>

#include "cli/commands/commands.h"
#include "cli/options/shared_flags.h"
#include "hosts/doctor/gpu_data.h"
#include "output/terminal/gpu_list.h"
#include "run/setup/exit_code.h"
#include "run/setup/machine.h"
#include "support/base/error.h"
#include "support/os/machine.h"
#include "workflow/expr/json.h"

namespace heddle::cli {
namespace {

/// A GPU that is hidden can be named by its whole id, as can a quarantined one that is gone.
Strings ids_named(const std::string& config_file, const Strings& names) {
  const auto inventory = gpu::Inventory::take(run::load_settings(config_file).local.profile.gpus);
  const auto quarantined = lease::read_quarantine();
  Strings ids;
  for (const auto& name : names) {
    const auto before = ids.size();
    for (const auto& gpu : inventory.gpus) {
      if (gpu.card == name && !name.empty()) ids.push_back(gpu.id);
    }
    if (ids.size() > before) continue;
    const bool is_id = quarantined.contains(name) || has(protocol::ids_of(inventory.hidden), name);
    ids.push_back(is_id ? name : inventory.find(name).id);
  }
  return ids;
}

int list_gpus(const std::string& config_file, bool json) {
  const auto inventory = gpu::Inventory::take(run::load_settings(config_file).local.profile.gpus);
  const auto gpus = lease::survey(inventory.gpus);
  if (json) {
    output::print(expr::to_pretty_json(hosts::gpu_data(gpus)) + '\n');
  } else if (gpus.empty()) {
    output::print("No GPUs were found; heddle doctor tells more.\n");
  } else {
    output::print(output::gpu_table(gpus, output::Palette::for_descriptor(STDOUT_FILENO)));
  }
  if (!inventory.hidden.empty()) {
    output::print_error(cat("heddle: ", join(inventory.filters, " and "), " hides ",
                            count_of(inventory.hidden.size(), "GPU"), '\n'));
  }
  const auto unseen =
      std::ranges::find_if_not(gpus, &std::string::empty, &lease::GpuStatus::why_unseen);
  if (unseen != gpus.end()) {
    output::print_error(cat("heddle: ", unseen->why_unseen,
                            ", so a GPU that they use shows as free, and memory is not judged\n"));
  }
  for (const auto& problem : inventory.problems())
    output::print_error(cat("heddle: ", printable(problem.what), ": ", problem.remedy, '\n'));
  return run::kExitSuccess;
}

int quarantine_gpus(const std::string& config_file, const Strings& names,
                    const std::string& reason) {
  for (const auto& id : ids_named(config_file, names)) {
    lease::quarantine(
        id, cat("quarantined by ", user_name(::geteuid()), reason.empty() ? "" : ": ", reason));
    output::print(cat(printable(id), " is quarantined.\n"));
  }
  return run::kExitSuccess;
}

int clear_gpus(const std::string& config_file, const Strings& names) {
  for (const auto& id : ids_named(config_file, names)) {
    const auto verdicts = lease::read_quarantine();
    const auto was = verdicts.find(id);
    // This also clears a GPU that is not quarantined here, since another user's state folder may
    // still hold an older verdict.
    lease::clear_quarantine(id);
    output::print(cat(printable(id), was == verdicts.end()
                                         ? " was not quarantined.\n"
                                         : cat(" is back in use. It was quarantined: ",
                                               printable(was->second.reason), '\n')));
  }
  return run::kExitSuccess;
}

}  // namespace

int gpus_command(Strings arguments) {
  Options options("gpus", "Lists this machine's GPUs, with holder, queue and health.",
                  {"--json", "quarantine 1 --reason 'the fan rattles'", "clear GPU-5a1f"});
  std::string action;
  Strings ids;
  std::string reason;
  std::string config_file;
  bool json = false;
  options.positional("[ACTION]", action,
                     "quarantine: keep jobs off a GPU; clear: let them on again",
                     words("quarantine clear"));
  options.positionals("[ID...]", ids, "A GPU's id, the start of that, or its number in the list");
  options.flag("--json", json, "The list as JSON");
  options.value("--reason", "TEXT", reason, "Why it is quarantined");
  add_config_flag(options, config_file);
  options.parse(std::move(arguments));

  if (action.empty() || (action == "list" && ids.empty())) return list_gpus(config_file, json);
  if (const auto actions = words("quarantine clear"); !has(actions, action))
    throw InvalidInput(cat("unknown action ", quote(action), "; ", suggest(action, actions)));
  if (ids.empty()) throw InvalidInput(cat("name the GPU to ", action, "; heddle gpus lists them"));
  return action == "clear" ? clear_gpus(config_file, ids)
                           : quarantine_gpus(config_file, ids, reason);
}

}  // namespace heddle::cli
