#include "hosts/rented/instance_supervisor.h"

#include <algorithm>
#include <csignal>

#include "config/setting_values.h"
#include "hosts/kinds/kinds.h"
#include "protocol/codec.h"
#include "support/os/files.h"
#include "support/os/process_tree.h"

namespace heddle::hosts {
namespace {

constexpr int kStopTries = 5;

class InstanceSupervisor {
 public:
  InstanceSupervisor(protocol::Channel& coordinator, InstanceRequest request)
      : coordinator_(coordinator), request_(std::move(request)), instance_(request_.instance) {
    // Adopt any daemon that `start` leaves behind, so that no other process of heddle ends it.
    become_subreaper();
  }

  void run() {
    try {
      if (request_.orphaned) {
        entry_ = ledger::Entry::take_over(folder_, instance_.name, kNever);
      } else {
        rent();
      }
    } catch (const Error& error) {
      send(InstanceUnusable{error.what()});
    }
    send(InstanceStopped{entry_ ? instance_.stop(*entry_, kStopTries, report_) : ""});
  }

 private:
  void send(const InstanceEvent& event) { coordinator_.send_now(event); }

  /// Reports each reason only once, so that two alternating reasons do not fill the log.
  void report_wait(const std::string& reason) {
    if (!has(reasons_given_, reason)) send(InstanceProgress{reasons_given_.emplace_back(reason)});
  }

  [[nodiscard]] std::vector<int> interrupts() const {
    return {coordinator_.input(), signals_.fd()};
  }

  /// Sleeps for `seconds`. Throws `Error` if the supervisor is asked to stop meanwhile.
  void pause(double seconds) {
    wait_for_input(interrupts(), milliseconds_until(now() + seconds));
    if (std::ranges::any_of(interrupts(), is_readable)) throw Error("it was told to stop");
  }

  void rent() {
    const auto& provider = instance_.provider;
    // Do not rent an instance if the stop command is known not to work.
    if (const auto fault = config::fault_of_command(provider.stop, "the stop command");
        !fault.empty())
      throw Error(fault);
    ProviderCall call(provider, now() + provider.boot_timeout, interrupts());
    for (const auto& secret : request_.masks) call.hide(secret);
    const auto& entry = entry_.emplace(await_capacity());
    // Use the wall clock, because the monotonic clock stands still while this machine sleeps.
    const double expires = wall_time() + provider.ttl;
    call.deadline = now() + std::min(provider.boot_timeout, provider.ttl);
    send(InstanceStarting());
    const auto address = instance_.start(entry, call, request_.inputs, report_);
    if (address.host.empty()) await_login(address.access, call.deadline);
    send(InstanceUp{address});
    while (wall_time() < expires) pause(std::min(expires - wall_time(), 60.0));
    throw Error(cat("it has reached its time limit of ", format_duration(provider.ttl),
                    " (providers.", provider.name, ".ttl)"));
  }

  /// Puts the instance on the ledger, once the provider's cap allows it.
  ledger::Entry await_capacity() {
    const auto& provider = instance_.provider;
    const auto cap =
        cat(printable(provider.name), " has ", count_of(provider.max_instances, "instance"),
            " already, which is its max-instances");
    make_directories(folder_, kPrivateFolder);
    for (Instant began = kNever;; pause(0.25)) {
      pause(0);
      const Fd lock = lock_file(folder_ + "/.lock");
      auto others = ledger::list(folder_);
      std::erase_if(others, [&](const ledger::Record& record) {
        return record.kind != Instance::kKind ||
               record.details["provider"]["name"].string() != provider.name;
      });
      if (others.size() < provider.max_instances) {
        return {folder_,
                {ledger::kFormat, std::string(Instance::kKind), protocol::encode(instance_),
                 request_.owner, 0, instance_.name},
                true};
      }
      began = std::min(began, now());
      Strings holders;
      for (const auto& record : others) holders.push_back(record.details["holder"].string());
      std::ranges::sort(holders);
      report_wait(
          cat("waiting for an instance: ", cap, " (for ", printable(join(holders, "; ")), ')'));
      // A workflow that holds instances and waits for more may be waiting for itself.
      const bool holds_some = std::ranges::any_of(others, [&](const auto& record) {
        return record.details["run"].string() == request_.workflow_run;
      });
      if (holds_some && now() > began + provider.boot_timeout) throw Error(cap);
      // If all other instances are orphans, give this run's recovery a moment to take them over.
      if (std::ranges::none_of(others, &ledger::Record::held) && now() > began + 2)
        throw Error(cap + ", and they could not be stopped; see \"heddle recover\"");
    }
  }

  void await_login(protocol::Access access, Instant deadline) {
    const double usual = access.timeout;
    for (int tenths = 1;; tenths = std::min(tenths * 2, 50)) {
      access.timeout = std::clamp(deadline - now(), 1.0, usual);
      try {
        if (transport_for(access).clean_up({access}, interrupts())) return;
      } catch (const UnfitHost&) {
        throw;
      } catch (const Error& error) {
        if (now() >= deadline)
          throw Error(cat("it did not come up within its boot-timeout: ", error.what()));
        report_wait(cat(instance_.name, ": waiting for its first login: ", error.what()));
      }
      pause(std::min(tenths / 10.0, deadline - now()));
    }
  }

  protocol::Channel& coordinator_;
  InstanceRequest request_;
  const Instance& instance_;
  std::string folder_ = ledger_folder();
  SignalQueue signals_{{SIGINT, SIGTERM, SIGHUP}};
  ProgressCallback report_ = [this](const std::string& text) {
    send(InstanceProgress{cat(instance_.name, ": ", text)});
  };
  std::optional<ledger::Entry> entry_;
  Strings reasons_given_;
};

}  // namespace

int run_instance_supervisor(int socket) {
  protocol::Channel coordinator(socket, socket);
  coordinator.send(protocol::Hello::own());
  InstanceSupervisor(coordinator, coordinator.await_start<InstanceRequest>()).run();
  return 0;
}

}  // namespace heddle::hosts
