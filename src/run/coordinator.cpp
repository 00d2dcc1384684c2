#include "run/coordinator.h"

#include <poll.h>
#include <unistd.h>

#include <algorithm>

#include "base/overloaded.h"
#include "isolation/engine.h"
#include "protocol/messages.h"
#include "run/recover.h"

namespace heddle::run {
namespace {

using protocol::FrameType;

/// How long workers get to end their processes after a forced cancel.
constexpr double kAbortSeconds = 10;
constexpr double kOrphanGraceSeconds = 2.5;

protocol::JobFinished failure(std::string message) {
  protocol::JobFinished finished;
  finished.message = std::move(message);
  return finished;
}

}  // namespace

Coordinator::Coordinator(plan::Scheduler& scheduler, Recorder& recorder, Strings workflow_names,
                         SpecMaker make_spec, StringMap environment)
    : scheduler_(scheduler),
      recorder_(recorder),
      workflow_names_(std::move(workflow_names)),
      make_spec_(std::move(make_spec)),
      environment_(std::move(environment)),
      inherited_children_(own_children()) {
  become_subreaper();
}

void Coordinator::run() {
  execute(scheduler_.start());
  while (!workers_.empty()) {
    recorder_.flush();
    if (recorder_.output_closed() && !recorder_.view().cancelled)
      cancel({"the output was closed", false});
    wait();
  }
}

// A job that cannot start ends at once, which brings more commands; the backlog keeps their order.
void Coordinator::execute(plan::Commands commands) {
  const bool already_executing = !backlog_.empty();
  std::ranges::move(commands, std::back_inserter(backlog_));
  if (already_executing) return;
  for (; !backlog_.empty(); backlog_.pop_front()) {
    std::visit(
        Overloaded{[&](plan::AddJob& job) { add(std::move(job)); },
                   [&](plan::StartJob& command) { start(std::move(command)); },
                   [&](const plan::CancelJob& command) { tell(command.job, FrameType::cancel); },
                   [&](const plan::ConcludeJob& end) {
                     recorder_.record(end.job, store::JobConcluded{end.result, end.reason,
                                                                   end.no_host, end.tolerated});
                     jobs_.erase(end.job);
                   }},
        backlog_.front());
  }
}

void Coordinator::add(plan::AddJob job) {
  recorder_.record(job.job, store::JobAdded{job.id, job.name, workflow_names_.at(job.invocation),
                                            job.workflow->file(), job.written->position.line,
                                            job.needs, job.labels.value_or(Strings()), job.matrix});
  const int number = job.job;
  jobs_.emplace(number, std::move(job));
}

void Coordinator::start(plan::StartJob command) {
  const auto& job = jobs_.at(command.job);
  recorder_.record(job.job, store::JobStarted{job.placement.host});
  try {
    const auto [spec, notices] = make_spec_(job, std::move(command.program));
    for (const auto& text : notices) recorder_.record(job.job, store::Notice{text});
    auto& channel =
        workers_.emplace_back(Worker{job.job, {environment_, spec.token}}).process.channel();
    channel.send(FrameType::job, protocol::serialize(spec));
    channel.flush();
  } catch (const Error& error) {
    finish(job.job, failure(error.what()));
  }
}

void Coordinator::tell(int job, FrameType order) {
  const auto worker = std::ranges::find(workers_, job, &Worker::job);
  if (worker == workers_.end() || worker->reported) return;
  worker->process.channel().send(order);
  worker->process.channel().flush();
}

void Coordinator::cancel(const store::RunCancelled& request) {
  if (scheduler_.finished()) return;
  recorder_.record(0, request);
  execute(request.forced ? scheduler_.abort() : scheduler_.cancel());
  if (!request.forced) return;
  for (const auto& worker : workers_) tell(worker.job, FrameType::abort);
  kill_workers_at_ = now() + kAbortSeconds;
}

void Coordinator::wait() {
  std::vector<pollfd> entries = {{signals_.fd(), POLLIN, 0}};
  for (auto& worker : workers_) entries.push_back({worker.process.channel().input(), POLLIN, 0});
  ::poll(entries.data(), entries.size(), milliseconds_until(kill_workers_at_));

  if (entries[0].revents != 0) {
    while (const auto request = signals_.take()) cancel(*request);
  }
  // Workers that start meanwhile join the end of the list, beyond these entries.
  auto worker = workers_.begin();
  for (auto entry = entries.begin() + 1; entry != entries.end(); ++entry) {
    worker = entry->revents == 0 || read_from(*worker) ? std::next(worker) : workers_.erase(worker);
  }
  if (now() < kill_workers_at_) return;
  kill_workers_at_ = kNever;
  for (const auto& each : workers_) each.process.kill();
}

bool Coordinator::read_from(Worker& worker) {
  auto& channel = worker.process.channel();
  try {
    if (channel.receive()) {
      while (const auto frame = channel.next()) handle(worker, *frame);
      return true;
    }
  } catch (const Error& error) {
    worker.fault = error.what();
    worker.process.kill();
  }
  bury(worker);
  return false;
}

void Coordinator::handle(Worker& worker, const protocol::Frame& frame) {
  if (!std::exchange(worker.greeted, true)) {
    if (frame.type != FrameType::hello || frame.payload != protocol::build_id())
      throw Error("it is another build of heddle");
  } else if (worker.reported || (frame.type != FrameType::log && frame.type != FrameType::event)) {
    throw Error("it sent a message out of turn");
  } else if (frame.type == FrameType::log) {
    recorder_.log(worker.job, frame.payload);
  } else {
    std::visit(Overloaded{[&](const protocol::JobFinished& result) {
                            worker.reported = true;
                            finish(worker.job, result);
                          },
                          [&](const protocol::JobWaiting& wait) {
                            recorder_.record(worker.job, wait);
                            execute(scheduler_.park(worker.job, wait.for_gpus));
                          },
                          [&](const protocol::JobWaited& wait) {
                            recorder_.record(worker.job, wait);
                            execute(scheduler_.park(worker.job, false));
                          },
                          [&](const auto& event) { recorder_.record(worker.job, event); }},
               protocol::parse_job_event(frame.payload));
  }
}

void Coordinator::finish(int job, const protocol::JobFinished& result) {
  recorder_.record(job, result);
  execute(result.no_host ? scheduler_.refuse(job, result.message)
                         : scheduler_.finish(job, result.result, result.outputs.object()));
}

void Coordinator::bury(Worker& worker) {
  const int code = worker.process.reap();
  if (worker.reported) return;
  // The dead worker's processes have become this one's children. None can be in its session.
  end_descendants(kOrphanGraceSeconds, [&](const ProcessInfo& child) {
    const auto is_running_worker = [&](const Worker& other) {
      return &other != &worker && other.process.pid() == child.pid;
    };
    return child.session != ::getsid(0) && !isolation::is_engine_daemon(child.pid) &&
           std::ranges::none_of(workers_, is_running_worker) &&
           std::ranges::find(inherited_children_, child.pid, &ProcessInfo::pid) ==
               inherited_children_.end();
  });
  for (auto& text : recover_quietly()) recorder_.record(worker.job, store::Notice{std::move(text)});
  worker.reported = true;
  finish(worker.job, failure(cat("the job's worker ended without a result: ",
                                 worker.fault.empty() ? cat("exit code ", code) : worker.fault)));
}

}  // namespace heddle::run
