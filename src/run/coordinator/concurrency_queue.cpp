#include "run/coordinator/concurrency_queue.h"

#include <fcntl.h>

#include <algorithm>

#include "support/base/digest.h"
#include "support/base/units.h"
#include "support/os/fifo.h"
#include "support/os/files.h"

namespace heddle::run {
namespace {

constexpr std::size_t kPlaceDigits = 12;

/// Returns what the names of a group's places start with. Groups ignore case.
std::string prefix_of(const std::string& group) {
  return to_hex(sha256(ascii_lower(group))).substr(0, 16) + '-';
}

bool is_present(const ledger::Record& member) {
  return member.held || ledger::is_alive(member.owner);
}

}  // namespace

std::optional<ConcurrencyQueue::Place> ConcurrencyQueue::join(
    const plan::Concurrency& rule, const std::string& description) const {
  const auto prefix = prefix_of(rule.group);
  make_directories(folder_, kPrivateFolder);
  const Fd lock = lock_file(folder_ + "/.lock");
  auto earlier = ledger::list(folder_);
  std::erase_if(earlier, [&](const ledger::Record& member) {
    const bool present = is_present(member);
    if (!present) {
      remove_tree(fifo_path(member.name));
      remove_tree(cat(folder_, '/', member.name));
    }
    return !present || !member.name.starts_with(prefix);
  });
  if (rule.keeps_pending && earlier.size() > kMostPending) return std::nullopt;

  const auto number = cat(
      earlier.empty() ? 1
                      : parse_unsigned(earlier.back().name.substr(prefix.size())).value_or(0) + 1);
  const auto name =
      cat(prefix, std::string(kPlaceDigits - std::min(number.size(), kPlaceDigits), '0'), number);
  Place place{name, own_fifo(AT_FDCWD, fifo_path(name)),
              ledger::Entry(
                  folder_, {.kind = "group", .details = description, .owner = owner_, .name = name},
                  false)};
  for (std::size_t at = rule.cancel_in_progress ? 0 : 1; !rule.keeps_pending && at < earlier.size();
       ++at) {
    ledger::add_note(folder_, earlier[at].name, description);
    wake_fifo_owner(AT_FDCWD, fifo_path(earlier[at].name));
  }
  return place;
}

void ConcurrencyQueue::leave(Place& place) const {
  remove_tree(fifo_path(place.name));
  place.record.settle();
  place.wakeups.close();
}

Fd ConcurrencyQueue::watch(const std::string& place) const {
  return watch_fifo(AT_FDCWD, fifo_path(place));
}

// A listing of the records leaves out names that start with a dot.
std::string ConcurrencyQueue::fifo_path(const std::string& place) const {
  return cat(folder_, "/.", place, ".fifo");
}

std::string ConcurrencyQueue::Snapshot::superseded_by(const Place& place) const {
  const auto own = std::ranges::lower_bound(members_, place.name, {}, &ledger::Record::name);
  return own == members_.end() || own->name != place.name || own->notes.empty() ? ""
                                                                                : own->notes[0];
}

std::optional<ConcurrencyQueue::Snapshot::Ahead> ConcurrencyQueue::Snapshot::ahead_of(
    const Place& place) const {
  const auto own = std::ranges::lower_bound(members_, place.name, {}, &ledger::Record::name);
  const auto prefix = place.name.substr(0, place.name.size() - kPlaceDigits);
  const auto is_ahead = [&](const ledger::Record& member) {
    return member.name.starts_with(prefix) && is_present(member);
  };
  const auto first = std::find_if(members_.begin(), own, is_ahead);
  if (first == own) return std::nullopt;
  auto nearest = std::prev(own);
  while (nearest != first && !is_ahead(*nearest)) --nearest;
  return Ahead{first->details.string(), nearest->name};
}

}  // namespace heddle::run
