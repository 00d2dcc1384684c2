#include "worker/launcher.h"

#include <cstring>

#include "base/files.h"
#include "worker/command_files.h"
#include "worker/output_scanner.h"
#include "worker/shell.h"
#include "workflow/expand.h"

namespace heddle::worker {
namespace {

class Collector : public exec::OutputSink {
 public:
  explicit Collector(std::shared_ptr<std::string> into) : into_(std::move(into)) {}
  void write(std::string_view bytes) override { *into_ += bytes; }
  void settle() override {}

 private:
  std::shared_ptr<std::string> into_;
};

bool is_true(const StringMap& environment, std::string_view name) {
  return equals_ignoring_case(trim(lookup(environment, name)), "true");
}

std::string describe_exit(int code) {
  constexpr int kSignalBase = 128;
  const char* signal = code > kSignalBase ? ::sigabbrev_np(code - kSignalBase) : nullptr;
  return cat("exit code ", code, signal == nullptr ? "" : cat(" (SIG", signal, ')'));
}

}  // namespace

Launcher::Launcher(const protocol::JobSpec& spec, const Workspace& workspace,
                   const Contexts& contexts, JobEffects& job, JobLog& log)
    : spec_(spec),
      workspace_(workspace),
      contexts_(contexts),
      job_(job),
      log_(log),
      commands_(log, job, contexts.debug()) {}

void Launcher::run_process(const Step& step,
                           const std::function<Command(const std::string&)>& make_command) {
  const auto prefix = cat(workspace_.scratch(), "/step", ++launches_);
  const CommandFiles files(prefix);
  overlay(step.view.github, files.paths());
  const Command command = make_command(prefix);
  if (!is_directory(command.directory)) {
    throw Error(cat("the working directory ", relative_path(command.directory, workspace_.path()),
                    " does not exist"));
  }
  step.effects->may_use_unsecure_commands =
      is_true(command.environment, "ACTIONS_ALLOW_UNSECURE_COMMANDS");
  step.effects->may_use_any_stop_token =
      is_true(command.environment, "ACTIONS_ALLOW_UNSECURE_STOPCOMMAND_TOKENS");

  const auto take_command = [this, effects = step.effects](std::string_view line) {
    return commands_.take(line, *effects);
  };
  const auto exit = host_.run(command, std::make_unique<OutputScanner>(log_, take_command),
                              std::make_unique<OutputScanner>(log_, take_command), step.supervisor);
  files.apply(log_, commands_, job_, *step.effects);
  if (exit.stopped) throw Stopped();
  const auto& fault = step.effects->error;
  if (exit.code != 0) throw Error(cat(describe_exit(exit.code), fault.empty() ? "" : "; ", fault));
  if (!fault.empty()) throw Error(fault);
}

void Launcher::run_script(const Step& step, const workflow::Step& written,
                          const StringMap& defaults) {
  run_process(step, [&](const std::string& script_path) {
    const auto bindings = contexts_.bindings(step.view);
    const auto setting = [&](std::string_view key) {
      auto own = workflow::expand_string(written[key], bindings);
      return own.empty() ? lookup(defaults, key) : own;
    };
    Command command;
    command.environment = contexts_.environment(step.view);
    command.directory = resolve_path(workspace_.path(), setting("working-directory"));
    // A step's own PATH cannot hide the shell, but may be the only place that has it.
    const auto search_path = cat(contexts_.extended_path(contexts_.host_path()), ':',
                                 lookup(command.environment, "PATH"));
    const Shell shell(setting("shell"), search_path);
    const auto path = cat(script_path, shell.extension());
    write_file(path, shell.wrap(workflow::expand_string(written["run"], bindings)));
    command.argv = shell.command_line(path);
    command.program = find_program(command.argv[0], search_path);
    return command;
  });
}

void Launcher::run_javascript(const Step& step, const std::string& file, const StringMap& inputs,
                              const StringMap& state) {
  run_process(step, [&](const std::string& /*script_path*/) {
    auto node = find_program("node", contexts_.host_path());
    if (node.empty()) node = find_program("node", contexts_.extended_path(""));
    if (node.empty())
      throw Error("JavaScript actions need Node.js; install it, so that \"node\" is on PATH");
    Command command{node, {node, file}, contexts_.environment(step.view), workspace_.path()};
    for (const auto& [name, value] : inputs)
      command.environment["INPUT_" + ascii_upper(replace_all(name, " ", "_"))] = value;
    for (const auto& [name, value] : state) command.environment["STATE_" + name] = value;
    return command;
  });
}

void Launcher::run_builtin(const Step& step, const builtins::Builtin& builtin,
                           const StringMap& inputs) {
  const auto environment = contexts_.environment(step.view);
  const auto run = [&](const Strings& argv, const std::string& directory, const StringMap& extra) {
    Command command{"", argv, environment, directory};
    overlay(command.environment, extra);
    const auto out = std::make_shared<std::string>();
    const auto err = std::make_shared<std::string>();
    const auto exit = host_.run(command, std::make_unique<Collector>(out),
                                std::make_unique<Collector>(err), step.supervisor);
    if (exit.stopped) throw Stopped();
    return Captured{exit.code, *out, *err};
  };
  builtins::Invocation invocation{{},
                                  contexts_.github(step.view),
                                  spec_.sources,
                                  spec_.workspace,
                                  run,
                                  [&](std::string_view line) { log_.line(line); }};
  for (const auto& [name, value] : inputs) invocation.inputs[ascii_lower(name)] = value;
  step.effects->outputs = expr::to_object(builtin.run(invocation));
}

std::vector<pid_t> Launcher::end_processes(bool hurry) {
  auto survivors = host_.end_all(hurry);
  for (const auto pid : survivors)
    log_.warn(cat("process ", pid, " of this job could not be ended and is still running"));
  return survivors;
}

}  // namespace heddle::worker
