#include "run/coordinator/rentals.h"

#include <algorithm>

#include "gpu/devices/labels.h"
#include "protocol/codec.h"
#include "support/base/overloaded.h"

namespace heddle::run {
namespace {

constexpr int kMostKeepersLost = 3;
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

bool Rentals::is_of_earlier_attempt(const std::string& label) const {
  return recorder_.view().started.resumes != 0 && !rentals_.contains(label) &&
         has(instance_names_in(label), label);
}

void Rentals::start(const protocol::StartInstance& request, const Renter& renter, Done done) {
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
    return fleet::is_generic_label(label) || gpu::is_githubs_label(label);
  });
  auto& rental = rentals_[name] = {{{name, provider, request.profile, std::move(whereabouts),
                                     renter.holder, renter.exclusive ? "" : family, random_token()},
                                    std::move(inputs),
                                    family,
                                    run_.owner,
                                    false,
                                    request.masks},
                                   renter,
                                   std::move(labels)};
  try {
    hire_keeper(rental);
  } catch (const Error&) {
    rentals_.erase(name);
    throw;
  }
  rental.starter = std::move(done);
}

const Rentals::Rental* Rentals::find_labelled(const std::string& label) const {
  const auto rank = [](const Rental& rental) {
    return std::pair(!rental.why_gone.empty(), rental.jobs_assigned);
  };
  const Rental* best = nullptr;
  for (const auto& [name, rental] : rentals_) {
    if (!rental.id.empty() && has_ignoring_case(rental.labels, label) &&
        (best == nullptr || rank(rental) < rank(*best)))
      best = &rental;
  }
  return best;
}

std::string Rentals::name_for(const std::string& id_or_label) const {
  const Rental* found = find_labelled(id_or_label);
  for (const auto& [name, rental] : rentals_) {
    if (rental.id == id_or_label && (found == nullptr || rental.why_gone.empty())) found = &rental;
  }
  return found == nullptr ? id_or_label : found->charge.instance.name;
}

Strings Rentals::assign(Strings labels) {
  for (auto& label : labels) {
    if (const auto* rental = find_labelled(label)) {
      label = rental->charge.instance.name;
      ++rentals_.at(label).jobs_assigned;
      break;
    }
  }
  return labels;
}

void Rentals::hire_keeper(Rental& rental) {
  rental.keeper =
      crew_.hire("keeper", inherited_environment(), {protocol::pack(rental.charge)},
                 {[this, &rental](const protocol::Frame& frame) {
                    hear(rental, protocol::unpack<instances::News>(frame.payload));
                  },
                  [this, &rental](const std::string& how) { keeper_ended(rental, how); }});
}

void Rentals::hear(Rental& rental, const instances::News& news) {
  const auto& instance = rental.charge.instance;
  std::visit(Overloaded{[&](const instances::Progress& progress) {
                          recorder_.record(0, store::Notice{progress.text});
                        },
                        [&](const instances::Starting&) {
                          rental.started = true;
                          recorder_.record(
                              0, store::InstanceStarted{
                                     instance.name, instance.provider.name, instance.profile,
                                     instance.provider.price_of(instance.profile)});
                        },
                        [&](const instances::Ready& ready) { open(rental, ready.address); },
                        [&](const instances::Unusable& end) { close(rental, end.reason); },
                        [&](const instances::Ended& last) { end(rental, last.failure); }},
             news);
}

void Rentals::open(Rental& rental, const instances::Address& address) {
  if (!rental.why_gone.empty()) return;
  const auto& instance = rental.charge.instance;
  auto host = hosts_.find(address.host);
  if (address.host.empty()) {
    config::HostSettings settings{address.access};
    // The machine is the job's, and goes with it.
    settings.profile.isolation =
        instance.provider.isolation.empty() ? protocol::kUnconfined : instance.provider.isolation;
    host = hosts_.add_rented(std::move(settings));
  }
  if (!host) {
    close(rental, cat("its provider names the host ", quote(address.host),
                      ", which config.yml does not have"));
    return;
  }
  rental.id = address.id.empty() ? instance.name : address.id;
  hosts_.add_alias(instance.name, {*host, instance.profile});
  for (const auto& label : rental.labels) hosts_.add_alias(label, {*host, instance.profile});
  recorder_.record(0, store::InstanceReady{instance.name, address.id});
  std::exchange(rental.starter, nullptr)(
      {expr::Object{{"label", instance.name}, {"id", rental.id}, {"region", address.region}}});
}

