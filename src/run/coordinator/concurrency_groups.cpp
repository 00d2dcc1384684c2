#include "run/coordinator/concurrency_groups.h"

#include <sys/epoll.h>

#include <algorithm>

#include "support/base/error.h"

namespace heddle::run {
namespace {

/// The time between checks while there is no pipe to watch, as when a dead member's launcher still
/// cleans up.
constexpr double kInterval = 0.1;
/// With a pipe, a check is only a safeguard. It reads every record, so more records make it rarer.
constexpr double kSecondsPerRecord = 5;

}  // namespace

void ConcurrencyGroups::join(const plan::JoinGroup& request) {
  auto& member = members_[request.gate];
  member.request = request;
  check_at_ = 0;
  try {
    member.place = queue_.join(request.rule, cat("run ", recorder_.view().started.run, ", ",
                                                 request.what, " (process ", launcher_pid_, ')'));
    if (!member.place)
      member.superseded_by = cat("the ", ConcurrencyQueue::kMostPending, " that are pending");
  } catch (const Error& error) {
    recorder_.record(request.job,
                     history::Notice{cat("the concurrency group ", quote(request.rule.group),
                                         " is not kept to: ", printable(error.what()))});
  }
}

void ConcurrencyGroups::watch(const Fd& fifo, std::uint32_t events) {
  epoll_event wanted{events, {}};
  if (::epoll_ctl(events_.get(), EPOLL_CTL_ADD, fifo.get(), &wanted) != 0)
    check_at_ = std::min(check_at_, now() + kInterval);
}

void ConcurrencyGroups::leave(std::size_t gate) {
  auto member = members_.extract(gate);
  if (member.empty()) return;
  if (auto& place = member.mapped().place) queue_.leave(*place);
  events_.close();
  check_at_ = 0;
}

std::optional<ConcurrencyGroups::Turn> ConcurrencyGroups::next() {
  if (now() < deadline() && (!events_ || !is_readable(events_.get()))) return std::nullopt;
  // The pipes are emptied before the records are read, so that no note is missed in between.
  events_ = Fd(::epoll_create1(EPOLL_CLOEXEC));
  check_at_ = kNever;
  for (auto& entry : members_) {
    auto& member = entry.second;
    member.predecessor.close();
    if (member.state == Member::State::superseded || !member.place) continue;
    const Fd& wakeups = member.place->wakeups;
    if (is_readable(wakeups.get())) static_cast<void>(read_some(wakeups.get()));
    watch(wakeups, EPOLLIN);
  }
  const auto queue = queue_.read();
  for (auto& [gate, member] : members_) {
    if (auto turn = examine(member, queue)) {
      check_at_ = 0;
      return turn;
    }
  }
  check_at_ =
      std::min(check_at_, now() + (kSecondsPerRecord * static_cast<double>(queue.size() + 1)));
  return std::nullopt;
}

std::optional<ConcurrencyGroups::Turn> ConcurrencyGroups::examine(
    Member& member, const ConcurrencyQueue::Snapshot& queue) {
  if (member.state == Member::State::superseded) return std::nullopt;
  const auto& [gate, job, what, rule] = member.request;
  if (member.place) member.superseded_by = queue.superseded_by(*member.place);
  if (!member.superseded_by.empty()) {
    const history::Superseded end{what, rule.group, member.superseded_by};
    member.state = Member::State::superseded;
    recorder_.record(job, end);
    return Turn{gate, output::describe(end)};
  }
  if (member.state == Member::State::admitted) return std::nullopt;
  const auto ahead = member.place ? queue.ahead_of(*member.place) : std::nullopt;
  if (!ahead) {
    member.state = Member::State::admitted;
    if (job != 0 && member.waiting_since != kNever)
      recorder_.record(job, protocol::JobWaited{now() - member.waiting_since});
    return Turn{gate};
  }
  member.predecessor = queue_.watch(ahead->nearest);
  watch(member.predecessor, EPOLLHUP);
  if (member.waiting_since != kNever) return std::nullopt;
  member.waiting_since = now();
  const auto reason =
      cat("pending in the concurrency group ", quote(rule.group), ", behind ", ahead->in_progress);
  recorder_.record(job, job == 0
                            ? history::Fact(history::Notice{printable(cat(what, " is ", reason))})
                            : protocol::JobWaiting{reason});
  return std::nullopt;
}

}  // namespace heddle::run
