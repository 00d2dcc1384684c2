#include "run/coordinator/concurrency_groups.h"

#include <fcntl.h>
#include <sys/epoll.h>

#include <algorithm>

#include "support/base/clock.h"
#include "support/base/digest.h"
#include "support/base/error.h"
#include "support/base/units.h"
#include "support/os/fifo.h"
#include "support/os/files.h"

namespace heddle::run {
namespace {

/// Between looks while there is no pipe to watch, as when a dead member's front still cleans up.
constexpr double kInterval = 0.1;
/// Otherwise a look is only a safeguard. It reads every record, so it is rarer with more of them.
constexpr double kSecondsPerRecord = 5;
/// GitHub's limit for `queue: max`.
constexpr std::size_t kMostPending = 100;
constexpr std::size_t kDigits = 12;

/// A record's name is this, and its number. Groups ignore case.
std::string prefix_of(const plan::JoinGroup& request) {
  return to_hex(sha256(ascii_lower(request.rule.group))).substr(0, 16) + '-';
}

bool is_present(const ledger::Record& record) {
  return record.held || ledger::is_alive(record.owner);
}

}  // namespace

void ConcurrencyGroups::join(const plan::JoinGroup& request) {
  auto& member = members_[request.gate] = {request};
  look_at_ = 0;
  try {
    line_up(member);
  } catch (const Error& error) {
    recorder_.record(request.job,
                     history::Notice{cat("the concurrency group ", quote(request.rule.group),
                                         " is not kept to: ", printable(error.what()))});
  }
}

void ConcurrencyGroups::line_up(Member& member) {
  const auto& [gate, job, what, rule] = member.request;
  const auto prefix = prefix_of(member.request);
  make_directories(folder_, kPrivateFolder);
  const Fd lock = lock_file(folder_ + "/.lock");
  auto earlier = ledger::list(folder_);
  std::erase_if(earlier, [&](const ledger::Record& record) {
    const bool present = is_present(record);
    if (!present) {
      remove_tree(fifo_path(record.name));
      remove_tree(cat(folder_, '/', record.name));
    }
    return !present || !record.name.starts_with(prefix);
  });
  if (rule.keeps_pending && earlier.size() > kMostPending) {
    member.superseded_by = cat("the ", kMostPending, " that are pending");
    return;
  }
  const auto who =
      cat("run ", recorder_.view().started.run, ", ", what, " (process ", launcher_.pid, ')');
  const auto number = cat(
      earlier.empty() ? 1
                      : parse_unsigned(earlier.back().name.substr(prefix.size())).value_or(0) + 1);
  const auto name =
      cat(prefix, std::string(kDigits - std::min(number.size(), kDigits), '0'), number);
  member.own_fifo = own_fifo(AT_FDCWD, fifo_path(name));
  member.entry.emplace(folder_, ledger::Record{ledger::kFormat, "group", who, launcher_, 0, name},
                       false);
  for (std::size_t at = rule.cancel_in_progress ? 0 : 1; !rule.keeps_pending && at < earlier.size();
       ++at) {
    ledger::add_note(folder_, earlier[at].name, who);
    wake_fifo_owner(AT_FDCWD, fifo_path(earlier[at].name));
  }
}

// A ledger passes over names that start with a dot.
std::string ConcurrencyGroups::fifo_path(const std::string& record) const {
  return cat(folder_, "/.", record, ".fifo");
}

void ConcurrencyGroups::watch(const Fd& fifo, std::uint32_t events) {
  epoll_event wanted{events, {}};
  if (::epoll_ctl(events_.get(), EPOLL_CTL_ADD, fifo.get(), &wanted) != 0)
    look_at_ = std::min(look_at_, now() + kInterval);
}

void ConcurrencyGroups::leave(std::size_t gate) {
  auto member = members_.extract(gate);
  if (member.empty()) return;
  if (auto& entry = member.mapped().entry) {
    remove_tree(fifo_path(file_name(entry->path())));
    entry->settle();
  }
  events_.close();
  look_at_ = 0;
}

std::optional<ConcurrencyGroups::Turn> ConcurrencyGroups::next() {
  if (now() < deadline() && (!events_ || !is_readable(events_.get()))) return std::nullopt;
  // The pipes are emptied before the records are read, so that no note is missed in between.
  events_ = Fd(::epoll_create1(EPOLL_CLOEXEC));
  look_at_ = kNever;
  for (auto& [gate, member] : members_) {
    member.predecessors_fifo.close();
    if (member.cancelled || !member.entry) continue;
    if (is_readable(member.own_fifo.get())) static_cast<void>(read_some(member.own_fifo.get()));
    watch(member.own_fifo, EPOLLIN);
  }
  const auto records = ledger::list(folder_);
  for (auto& [gate, member] : members_) {
    if (auto turn = member.cancelled ? std::nullopt : examine(member, records)) {
      look_at_ = 0;
      return turn;
    }
  }
  look_at_ =
      std::min(look_at_, now() + (kSecondsPerRecord * static_cast<double>(records.size() + 1)));
  return std::nullopt;
}

std::optional<ConcurrencyGroups::Turn> ConcurrencyGroups::examine(
    Member& member, const std::vector<ledger::Record>& records) {
  const auto& [gate, job, what, rule] = member.request;
  const auto name = member.entry ? file_name(member.entry->path()) : "";
  const auto own = std::ranges::lower_bound(records, name, {}, &ledger::Record::name);
  if (own != records.end() && own->name == name && !own->notes.empty())
    member.superseded_by = own->notes[0];
  if (!member.superseded_by.empty()) {
    const history::Superseded end{what, rule.group, member.superseded_by};
    member.cancelled = true;
    recorder_.record(job, end);
    return Turn{gate, output::describe(end)};
  }
  if (member.admitted) return std::nullopt;
  const auto is_ahead = [prefix = name.substr(0, name.size() - kDigits)](const auto& record) {
    return record.name.starts_with(prefix) && is_present(record);
  };
  const auto first = std::find_if(records.begin(), own, is_ahead);
  if (first == own) {
    member.admitted = true;
    if (job != 0 && member.waiting_since != kNever)
      recorder_.record(job, protocol::JobWaited{now() - member.waiting_since});
    return Turn{gate};
  }
  auto nearest = std::prev(own);
  while (nearest != first && !is_ahead(*nearest)) --nearest;
  member.predecessors_fifo = watch_fifo(AT_FDCWD, fifo_path(nearest->name));
  watch(member.predecessors_fifo, EPOLLHUP);
  if (member.waiting_since != kNever) return std::nullopt;
  member.waiting_since = now();
  const auto reason = cat("pending in the concurrency group ", quote(rule.group), ", behind ",
                          first->details.string());
  recorder_.record(job, job == 0
                            ? history::Fact(history::Notice{printable(cat(what, " is ", reason))})
                            : protocol::JobWaiting{reason});
  return std::nullopt;
}

}  // namespace heddle::run
