#include "run/coordinator.h"

#include <algorithm>

#include "base/overloaded.h"
#include "protocol/codec.h"
#include "run/recover.h"
#include "run/strays.h"

namespace heddle::run {
namespace {

/// How long a run that has ended waits for the clean-up of others.
constexpr double kSweeperSeconds = 20;

}  // namespace

Coordinator::Coordinator(plan::Scheduler& scheduler, Recorder& recorder, fleet::Hosts& hosts,
                         const SpecMaker& specs, Setting setting)
    : scheduler_(scheduler),
      recorder_(recorder),
      specs_(specs),
      resumption_(setting.resumption),
      workflow_names_(std::move(setting.workflow_names)),
      signals_(std::move(setting.signals_from_front)),
      groups_(std::move(setting.groups_folder), specs.owner, recorder),
      jobs_(crew_, recorder, hosts, specs, std::move(setting.environment),
            {[this](int job, const protocol::JobFinished& result) {
               execute(result.no_host
                           ? scheduler_.refuse(job, result.message)
                           : scheduler_.finish(job, result.result, result.outputs.object()));
             },
             [this](int job) { recover(job); }}) {}

void Coordinator::run(const std::function<void()>& on_begun) {
  recover(0);
  execute(scheduler_.start());
  advance();
  crew_.drop_spare();
  recorder_.flush();
  if (on_begun) on_begun();
  for (; !scheduler_.finished() || !crew_.empty(); advance()) {
    if (scheduler_.finished() && signals_.is_impatient()) {
      jobs_.abandon_instances();
      return;
    }
    recorder_.flush();
    if (recorder_.console().closed() && !cancelled_ && !scheduler_.finished()) {
      cancel({"the output was closed", false});
      continue;
    }
    jobs_.wait(signals_.descriptors(), std::min(groups_.deadline(), leave_sweepers_at_));
    while (const auto request = signals_.take()) cancel(*request);
  }
}

void Coordinator::advance() {
  for (bool moved = true; moved;) {
    while (const auto turn = groups_.next()) {
      execute(turn->superseded.empty() ? scheduler_.admit(turn->gate)
                                       : scheduler_.supersede(turn->gate, turn->superseded));
    }
    moved = jobs_.advance();
  }
  jobs_.release_instances([&](std::size_t invocation) { return scheduler_.has_ended(invocation); });
  if (!scheduler_.finished()) return;
  jobs_.close();
  leave_sweepers_at_ = std::min(leave_sweepers_at_, now() + kSweeperSeconds);
  for (const auto sweeper : sweepers_) crew_.dismiss(sweeper);
  if (now() < leave_sweepers_at_) return;
  leave_sweepers_at_ = kNever;
  for (const auto sweeper : std::exchange(sweepers_, {})) {
    if (crew_.release(sweeper))
      report(
          0,
          {{},
           {"the clean-up of an earlier run goes on in the background; see \"heddle recover\""}});
  }
}

// A job that ends at once brings more commands; the backlog keeps their order.
void Coordinator::execute(plan::Commands commands) {
  const bool already_executing = !backlog_.empty();
  std::ranges::move(commands, std::back_inserter(backlog_));
  if (already_executing) return;
  for (; !backlog_.empty(); backlog_.pop_front()) {
    std::visit(Overloaded{[&](plan::AddJob& job) { add(std::move(job)); },
                          [&](plan::StartJob& order) { start(std::move(order)); },
                          [&](const plan::CancelJob& command) { jobs_.cancel(command.job); },
                          [&](const plan::ConcludeJob& end) {
                            recorder_.record(
                                end.job, store::JobConcluded{end.result, end.reason, end.no_host,
                                                             end.tolerated});
                            added_.erase(end.job);
                          },
                          [&](const plan::JoinGroup& request) { groups_.join(request); },
                          [&](const plan::LeaveGroup& request) { groups_.leave(request.gate); }},
               backlog_.front());
  }
}

store::JobAdded record_of(const plan::AddJob& job, const Strings& workflow_names) {
  return {job.id,
          job.name,
          workflow_names.at(job.invocation),
          job.workflow->file(),
          job.written->position.line,
          job.needs,
          job.labels.value_or(Strings()),
          job.matrix};
}

void Coordinator::add(plan::AddJob job) {
  auto record = record_of(job, workflow_names_);
  if (resumption_ != nullptr) resumption_->note(record);
  const int number = job.job;
  recorder_.record(number, std::move(record));
  added_.emplace(number, std::move(job));
}

void Coordinator::start(plan::StartJob order) {
  auto job = std::move(added_.extract(order.job).mapped());
  const auto kept =
      resumption_ == nullptr ? std::nullopt : resumption_->keep(job, specs_, recorder_);
  if (kept) {
    execute(scheduler_.finish(order.job, protocol::Result::success, kept->object()));
  } else {
    jobs_.add(std::move(job), std::move(order.program));
  }
}

void Coordinator::cancel(const store::RunCancelled& request) {
  cancelled_ = true;
  if (scheduler_.finished()) {
    recorder_.record(
        0, store::Notice{
               "only the clean-up is left; a third Ctrl-C leaves it to go on in the background"});
    return;
  }
  recorder_.record(0, request);
  execute(request.forced ? scheduler_.abort() : scheduler_.cancel());
  if (request.forced) jobs_.abort();
}

void Coordinator::recover(int job) {
  report(job, recover_here(false));
  if (!has_strays()) return;
  try {
    sweepers_.push_back(
        crew_.hire("sweeper", inherited_environment(), {}, {[this](const protocol::Frame& frame) {
                     report(0, protocol::unpack<fleet::Cleanup>(frame.payload));
                   }}));
  } catch (const Error& error) {
    report(0, {{}, {cat(error.what(), "; run \"heddle recover\"")}});
  }
}

void Coordinator::report(int job, const fleet::Cleanup& cleanup) {
  for (const auto* sentences : {&cleanup.done, &cleanup.left}) {
    for (const auto& text : *sentences) recorder_.record(job, store::Notice{text});
  }
}

}  // namespace heddle::run
