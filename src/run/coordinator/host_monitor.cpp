#include "run/coordinator/host_monitor.h"

#include <algorithm>

#include "hosts/transport/messages.h"

namespace heddle::run {
namespace {

constexpr double kRetryHostSeconds = 120;

}  // namespace

void HostMonitor::begin(std::size_t host) {
  const auto& known = hosts_[host];
  if (host == hosts::kThisMachine) {
    local_due_ = 0;
    tick();
    return;
  }
  const auto& [access, profile, labels] = known.settings;
  const hosts::ProxyRequest proxy_request{
      access, {hosts::AgentRequest::Purpose::watch, profile, access.timeout, concurrent_jobs_}};
  // A remote proxy whose input has been closed may still send frames, also beside a later proxy.
  const auto id = children_.next_id();
  const auto is_current = [this, host, id] {
    return watches_.contains(host) && watches_.at(host).proxy == id;
  };
  const auto on_frame = [this, host, is_current](const protocol::Frame& frame) {
    if (!is_current()) return;
    const auto message = frame.as<hosts::FromWatcher>();
    if (const auto* lost = std::get_if<hosts::Lost>(&message)) lose(host, lost->reason);
    if (const auto* report = std::get_if<hosts::HostReport>(&message)) {
      watches_.at(host).answered = true;
      dispatcher_.take_report(host, *report);
    }
  };
  const auto name = printable(known.name());
  try {
    children_.spawn_child("remote-proxy", environment_,
                          {on_frame, [this, host, name, is_current](const ChildExit& exit) {
                             if (is_current())
                               lose(host, cat(name, ": the process that connects to it ended with ",
                                              exit.describe()));
                           }});
    children_.send(id, proxy_request);
    watches_[host] = {id};
  } catch (const Error& error) {
    give_up_on(host, cat(name, ": ", error.what()));
  }
}

// A connection that breaks says little about a host; one that cannot be made does.
void HostMonitor::lose(std::size_t host, const std::string& why) {
  if (watches_.at(host).answered && now() > watches_.at(host).since + 1) {
    end(host);
    dispatcher_.forget(host);
  } else {
    give_up_on(host, why);
  }
}

void HostMonitor::give_up_on(std::size_t host, const std::string& why) {
  end(host);
  if (!down_.contains(host)) recorder_.record(0, history::Notice{"not using the host " + why});
  down_[host] = now() + kRetryHostSeconds;
  dispatcher_.mark_down(host, "cannot use " + why);
}

void HostMonitor::end(std::size_t host) {
  if (const auto watch = watches_.extract(host)) children_.close_input(watch.mapped().proxy);
}

void HostMonitor::end_all() {
  for (const auto& [host, watch] : std::exchange(watches_, {})) {
    if (!watch.answered)
      recorder_.record(0,
                       history::Notice{cat("did not use the host ", printable(hosts_[host].name()),
                                           ": it had not answered when the run ended")});
    children_.close_input(watch.proxy);
  }
  local_due_ = kNever;
}

void HostMonitor::tick() {
  std::erase_if(down_, [&](const auto& entry) {
    if (now() < entry.second) return false;
    dispatcher_.forget(entry.first);
    return true;
  });
  const auto& gpus = hosts_[hosts::kThisMachine].gpus;
  if (now() < local_due_ || !gpus) return;
  local_due_ = now() + hosts::kReportInterval;
  local_.inventory = gpus->inventory();
  local_.refresh();
  dispatcher_.take_report(hosts::kThisMachine, local_);
}

Instant HostMonitor::deadline() const {
  Instant deadline = local_due_;
  for (const auto& [host, until] : down_) deadline = std::min(deadline, until);
  return deadline;
}

}  // namespace heddle::run
