#include "run/coordinator/jobs.h"

#include <algorithm>

#include "protocol/codec.h"
#include "protocol/messages.h"
#include "support/base/overloaded.h"

namespace heddle::run {
namespace {

using hosts::Dispatcher;
using protocol::FrameType;
using protocol::Result;

/// How long workers get to end their processes after a forced cancel.
constexpr double kAbortSeconds = 10;

}  // namespace

Jobs::Jobs(ChildProcesses& children, Recorder& recorder, hosts::Hosts& hosts,
           const SpecMaker& specs, StringMap environment, Hooks hooks)
    : children_(children),
      recorder_(recorder),
      hosts_(hosts),
      specs_(specs),
      environment_(std::move(environment)),
      hooks_(std::move(hooks)),
      dispatcher_(hosts, specs.project.request.concurrent_jobs),
      host_monitor_(children, recorder, hosts, dispatcher_, environment_,
                    specs.project.request.concurrent_jobs),
      instances_(children, recorder, hosts, specs),
      debug_terminal_(recorder, [this](int job, const protocol::Terminal& input) {
        children_.tell(jobs_.at(job).worker, FrameType::terminal, protocol::pack(input));
      }) {
  children_.start_spare("job-supervisor", environment_);
  instances_.on_stopping = [this](const std::string& instance) { evict_from(instance); };
}

void Jobs::add(plan::AddJob facts, protocol::JobProgram program) {
  plan::Demand demand{instances_.assign(facts.labels.value_or(Strings())), facts.container_options};
  const int number = facts.job;
  enqueue(jobs_[number] = {std::move(facts), std::move(program), std::move(demand)});
}

void Jobs::enqueue(ActiveJob& job) {
  if (auto refusal = instances_.refusal(job.demand.labels); !refusal.empty()) {
    fail(job, std::move(refusal));
  } else {
    dispatcher_.add(job.facts.job, job.demand, !specs_.gpu_steps(job.facts).empty());
  }
}

void Jobs::cancel(int job) {
  const auto found = jobs_.find(job);
  if (found == jobs_.end()) return;
  found->second.cancelled = true;
  if (found->second.worker == 0) {
    finish(found->second, {Result::cancelled});
  } else {
    children_.tell(found->second.worker, FrameType::cancel);
  }
}

void Jobs::abort() {
  for (const auto& [number, job] : jobs_) children_.tell(job.worker, FrameType::abort);
  kill_at_ = now() + kAbortSeconds;
}

// Carrying out one order can end other jobs, which then have no more need of theirs.
bool Jobs::advance() {
  if (now() >= kill_at_) {
    kill_at_ = kNever;
    for (const auto worker : workers_) children_.kill(worker);
  }
  host_monitor_.tick();
  const auto with = [&](int number, const auto& act) {
    if (const auto found = jobs_.find(number); found != jobs_.end()) act(found->second);
  };
  const auto orders = dispatcher_.decide();
  for (const auto& order : orders) {
    std::visit(
        Overloaded{[&](const Dispatcher::Start& each) {
                     with(each.job, [&](ActiveJob& job) { start(job, each); });
                   },
                   [&](const Dispatcher::Refuse& each) {
                     with(each.job, [&](ActiveJob& job) {
                       // An instance that was asked for and cannot be reached is a failure.
                       const bool is_rented = hosts_.alias_among(job.demand.labels) != nullptr;
                       finish(job, {is_rented ? Result::failure : Result::skipped,
                                    false,
                                    {},
                                    each.reason,
                                    "",
                                    !is_rented});
                     });
                   },
                   [&](const Dispatcher::HostWatch& each) { host_monitor_.begin(each.host); },
                   [&](const Dispatcher::Recall& each) {
                     with(each.job, [&](ActiveJob& job) {
                       job.recalled = true;
                       children_.tell(job.worker, FrameType::recall);
                     });
                   }},
        order);
  }
  if (!orders.empty()) return true;
  for (const auto& [job, reason] : dispatcher_.changed_waits())
    recorder_.note_activity(job, {"waits for a host: " + reason});
  return false;
}

void Jobs::wait(std::vector<int> others, Instant deadline) {
  for (const int fd : debug_terminal_.descriptors()) others.push_back(fd);
  children_.wait(others,
                 std::min({deadline, kill_at_, host_monitor_.deadline(), recorder_.deadline()}));
  debug_terminal_.pass_on_input();
}

void Jobs::start(ActiveJob& job, const Dispatcher::Start& order) {
  job.host = order.host;
  try {
    if (hosts_[order.host].kind == hosts::Host::Kind::provider) {
      rent_for(job, hosts_[order.host]);
    } else {
      launch(job, order);
    }
  } catch (const Error& error) {
    fail(job, error.what());
  }
}

void Jobs::launch(ActiveJob& job, const Dispatcher::Start& order) {
  const auto& host = hosts_[order.host];
  const int number = job.facts.job;
  job.started = true;
  recorder_.record(number, history::JobStarted{host.name()});
  const auto [spec, notices] = specs_.make(job.facts, job.program, host, order.placement);
  for (const auto& text : notices) recorder_.record(number, history::Notice{text});
  Strings orders = {protocol::serialize(spec)};
  if (host.kind != hosts::Host::Kind::local) {
    auto proxy_request = specs_.assign(job.facts, spec, host);
    proxy_request.gpus = hosts_.wanted_gpus(job.demand);
    proxy_request.may_retry = !job.retried;
    orders.insert(orders.begin(), protocol::pack(proxy_request));
  }
  job.worker = children_.spawn_child(orders.size() == 1 ? "job-supervisor" : "remote-proxy",
                                     environment_, orders, listener_for(number));
  workers_.insert(job.worker);
}

void Jobs::rent_for(ActiveJob& job, const hosts::Host& provider) {
  const auto& labels = job.demand.labels;
  auto listed = labels;
  std::erase_if(listed, [&](const auto& label) {
    return !has_ignoring_case(provider.settings.labels, label);
  });
  const auto profile = std::ranges::min(listed, {}, hosts::is_generic_label);
  recorder_.note_activity(job.facts.job, {"waits for its instance from " + provider.name()});
  instances_.start(
      {{provider.name()}, profile, {}},
      {job.facts.job, job.facts.invocation, specs_.holder(job.facts, job.program), true},
      [this, &job](const protocol::Reply& reply) {
        if (!reply.error.empty()) {
          fail(job, reply.error);
          return;
        }
        dispatcher_.remove(job.facts.job);
        job.demand.labels.push_back(reply.result["label"].string());
        enqueue(job);
      });
}

// A job that is running there is cancelled, and takes the reason from `instances_` when it ends.
void Jobs::evict_from(const std::string& instance) {
  if (const auto* alias = hosts_.alias_among({instance});
      alias != nullptr && hosts_[alias->host].is_rented)
    host_monitor_.end(alias->host);
  std::vector<int> waiting;
  for (const auto& [number, job] : jobs_) {
    if (!has(job.demand.labels, instance)) continue;
    if (job.worker == 0) waiting.push_back(number);
    children_.tell(job.worker, FrameType::abort);
  }
  for (const int number : waiting) {
    if (jobs_.contains(number)) fail(jobs_.at(number), instances_.refusal({instance}));
  }
}

void Jobs::release_instances(const std::function<bool(std::size_t)>& has_ended) {
  instances_.stop_unused([&](const RunInstances::Renter& renter) {
    return renter.exclusive ? !jobs_.contains(renter.job) : has_ended(renter.invocation);
  });
}

void Jobs::fail(ActiveJob& job, std::string message) {
  finish(job, {Result::failure, false, {}, std::move(message)});
}

void Jobs::finish(ActiveJob& job, const protocol::JobFinished& result) {
  const int number = job.facts.job;
  if (job.started || result.result == Result::failure) recorder_.record(number, result);
  debug_terminal_.leave(number);
  dispatcher_.remove(number);
  jobs_.erase(number);
  instances_.withdraw(number);
  hooks_.finished(number, result);
}

}  // namespace heddle::run
