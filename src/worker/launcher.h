#pragma once

#include <memory>
#include <string>

#include "builtins/builtin.h"
#include "exec/host.h"
#include "worker/command_handler.h"
#include "worker/contexts.h"
#include "worker/workspace.h"

namespace heddle::worker {

/// Thrown out of a step whose process was stopped by its supervisor.
struct Stopped {};

/// Runs what a single step comes down to: a script, a JavaScript file or a built-in action. Each
/// throws `Error` if it fails and `Stopped` if it was stopped, having filled in `effects` as far as
/// the step got.
class Launcher {
 public:
  struct Step {
    StepView& view;
    /// Shared with the step's output streams, which can outlive it.
    std::shared_ptr<StepEffects> effects;
    exec::Supervisor& supervisor;
  };

  Launcher(const protocol::JobSpec& spec, const Workspace& workspace, const Contexts& contexts,
           JobEffects& job, JobLog& log);

  /// `defaults` holds the `shell` and `working-directory` for a step that has none.
  void run_script(const Step& step, const workflow::Step& written, const StringMap& defaults);
  void run_javascript(const Step& step, const std::string& file, const StringMap& inputs,
                      const StringMap& state);
  void run_builtin(const Step& step, const builtins::Builtin& builtin, const StringMap& inputs);

  /// Ends the processes that steps left behind. Returns those that could not be ended.
  std::vector<pid_t> end_processes(bool hurry);

 private:
  /// `make_command` is given a path that is free for a script.
  void run_process(const Step& step,
                   const std::function<Command(const std::string& script_path)>& make_command);

  const protocol::JobSpec& spec_;
  const Workspace& workspace_;
  const Contexts& contexts_;
  JobEffects& job_;
  JobLog& log_;
  CommandHandler commands_;
  exec::Host host_;
  int launches_ = 0;
};

}  // namespace heddle::worker
