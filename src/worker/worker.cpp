#include "worker/worker.h"

#include <optional>

#include "base/files.h"
#include "protocol/messages.h"
#include "worker/step_runner.h"
#include "workflow/expand.h"

namespace heddle::worker {
namespace {

using protocol::Result;

/// GitHub allows 1 MB for each job.
constexpr std::size_t kMaxOutputsSize = kMebibyte;

/// One job, from its environment to its outputs.
class Job {
 public:
  Job(const protocol::JobSpec& spec, const Workspace& workspace, Interrupts& interrupts,
      GpuWindow& gpus, JobLog& log)
      : spec_(spec),
        interrupts_(interrupts),
        gpus_(gpus),
        log_(log),
        contexts_(spec, workspace, effects_, gpus),
        actions_(spec.local_repositories, workspace.path()),
        launcher_(spec, workspace, contexts_, effects_, log),
        supervisor_(interrupts, *contexts_.job_scope(), log) {}

  protocol::JobFinished run() {
    protocol::JobFinished finished;
    auto& status = contexts_.job_scope()->status;
    try {
      effects_.env = spec_.env;
      for (const auto& layer : spec_.program.env) overlay(effects_.env, expand_layer(layer));
      overlay(effects_.env, spec_.env);
      StringMap defaults;
      for (const auto& layer : spec_.program.run_defaults) overlay(defaults, expand_layer(layer));
      StepRunner(spec_, contexts_, actions_, launcher_, supervisor_, gpus_, log_)
          .run_job(std::move(defaults));
      finished.outputs = outputs();
    } catch (const workflow::ExpansionError& error) {
      finished.message = error.in(spec_.program.file);
    } catch (const std::exception& error) {
      finished.message = error.what();
    }
    if (!finished.message.empty() && status == Result::success) status = Result::failure;
    gpus_.close(launcher_.end_processes(interrupts_.level() == Interrupts::Level::abort));
    finished.result = status;
    finished.timed_out = interrupts_.timed_out();
    return finished;
  }

 private:
  [[nodiscard]] StringMap expand_layer(const workflow::Node& layer) const {
    const auto view = contexts_.job_view();
    return workflow::expand_string_map(layer, contexts_.bindings(view));
  }

  expr::Object outputs() {
    const auto view = contexts_.job_view();
    expr::Object published;
    std::size_t size = 0;
    for (const auto& [name, position, node] : spec_.program.outputs.entries) {
      auto value = workflow::expand_string(node, contexts_.bindings(view));
      size += value.size();
      if (log_.secrets().occur_in(value)) {
        log_.warn(cat("the output ", quote(name), " is dropped because it contains a secret"));
      } else if (size > kMaxOutputsSize) {
        throw workflow::ExpansionError(position,
                                       "the job's outputs are larger than the limit of 1 MiB");
      } else if (!value.empty()) {
        published.set(name, std::move(value));
      }
    }
    return published;
  }

  const protocol::JobSpec& spec_;
  Interrupts& interrupts_;
  GpuWindow& gpus_;
  JobLog& log_;
  JobEffects effects_;
  Contexts contexts_;
  ActionStore actions_;
  Launcher launcher_;
  StepSupervisor supervisor_;
};

protocol::JobSpec receive_job(protocol::Channel& channel) {
  auto frame = channel.next();
  for (; !frame; frame = channel.next()) {
    if (!channel.receive())
      throw Error("no job arrived; \"heddle worker\" is started by \"heddle run\"");
  }
  if (frame->type != protocol::FrameType::job) throw Error("the first message is not a job");
  return protocol::parse_job_spec(frame->payload);
}

}  // namespace

int serve_one_job(int in, int out) {
  protocol::Channel channel(in, out);
  channel.send(protocol::FrameType::hello, protocol::build_id());
  const auto spec = receive_job(channel);
  Interrupts interrupts(channel, spec.program.timeout_seconds, spec.program.cleanup_seconds);
  // A run that is stopped, or whose output nobody reads, must not keep a GPU beyond the timeout.
  channel.wait_only_until([&] { return interrupts.timed_out() ? 0 : interrupts.deadline(); });
  JobLog log(channel);
  for (const auto& secret : spec.masks) log.secrets().add(secret);

  // The workspace is removed after the result is sent, so that later jobs need not wait for that.
  std::optional<Workspace> workspace;
  protocol::JobFinished finished;
  Admission admission(spec, interrupts, log);
  GpuWindow gpus(spec, admission, log);
  try {
    if (gpus.admit()) {
      finished = Job(spec, workspace.emplace(spec), interrupts, gpus, log).run();
    } else {
      finished.result = Result::cancelled;
    }
  } catch (const std::exception& error) {
    finished.message = error.what();
  }
  gpus.close({});
  admission.leave();
  if (!gpus.refusal().empty()) {
    finished = {Result::skipped, false, {}, gpus.refusal(), "", true};
  } else if (workspace && (finished.result == Result::failure || finished.timed_out)) {
    workspace->keep();
    if (spec.workspace.bound.empty()) finished.workspace = workspace->path();
  }
  channel.wait_only_until(nullptr);
  log.report(std::move(finished));
  log.flush();
  return 0;
}

}  // namespace heddle::worker