void Rentals::close(Rental& rental, const std::string& why) {
  if (!rental.why_gone.empty()) return;
  rental.why_gone = cat("the instance ", rental.charge.instance.describe(),
                        rental.starter ? " did not start: " : " is stopped: ", why);
  if (rental.started)
    recorder_.record(
        0, store::Notice{cat("stopping the instance ", rental.charge.instance.name, ": ", why)});
  if (on_stopping) on_stopping(rental.charge.instance.name);
  crew_.dismiss(rental.keeper);
  if (rental.starter) std::exchange(rental.starter, nullptr)({{}, rental.why_gone});
}

void Rentals::end(Rental& rental, const std::string& failure) {
  rental.failure_to_stop = failure;
  if (rental.started || !failure.empty()) {
    const auto& instance = rental.charge.instance;
    if (!rental.started) hear(rental, instances::Starting());
    recorder_.record(0, store::InstanceEnded{instance.name, failure});
  }
  for (auto& [job, done] : std::exchange(rental.stoppers, {}))
    stop(rental.charge.instance.name, job, std::move(done));
}

void Rentals::keeper_ended(Rental& rental, const std::string& how) {
  if (rental.failure_to_stop) return;
  auto why = "the process that kept it has died: " + how;
  close(rental, why);
  rental.charge.orphaned = true;
  try {
    if (++rental.keepers_lost < kMostKeepersLost) {
      hire_keeper(rental);
      return;
    }
  } catch (const Error& error) {
    why = error.what();
  }
  end(rental, why);
}

void Rentals::stop(const std::string& label, int job, Done done) {
  const auto found = rentals_.find(label);
  // An earlier attempt has stopped its own, whose ids this one does not know.
  if (found == rentals_.end() && recorder_.view().started.resumes != 0) {
    done({});
    return;
  }
  if (found == rentals_.end())
    throw Error(cat("this run has started no instance with the label or id ", quote(label)));
  auto& rental = found->second;
  if (const auto& failure = rental.failure_to_stop) {
    done({{},
          failure->empty()
              ? ""
              : cat("cannot stop ", rental.charge.instance.describe(), ": ", *failure)});
    return;
  }
  rental.stoppers[job] = std::move(done);
  close(rental, "a step has asked for that");
}

void Rentals::hand_to(const std::string& label, int job) {
  auto& renter = rentals_.at(label).renter;
  renter.job = job;
  renter.exclusive = true;
}

void Rentals::withdraw(int job) {
  for (auto& [name, rental] : rentals_) {
    rental.stoppers.erase(job);
    if (rental.renter.job == job && std::exchange(rental.starter, nullptr))
      close(rental, "it is no longer wanted");
  }
}

void Rentals::stop_unused(const std::function<bool(const Renter&)>& is_over) {
  for (auto& [name, rental] : rentals_) {
    if (rental.why_gone.empty() && is_over(rental.renter)) close(rental, "its jobs have ended");
  }
}

void Rentals::abandon() {
  for (auto& [name, rental] : rentals_) {
    if (!rental.failure_to_stop && rental.started)
      end(rental, "the run did not wait for its stop command");
  }
}

std::string Rentals::refusal(const Strings& labels) const {
  for (const auto& label : labels) {
    if (const auto found = rentals_.find(label); found != rentals_.end())
      return found->second.why_gone;
    if (is_of_earlier_attempt(label))
      return cat("the instance ", label,
                 " of an earlier attempt is gone; start anew with heddle run");
  }
  return {};
}

}  // namespace heddle::run
