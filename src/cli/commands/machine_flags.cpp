#include "cli/commands/machine_flags.h"

#include "cli/commands/gpu_commands.h"
#include "cli/gpu_test/gpu_test.h"
#include "cli/options/options.h"
#include "job/isolation/shipped_files.h"
#include "output/terminal/terminal.h"
#include "run/recovery/recover.h"
#include "run/setup/exit_code.h"
#include "support/base/error.h"

namespace heddle::cli {
namespace {

/// The command begins after `--`, or else at the first word that is no flag or value of one.
Strings take_command(Strings& arguments) {
  auto at = arguments.begin();
  for (; at != arguments.end() && at->starts_with('-') && *at != "--"; ++at) {
    if (among(*at, "--gpus --label --gpu --config") && at + 1 != arguments.end()) ++at;
  }
  Strings command(at != arguments.end() && *at == "--" ? at + 1 : at, arguments.end());
  arguments.erase(at, arguments.end());
  return command;
}

}  // namespace

int gpus(Strings arguments) {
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
  const Options::Group group(options, "Flags");
  group.flag("--json", json, "The list as JSON");
  group.value("--reason", "TEXT", reason, "Why it is quarantined");
  group.value("--config", "FILE", config_file, kConfigHelp);
  options.parse(std::move(arguments));

  if (action.empty() || (action == "list" && ids.empty())) return run::list_gpus(config_file, json);
  if (const auto actions = words("quarantine clear"); !has(actions, action))
    throw InvalidInput(cat("unknown action ", quote(action), "; ", suggest(action, actions)));
  if (ids.empty()) throw InvalidInput(cat("name the GPU to ", action, "; heddle gpus lists them"));
  return action == "clear" ? run::clear_gpus(config_file, ids)
                           : run::quarantine_gpus(config_file, ids, reason);
}

int with_lease(Strings arguments) {
  Options options("lease",
                  "Waits for GPUs, runs the command after -- with only those visible, and exits "
                  "with its code.",
                  {"-- python train.py", "--gpus 2 --label h100 -- ctest -j8"});
  run::LeaseRequest request;
  request.command = take_command(arguments);
  options.mention("-- COMMAND...", "A program and its arguments");
  std::string count;
  const Options::Group group(options, "Flags");
  group.value("--gpus", "N", count, "How many (as the label says, or 1)");
  group.values("--label", "LABEL", request.labels, "Which kind, as in runs-on");
  group.values("--gpu", "ID", request.gpus, "This one, whatever the label asks");
  group.flag("--share-gpu", request.share, "Do not wait for compute work outside heddle");
  group.value("--config", "FILE", request.config_file, kConfigHelp);
  options.parse(std::move(arguments));

  request.count = parse_count("--gpus", count);
  if (!count.empty() && request.count == 0) throw InvalidInput("--gpus must be 1 or more");
  if (request.command.empty())
    throw InvalidInput("give the command to run, as in: heddle lease -- nvidia-smi");
  return run::run_under_lease(request);
}

int doctor(Strings arguments) {
  Options options("doctor",
                  "Reports on this machine and each host, with a remedy for each fault. Exits with "
                  "1 if there is a fault.",
                  {"--json", "--gpu-test"});
  std::string config_file;
  bool json = false;
  const Options::Group group(options, "Flags");
  group.flag("--json", json, "The report as JSON");
  group.value("--config", "FILE", config_file, kConfigHelp);
  bool computes = false;
  group.flag("--gpu-test", computes,
             "Instead, compute on each GPU here: on the host, in the sandbox and in a container");
  bool profile = false;
  group.flag("--apparmor-profile", profile,
             "Print the profile that lets the sandbox start on Ubuntu");
  options.parse(std::move(arguments));
  if (computes) return gpu_test::test_gpus(config_file, json);
  if (!profile) return run::doctor(config_file, json);
  output::print(isolation::apparmor_profile());
  return run::kExitSuccess;
}

int recover(Strings arguments) {
  Options options(
      "recover",
      "Stops the instances, Slurm jobs, containers and processes of runs that died. Every "
      "run also does that. Exits with 1 if something is left.",
      {"", "--forget heddle-3fa9c1d2e4b5"});
  Strings forget;
  bool quiet = false;
  std::string config_file;
  const Options::Group group(options, "Flags");
  group.values("--forget", "NAME", forget, "Drop the record of something that you have seen to");
  group.flag("-q,--quiet", quiet, "Say nothing if there is nothing to do");
  group.value("--config", "FILE", config_file, kConfigHelp);
  options.parse(std::move(arguments));
  return run::recover(config_file, forget, quiet);
}

}  // namespace heddle::cli
