#include "run/coordinator/run_instances.h"

#include <algorithm>

#include "gpu/devices/labels.h"
#include "protocol/codec.h"
#include "support/base/overloaded.h"

namespace heddle::run {
namespace {

constexpr int kMostSupervisorsLost = 3;
constexpr std::string_view kNamePrefix = "heddle-";
constexpr std::size_t kNameDigits = 12;

const config::Provider& find_provider(const config::MachineSettings& settings,
                                      const Strings& names) {
  Strings known;
  for (const auto& provider : settings.providers) known.push_back(provider.name);
  for (const auto& name : names) {
    for (const auto& provider : settings.providers) {
      if (equals_ignoring_case(provider.name, name)) return provider;
    }
  }
  const auto name = names.empty() ? "" : names[0].substr(0, 64);
  throw Error(cat("no provider can start this instance: set providers.", printable(name),
                  ", with \"start\" and \"stop\", in config.yml", known.empty() ? "" : "; ",
                  suggest(name, known, "it has")));
}

/// These become variables of the provider's commands.
void check_for_environment(const protocol::StartInstance& request) {
  constexpr std::size_t kLongest = 100'000;
  auto text = request.profile;
  for (const auto& [name, value] : request.inputs) {
    if (!is_identifier(name)) throw Error(cat(quote(name), " is no input"));
    text += name + value;
  }
  if (text.size() > kLongest || text.find('\0') != std::string::npos)
    throw Error("the inputs for the provider are too long, or are not text");
}

}  // namespace

Strings instance_names_in(std::string_view text) {
  Strings names;
  for (auto at = text.find(kNamePrefix); at != std::string_view::npos;
       at = text.find(kNamePrefix, at + 1)) {
    const auto rest = text.substr(at + kNamePrefix.size());
    if (std::min(rest.find_first_not_of("0123456789abcdef"), rest.size()) == kNameDigits)
      names.emplace_back(text.substr(at, kNamePrefix.size() + kNameDigits));
  }
  return names;
}

bool RunInstances::is_of_earlier_attempt(const std::string& label) const {
  return recorder_.view().started.resumes != 0 && !instances_.contains(label) &&
         has(instance_names_in(label), label);
}

void RunInstances::start(const protocol::StartInstance& request, const Renter& renter, Done done) {
  const auto& provider = find_provider(run_.project.machine, request.providers);
  check_for_environment(request);
  const auto name = cat(kNamePrefix, random_token().substr(0, kNameDigits));
  const auto family = cat(run_.run_token, '-', renter.invocation);
  auto whereabouts = request.inputs;
  std::erase_if(whereabouts, [](const auto& input) {
    return !among(input.first, "region availability-zones-config");
  });
  auto inputs = request.inputs;
  auto labels = words(lookup(inputs, "label"), ",");
  inputs.erase("label");
  // These would send every job to the instance, also the one that stops it.
  std::erase_if(labels, [](const auto& label) {
    return hosts::is_generic_label(label) || gpu::is_githubs_label(label);
  });
  auto& rented =
      instances_[name] = {{{name, provider, request.profile, std::move(whereabouts), renter.holder,
                            renter.exclusive ? "" : family, random_token()},
                           std::move(inputs),
                           family,
                           run_.owner,
                           false,
                           request.masks},
                          renter,
                          std::move(labels)};
  try {
    spawn_supervisor(rented);
  } catch (const Error&) {
    instances_.erase(name);
    throw;
  }
  rented.starter = std::move(done);
}

const RunInstances::RentedInstance* RunInstances::find_labelled(const std::string& label) const {
  const auto rank = [](const RentedInstance& rented) {
    return std::pair(!rented.why_gone.empty(), rented.jobs_assigned);
  };
  const RentedInstance* best = nullptr;
  for (const auto& [name, rented] : instances_) {
    if (!rented.id.empty() && has_ignoring_case(rented.labels, label) &&
        (best == nullptr || rank(rented) < rank(*best)))
      best = &rented;
  }
  return best;
}

std::string RunInstances::name_for(const std::string& id_or_label) const {
  const RentedInstance* found = find_labelled(id_or_label);
  for (const auto& [name, rented] : instances_) {
    if (rented.id == id_or_label && (found == nullptr || rented.why_gone.empty())) found = &rented;
  }
  return found == nullptr ? id_or_label : found->request.instance.name;
}

Strings RunInstances::assign(Strings labels) {
  for (auto& label : labels) {
    if (const auto* rented = find_labelled(label)) {
      label = rented->request.instance.name;
      ++instances_.at(label).jobs_assigned;
      break;
    }
  }
  return labels;
}

void RunInstances::spawn_supervisor(RentedInstance& rented) {
  rented.supervisor = children_.spawn_child(
      "instance-supervisor", inherited_environment(), {protocol::pack(rented.request)},
      {[this, &rented](const protocol::Frame& frame) {
         hear(rented, protocol::unpack<hosts::News>(frame.payload));
       },
       [this, &rented](const std::string& how) { supervisor_ended(rented, how); }});
}

void RunInstances::hear(RentedInstance& rented, const hosts::News& news) {
  const auto& instance = rented.request.instance;
  std::visit(Overloaded{[&](const hosts::InstanceProgress& progress) {
                          recorder_.record(0, history::Notice{progress.text});
                        },
                        [&](const hosts::Starting&) {
                          rented.started = true;
                          recorder_.record(
                              0, history::InstanceStarted{
                                     instance.name, instance.provider.name, instance.profile,
                                     instance.provider.price_of(instance.profile)});
                        },
                        [&](const hosts::Ready& ready) { open(rented, ready.address); },
                        [&](const hosts::Unusable& end) { close(rented, end.reason); },
                        [&](const hosts::Ended& last) { end(rented, last.failure); }},
             news);
}

void RunInstances::open(RentedInstance& rented, const hosts::Address& address) {
  if (!rented.why_gone.empty()) return;
  const auto& instance = rented.request.instance;
  auto host = hosts_.find(address.host);
  if (address.host.empty()) {
    config::HostSettings settings{address.access};
    // The machine is the job's, and goes with it.
    settings.profile.isolation =
        instance.provider.isolation.empty() ? protocol::kUnconfined : instance.provider.isolation;
    host = hosts_.add_rented(std::move(settings));
  }
  if (!host) {
    close(rented, cat("its provider names the host ", quote(address.host),
                      ", which config.yml does not have"));
    return;
  }
  rented.id = address.id.empty() ? instance.name : address.id;
  hosts_.add_alias(instance.name, {*host, instance.profile});
  for (const auto& label : rented.labels) hosts_.add_alias(label, {*host, instance.profile});
  recorder_.record(0, history::InstanceReady{instance.name, address.id});
  std::exchange(rented.starter, nullptr)(
      {expr::Object{{"label", instance.name}, {"id", rented.id}, {"region", address.region}}});
}

void RunInstances::close(RentedInstance& rented, const std::string& why) {
  if (!rented.why_gone.empty()) return;
  rented.why_gone = cat("the instance ", rented.request.instance.describe(),
                        rented.starter ? " did not start: " : " is stopped: ", why);
  if (rented.started)
    recorder_.record(
        0, history::Notice{cat("stopping the instance ", rented.request.instance.name, ": ", why)});
  if (on_stopping) on_stopping(rented.request.instance.name);
  children_.close_input(rented.supervisor);
  if (rented.starter) std::exchange(rented.starter, nullptr)({{}, rented.why_gone});
}

void RunInstances::end(RentedInstance& rented, const std::string& failure) {
  rented.failure_to_stop = failure;
  if (rented.started || !failure.empty()) {
    const auto& instance = rented.request.instance;
    if (!rented.started) hear(rented, hosts::Starting());
    recorder_.record(0, history::InstanceEnded{instance.name, failure});
  }
  for (auto& [job, done] : std::exchange(rented.stoppers, {}))
    stop(rented.request.instance.name, job, std::move(done));
}

void RunInstances::supervisor_ended(RentedInstance& rented, const std::string& how) {
  if (rented.failure_to_stop) return;
  auto why = "the process that kept it has died: " + how;
  close(rented, why);
  rented.request.orphaned = true;
  try {
    if (++rented.supervisors_lost < kMostSupervisorsLost) {
      spawn_supervisor(rented);
      return;
    }
  } catch (const Error& error) {
    why = error.what();
  }
  end(rented, why);
}

void RunInstances::stop(const std::string& label, int job, Done done) {
  const auto found = instances_.find(label);
  // An earlier attempt has stopped its own, whose ids this one does not know.
  if (found == instances_.end() && recorder_.view().started.resumes != 0) {
    done({});
    return;
  }
  if (found == instances_.end())
    throw Error(cat("this run has started no instance with the label or id ", quote(label)));
  auto& rented = found->second;
  if (const auto& failure = rented.failure_to_stop) {
    done({{},
          failure->empty()
              ? ""
              : cat("cannot stop ", rented.request.instance.describe(), ": ", *failure)});
    return;
  }
  rented.stoppers[job] = std::move(done);
  close(rented, "a step has asked for that");
}

void RunInstances::hand_to(const std::string& label, int job) {
  auto& renter = instances_.at(label).renter;
  renter.job = job;
  renter.exclusive = true;
}

void RunInstances::withdraw(int job) {
  for (auto& [name, rented] : instances_) {
    rented.stoppers.erase(job);
    if (rented.renter.job == job && std::exchange(rented.starter, nullptr))
      close(rented, "it is no longer wanted");
  }
}

void RunInstances::stop_unused(const std::function<bool(const Renter&)>& is_over) {
  for (auto& [name, rented] : instances_) {
    if (rented.why_gone.empty() && is_over(rented.renter)) close(rented, "its jobs have ended");
  }
}

void RunInstances::abandon() {
  for (auto& [name, rented] : instances_) {
    if (!rented.failure_to_stop && rented.started)
      end(rented, "the run did not wait for its stop command");
  }
}

std::string RunInstances::refusal(const Strings& labels) const {
  for (const auto& label : labels) {
    if (const auto found = instances_.find(label); found != instances_.end())
      return found->second.why_gone;
    if (is_of_earlier_attempt(label))
      return cat("the instance ", label,
                 " of an earlier attempt is gone; start anew with heddle run");
  }
  return {};
}

}  // namespace heddle::run
