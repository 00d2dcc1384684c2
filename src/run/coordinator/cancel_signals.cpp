#include "run/coordinator/cancel_signals.h"

#include <unistd.h>

#include <csignal>
#include <cstring>

namespace heddle::run {
namespace {

/// `timeout` and some shells send one signal twice, to the process and to its group.
constexpr double kDuplicateSeconds = 0.02;

}  // namespace

std::vector<int> cancelling_signals() {
  struct sigaction hangup{};
  ::sigaction(SIGHUP, nullptr, &hangup);
  if (hangup.sa_handler == SIG_IGN) return {SIGINT, SIGTERM};  // under nohup
  return {SIGINT, SIGTERM, SIGHUP};
}

CancelSignals::CancelSignals(Fd from_launcher)
    : queue_(cancelling_signals()), from_launcher_(std::move(from_launcher)) {}

std::optional<history::RunCancelled> CancelSignals::count(int signal, Count& source) {
  if (now() < source.last_at + kDuplicateSeconds || (signal == SIGHUP && source.signals > 0))
    return std::nullopt;
  source = {source.signals + 1, now()};
  if (source.signals <= level_) return std::nullopt;
  level_ = source.signals;
  if (got_third_signal()) return std::nullopt;
  const auto cause = signal == SIGINT ? "interrupted" : cat("received SIG", ::sigabbrev_np(signal));
  return history::RunCancelled{level_ == 1 ? cause : cause + " again", level_ > 1};
}

std::optional<history::RunCancelled> CancelSignals::take() {
  while (const int signal = queue_.take()) {
    if (auto request = count(signal, own_)) return request;
  }
  while (from_launcher_ && is_readable(from_launcher_.get())) {
    if (unsigned char signal = 0; ::read(from_launcher_.get(), &signal, 1) == 1) {
      if (auto request = count(signal, launchers_)) return request;
      continue;
    }
    from_launcher_.close();
    if (level_ == 0) {
      level_ = 1;
      return history::RunCancelled{"heddle was killed", false};
    }
  }
  return std::nullopt;
}

}  // namespace heddle::run
