#include "run/cancel_signals.h"

#include <csignal>
#include <cstring>

namespace heddle::run {
namespace {

/// `timeout` and some shells send one signal twice, to the process and to its group.
constexpr double kEchoSeconds = 0.02;

}  // namespace

std::vector<int> cancelling_signals() {
  struct sigaction hangup{};
  ::sigaction(SIGHUP, nullptr, &hangup);
  if (hangup.sa_handler == SIG_IGN) return {SIGINT, SIGTERM};  // under nohup
  return {SIGINT, SIGTERM, SIGHUP};
}

CancelSignals::CancelSignals() : queue_(cancelling_signals()) {}

std::optional<store::RunCancelled> CancelSignals::take() {
  while (const int signal = queue_.take()) {
    const auto cause =
        signal == SIGINT ? "interrupted" : cat("received SIG", ::sigabbrev_np(signal));
    if (first_at_ == kNever) {
      first_at_ = now();
      return store::RunCancelled{cause, false};
    }
    if (signal != SIGHUP && now() > first_at_ + kEchoSeconds && !std::exchange(forced_, true))
      return store::RunCancelled{cause + " again", true};
  }
  return std::nullopt;
}

}  // namespace heddle::run
