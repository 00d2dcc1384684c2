#include "run/coordinator/jobs.h"

#include <algorithm>

#include "protocol/codec.h"
#include "protocol/messages.h"
#include "support/base/overloaded.h"

namespace heddle::run {
namespace {

using fleet::Dispatcher;
using protocol::FrameType;
using protocol::Result;

/// How long workers get to end their processes after a forced cancel.
constexpr double kAbortSeconds = 10;

}  // namespace

Jobs::Jobs(Crew& crew, Recorder& recorder, fleet::Hosts& hosts, const SpecMaker& specs,
           StringMap environment, Hooks hooks)
    : crew_(crew),
      recorder_(recorder),
      hosts_(hosts),
      specs_(specs),
      environment_(std::move(environment)),
      hooks_(std::move(hooks)),
      dispatcher_(hosts, specs.project.request.concurrent_jobs),
      surveys_(crew, recorder, hosts, dispatcher_, environment_,
               specs.project.request.concurrent_jobs),
      rentals_(crew, recorder, hosts, specs),
      keyboard_(recorder, [this](int job, const protocol::Terminal& input) {
        crew_.tell(jobs_.at(job).worker, FrameType::terminal, protocol::pack(input));
      }) {
  crew_.start_spare("worker", environment_);
  rentals_.on_stopping = [this](const std::string& instance) { evict_from(instance); };
}

void Jobs::add(plan::AddJob facts, protocol::JobProgram program) {
  plan::Demand demand{rentals_.assign(facts.labels.value_or(Strings())), facts.container_options};
  const int number = facts.job;
  enqueue(jobs_[number] = {std::move(facts), std::move(program), std::move(demand)});
}

void Jobs::enqueue(Job& job) {
  if (auto refusal = rentals_.refusal(job.demand.labels); !refusal.empty()) {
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
    crew_.tell(found->second.worker, FrameType::cancel);
  }
}

void Jobs::abort() {
  for (const auto& [number, job] : jobs_) crew_.tell(job.worker, FrameType::abort);
  kill_at_ = now() + kAbortSeconds;
}

// Carrying out one order can end other jobs, which then have no more need of theirs.
bool Jobs::advance() {
  if (now() >= kill_at_) {
    kill_at_ = kNever;
    for (const auto worker : workers_) crew_.kill(worker);
  }
  surveys_.tick();
  const auto with = [&](int number, const auto& act) {
    if (const auto found = jobs_.find(number); found != jobs_.end()) act(found->second);
  };
  const auto orders = dispatcher_.decide();
  for (const auto& order : orders) {
    std::visit(Overloaded{[&](const Dispatcher::Start& each) {
                            with(each.job, [&](Job& job) { start(job, each); });
                          },
                          [&](const Dispatcher::Refuse& each) {
                            with(each.job, [&](Job& job) {
                              // An instance that was asked for and cannot be reached is a failure.
                              const bool is_rented =
                                  hosts_.alias_among(job.demand.labels) != nullptr;
                              finish(job, {is_rented ? Result::failure : Result::skipped,
                                           false,
                                           {},
                                           each.reason,
                                           "",
                                           !is_rented});
                            });
                          },
                          [&](const Dispatcher::Survey& each) { surveys_.begin(each.host); },
                          [&](const Dispatcher::Recall& each) {
                            with(each.job, [&](Job& job) {
                              job.recalled = true;
                              crew_.tell(job.worker, FrameType::recall);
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
  for (const int fd : keyboard_.descriptors()) others.push_back(fd);
  crew_.wait(others, std::min({deadline, kill_at_, surveys_.deadline(), recorder_.deadline()}));
  keyboard_.pass_on_input();
}

void Jobs::start(Job& job, const Dispatcher::Start& order) {
  job.host = order.host;
  try {
    if (hosts_[order.host].kind == fleet::Host::Kind::provider) {
      rent_for(job, hosts_[order.host]);
    } else {
      launch(job, order);
    }
  } catch (const Error& error) {
    fail(job, error.what());
  }
}

void Jobs::launch(Job& job, const Dispatcher::Start& order) {
  const auto& host = hosts_[order.host];
  const int number = job.facts.job;
  job.started = true;
  recorder_.record(number, store::JobStarted{host.name()});
  const auto [spec, notices] = specs_.make(job.facts, job.program, host, order.placement);
  for (const auto& text : notices) recorder_.record(number, store::Notice{text});
  Strings orders = {protocol::serialize(spec)};
  if (host.kind != fleet::Host::Kind::local) {
    auto assignment = specs_.assign(job.facts, spec, host);
    assignment.gpus = hosts_.wanted_gpus(job.demand);
    assignment.may_retry = !job.retried;
    orders.insert(orders.begin(), protocol::pack(assignment));
  }
  job.worker = crew_.hire(orders.size() == 1 ? "worker" : "courier", environment_, orders,
                          listener_for(number));
  workers_.insert(job.worker);
}

void Jobs::rent_for(Job& job, const fleet::Host& provider) {
  const auto& labels = job.demand.labels;
  auto listed = labels;
  std::erase_if(listed, [&](const auto& label) {
    return !has_ignoring_case(provider.settings.labels, label);
  });
  const auto profile = std::ranges::min(listed, {}, fleet::is_generic_label);
  recorder_.note_activity(job.facts.job, {"waits for its instance from " + provider.name()});
  rentals_.start({{provider.name()}, profile, {}},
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

// A job that is running there is cancelled, and takes the reason from `rentals_` when it ends.
void Jobs::evict_from(const std::string& instance) {
  if (const auto* alias = hosts_.alias_among({instance});
      alias != nullptr && hosts_[alias->host].is_rented)
    surveys_.end(alias->host);
  std::vector<int> waiting;
  for (const auto& [number, job] : jobs_) {
    if (!has(job.demand.labels, instance)) continue;
    if (job.worker == 0) waiting.push_back(number);
    crew_.tell(job.worker, FrameType::abort);
  }
  for (const int number : waiting) {
    if (jobs_.contains(number)) fail(jobs_.at(number), rentals_.refusal({instance}));
  }
}

void Jobs::release_instances(const std::function<bool(std::size_t)>& has_ended) {
  rentals_.stop_unused([&](const Rentals::Renter& renter) {
    return renter.exclusive ? !jobs_.contains(renter.job) : has_ended(renter.invocation);
  });
}

void Jobs::fail(Job& job, std::string message) {
  finish(job, {Result::failure, false, {}, std::move(message)});
}

void Jobs::finish(Job& job, const protocol::JobFinished& result) {
  const int number = job.facts.job;
  if (job.started || result.result == Result::failure) recorder_.record(number, result);
  keyboard_.leave(number);
  dispatcher_.remove(number);
  jobs_.erase(number);
  rentals_.withdraw(number);
  hooks_.finished(number, result);
}

}  // namespace heddle::run
