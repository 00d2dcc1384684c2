#include "protocol/codec.h"
#include "protocol/messages.h"
#include "run/coordinator/jobs.h"
#include "run/setup/stored_request.h"
#include "support/base/overloaded.h"
#include "support/base/units.h"

namespace heddle::run {

using protocol::FrameType;
using protocol::Result;

// A worker outlives its part in the job, which by then may have another.
ChildProcesses::Listener Jobs::listener_for(int number) {
  const auto id = children_.next_id();
  const auto current = [this, number, id]() -> ActiveJob* {
    const auto found = jobs_.find(number);
    return found != jobs_.end() && found->second.worker == id ? &found->second : nullptr;
  };
  return {[this, current](const protocol::Frame& frame) {
            if (auto* job = current()) {
              hear(*job, frame);
            } else if (frame.type == FrameType::note) {
              const auto note = protocol::unpack<hosts::Note>(frame.payload);
              if (const auto* remark = std::get_if<hosts::Remark>(&note))
                recorder_.record(0, history::Notice{remark->text});
            }
          },
          [this, current, id](const std::string& how) {
            workers_.erase(id);
            auto* job = current();
            if (job == nullptr && how == ChildProcesses::kEndedWell) return;
            children_.end_orphans();
            hooks_.crashed(job == nullptr ? 0 : job->facts.job);
            if (job == nullptr) return;
            const auto on = job->host == hosts::kThisMachine
                                ? ""
                                : " on " + printable(hosts_[job->host].name());
            fail(*job, cat("the job's worker", on, " ended without a result: ", how));
          }};
}

void Jobs::hear(ActiveJob& job, const protocol::Frame& frame) {
  const int number = job.facts.job;
  switch (frame.type) {
    case FrameType::log:
      take_log(job, frame.payload);
      return;
    case FrameType::event:
      take_event(job, protocol::parse_job_event(frame.payload));
      return;
    case FrameType::request:
      take_request(job, protocol::unpack<protocol::SupervisorRequest>(frame.payload));
      return;
    case FrameType::terminal:
      debug_terminal_.show(number, frame.payload);
      return;
    case FrameType::progress:
      recorder_.note_activity(number, protocol::unpack<protocol::Progress>(frame.payload));
      return;
    case FrameType::recall:
      instances_.withdraw(number);
      reply(job, {{}, "recalled"});
      return;
    case FrameType::note:
      std::visit(
          Overloaded{[&](const hosts::Connected&) { dispatcher_.connected(number); },
                     [&](const hosts::Remark& remark) {
                       recorder_.record(number, history::Notice{remark.text});
                     },
                     [&](const hosts::Lost& lost) { take_loss(job, lost); }, [](const auto&) {}},
          protocol::unpack<hosts::Note>(frame.payload));
      return;
    default:
      throw Error("it sent a message out of turn");
  }
}

std::string Jobs::log_excess(const ActiveJob& job) const {
  const auto limit = specs_.project.machine.max_log_size;
  if (limit == 0 || job.log_size <= limit) return {};
  return cat(locate(job.facts.workflow->file(), job.facts.written->position),
             ": the job's log has passed the limit of ", format_bytes(limit),
             "; print less, or raise max-log-size in config.yml");
}

// A job that prints without end would fill the disk. Its clean-up steps still run, unlogged.
void Jobs::take_log(ActiveJob& job, std::string_view bytes) {
  if (!log_excess(job).empty()) return;
  recorder_.log(job.facts.job, bytes);
  job.log_size += bytes.size();
  if (!log_excess(job).empty()) children_.tell(job.worker, FrameType::cancel);
}

void Jobs::take_event(ActiveJob& job, const protocol::JobEvent& event) {
  const int number = job.facts.job;
  if (const auto* result = std::get_if<protocol::JobFinished>(&event)) {
    take_result(job, *result);
    return;
  }
  std::visit(Overloaded{[&](const protocol::StepSurroundings& around) {
                          recorder_.record(number, store_surroundings(around, specs_.project));
                        },
                        [&](const auto& each) { recorder_.record(number, each); }},
             event);
  std::visit(
      Overloaded{[&](const protocol::JobWaiting& wait) { dispatcher_.park(number, wait.for_gpus); },
                 [&](const protocol::JobWaited&) { dispatcher_.park(number, false); },
                 [&](const protocol::GpusLeased& lease) { dispatcher_.leased(number, lease.gpus); },
                 [&](const protocol::GpusReleased&) { dispatcher_.released(number); },
                 [&](const protocol::StepStarted&) { job.has_begun = true; },
                 [&](const protocol::JobPaused& pause) { take_pause(job, pause); },
                 [&](const protocol::JobUnpaused& end) {
                   last_shell_ = end;
                   debug_terminal_.leave(number);
                 },
                 [](const auto&) {}},
      event);
}

void Jobs::take_pause(const ActiveJob& job, const protocol::JobPaused& pause) {
  const double idle_seconds = specs_.project.request.pause_seconds;
  if (idle_seconds <= 0) throw Error("it sent a message out of turn");
  debug_terminal_.leave(job.facts.job);
  debug_terminal_.queue(
      job.facts.job,
      cat(specs_.revisit ? "this shell is where the job failed; exit leaves it"
                         : cat("paused where ", quote(pause.step),
                               " failed; leave this shell with retry, skip or abort"),
          ". It closes after ", format_duration(idle_seconds), " without input"));
}

void Jobs::judge(const ActiveJob& job, protocol::JobFinished& result) {
  const auto fail_on = specs_.setting("fail-on", job.facts);
  if (specs_.project.request.no_results) {
    if (!fail_on.empty())
      recorder_.record(job.facts.job, history::Notice{"fail-on has no effect with --no-results"});
    return;
  }
  const auto failures = recorder_.judge(job.facts.job, result.result == Result::success, fail_on);
  if (failures.empty() || result.result != Result::success) return;
  result.result = Result::failure;
  result.message = join(failures, "; ");
}

void Jobs::take_result(ActiveJob& job, protocol::JobFinished result) {
  if (auto excess = log_excess(job); !excess.empty()) {
    result.result = Result::failure;
    result.timed_out = false;
    result.message = std::move(excess);
  }
  const auto gone = instances_.refusal(job.demand.labels);
  if (!gone.empty() && result.result != Result::success && !job.cancelled) {
    fail(job, gone);
  } else if (job.recalled && !job.has_begun && !job.cancelled &&
             result.result == Result::cancelled) {
    queue_again(job);
    dispatcher_.put_back(job.facts.job);
  } else {
    if (job.host != hosts::kThisMachine && !result.workspace.empty())
      result.workspace =
          hosts_[job.host].is_rented ? "" : cat(hosts_[job.host].name(), ':', result.workspace);
    if (job.has_begun && (result.result != Result::cancelled || result.timed_out))
      judge(job, result);
    finish(job, result);
  }
}

void Jobs::take_loss(ActiveJob& job, const hosts::Lost& lost) {
  const int number = job.facts.job;
  if (job.cancelled || !instances_.refusal(job.demand.labels).empty()) {
    take_result(job, {Result::cancelled, false, {}, lost.reason});
  } else if (lost.retry) {
    job.retried = true;
    recorder_.record(number, history::JobRetried{lost.reason});
    queue_again(job);
    dispatcher_.put_back(number);
  } else if (lost.was_connected) {
    finish(job,
           {lost.timed_out ? Result::cancelled : Result::failure, lost.timed_out, {}, lost.reason});
  } else if (hosts_[job.host].kind == hosts::Host::Kind::slurm) {
    // What a cluster refuses one job, it may grant another.
    queue_again(job);
    recorder_.record(number, history::Notice{"passing over " + lost.reason});
    dispatcher_.rule_out(number, "cannot use " + lost.reason);
  } else {
    queue_again(job);
    dispatcher_.put_back(number);
    host_monitor_.give_up_on(job.host, lost.reason);
  }
}

void Jobs::queue_again(ActiveJob& job) {
  instances_.withdraw(job.facts.job);
  debug_terminal_.leave(job.facts.job);
  job.worker = 0;
  job.has_begun = job.recalled = job.asking_job = false;
}

void Jobs::take_request(ActiveJob& job, const protocol::SupervisorRequest& request) {
  if (std::exchange(job.asking_job, true)) throw Error("it sent a message out of turn");
  dispatcher_.set_aside(job.facts.job, true);
  const auto done = [this, &job](const protocol::Reply& answer) { reply(job, answer); };
  try {
    if (const auto* start = std::get_if<protocol::StartInstance>(&request)) {
      if (specs_.project.isolation.untrusted) {
        throw Error(
            "an untrusted job cannot start an instance; to give it one, list its runs-on label "
            "under the provider's \"labels\" in config.yml");
      }
      instances_.start(*start,
                       {job.facts.job, job.facts.invocation, specs_.holder(job.facts, job.program)},
                       done);
    } else if (const auto* stop = std::get_if<protocol::StopInstance>(&request)) {
      const auto name = instances_.name_for(stop->label);
      // The machine that the job is on has to last until the job's end.
      if (has(job.demand.labels, name) && hosts_.alias_among({name}) != nullptr) {
        instances_.hand_to(name, job.facts.job);
        done({});
      } else {
        instances_.stop(name, job.facts.job, done);
      }
    } else {
      throw Error("the coordinator does not take this request");
    }
  } catch (const Error& error) {
    reply(job, {{}, error.what()});
  }
}

void Jobs::reply(ActiveJob& job, const protocol::Reply& reply) {
  if (!std::exchange(job.asking_job, false)) return;
  dispatcher_.set_aside(job.facts.job, false);
  children_.tell(job.worker, FrameType::reply, protocol::pack(reply));
}

}  // namespace heddle::run
