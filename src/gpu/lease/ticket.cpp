#include "gpu/lease/ticket.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cmath>
#include <tuple>

#include "protocol/codec.h"
#include "support/base/digest.h"
#include "support/os/fifo.h"
#include "support/os/machine.h"
#include "support/os/process_tree.h"

namespace heddle::lease {
namespace {

/// A ticket's name is this prefix, the time of arrival in microseconds since the boot, a dash and
/// the token.
constexpr std::string_view kTicketPrefix = "ticket-";
constexpr std::size_t kTimeDigits = 16;
constexpr std::size_t kTokenSize = 32;

constexpr double kHeartbeatSeconds = 5;
constexpr double kAsleepAfterSeconds = 10;

std::string liveness_lock_name(std::string_view token) {
  return cat("ticket ", token);
}

std::string token_of(const std::string& ticket) {
  return ticket.substr(ticket.size() - kTokenSize);
}

std::string fifo_of(const std::string& ticket) {
  return "fifo-" + token_of(ticket);
}

std::vector<Ticket> read_some_tickets(const LockFolder& folder, std::string_view own,
                                      bool only_dead) {
  std::vector<Ticket> tickets;
  for (const auto& name : folder.files().names(kTicketPrefix)) {
    if (name == own || name.size() != kTicketPrefix.size() + kTimeDigits + 1 + kTokenSize) continue;
    // Check the lock before reading the file. An owner removes its file before it drops the lock,
    // so a file that still exists after the lock was found free is a leftover.
    const bool alive = is_alive(folder, name);
    if (alive && only_dead) continue;
    const auto entry = folder.files().read(name);
    if (!entry) continue;
    Ticket ticket;
    try {
      const auto json = expr::parse_json(entry->content, expr::JsonDialect::standard);
      protocol::decode(json, ticket);
      ticket.readable = json["format"].to_number() == kTicketFormat && json["held"].is_array();
    } catch (const Error&) {
      ticket = {};
      ticket.readable = false;
    }
    ticket.name = name;
    ticket.user = entry->owner;
    ticket.alive = alive;
    ticket.awake = entry->age < kAsleepAfterSeconds;
    tickets.push_back(std::move(ticket));
  }
  return tickets;
}

}  // namespace

bool Ticket::waits_like(const Ticket& other) const {
  const auto needs = [](const Ticket& each) {
    return std::tie(each.count, each.wants, each.candidates, each.slots, each.slot_limit,
                    each.resuming, each.held_back_by);
  };
  return needs(*this) == needs(other);
}

std::string Ticket::token() const {
  return token_of(name);
}

std::string Ticket::describe() const {
  constexpr std::size_t kLongest = 200;
  if (!readable) return user_name(user);
  return cat(user_name(user), " (", printable(holder.substr(0, kLongest)), "; process ", pid, ')');
}

std::vector<Ticket> read_tickets(const LockFolder& folder, std::string_view own) {
  return read_some_tickets(folder, own, false);
}

std::vector<Ticket> read_dead_tickets(const LockFolder& folder, std::string_view own) {
  return read_some_tickets(folder, own, true);
}

bool is_alive(const LockFolder& folder, const std::string& name) {
  return folder.holders(liveness_lock_name(token_of(name))) > 0;
}

Fd watch_ticket(const LockFolder& folder, const std::string& name) {
  return watch_fifo(folder.files().fd(), fifo_of(name));
}

double seconds_until_asleep(const LockFolder& folder, const std::string& name) {
  struct stat status{};
  if (::fstatat(folder.files().fd(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0) return 0;
  return static_cast<double>(status.st_mtime) + kAsleepAfterSeconds - wall_time();
}

bool remove_ticket(const LockFolder& folder, const std::string& name) {
  folder.files().remove(fifo_of(name));
  return folder.files().remove(name);
}

Strings enclosing_leases() {
  return words(get_variable("HEDDLE_LEASE"), ",");
}

std::string lock_name(const LockFolder& folder, const protocol::Gpu& gpu) {
  const auto outer = enclosing_leases();
  const bool inside = !outer.empty() && has(words(get_variable("HEDDLE_GPUS"), ","), gpu.id) &&
                      folder.holders(liveness_lock_name(outer.back())) > 0;
  return cat("gpu ", gpu.key, inside ? " in " + outer.back() : "");
}

OwnTicket::OwnTicket(const LockFolder& folder, std::string holder) : folder_(folder) {
  const auto time = cat(std::llround(now() * 1e6));
  record.name =
      cat(kTicketPrefix, std::string(kTimeDigits - std::min(time.size(), kTimeDigits), '0'), time,
          '-', random_token());
  record.holder = std::move(holder);
  record.since = wall_time();
}

OwnTicket::~OwnTicket() {
  if (!file_) return;
  if (!abandoned_) remove_ticket(folder_, record.name);
  folder_.drop(liveness_lock_name(record.token()));
  for (const auto& name : record.held) folder_.drop(name);
  folder_.notify();
}

bool OwnTicket::publish() {
  if (struct stat status{}; !file_ || ::fstat(file_.get(), &status) != 0 || status.st_nlink == 0) {
    record.boot = boot_id();
    record.pid = ::getpid();
    record.start_time = inspect_process(record.pid).value_or(ProcessInfo()).start_time;
    folder_.hold(liveness_lock_name(record.token()));
    file_ = folder_.files().create(record.name);
    written_.clear();
  }
  // Pad the text to cover the old text in one write, so that a kill cannot leave half of each.
  auto text = expr::to_json(protocol::encode(record));
  text.resize(std::max(text.size(), written_.size()), ' ');
  const bool changed = text != written_;
  if (!changed && now() < written_at_ + kHeartbeatSeconds) return false;
  errno = ENOSPC;
  if (::pwrite(file_.get(), text.data(), text.size(), 0) != static_cast<ssize_t>(text.size())) {
    const int code = errno;
    throw_errno(cat("cannot write to ", folder_.files().path()), code);
  }
  written_ = std::move(text);
  written_at_ = now();
  if (!changed) return false;
  // Closing the old pipe wakes the claims that follow this ticket.
  fifo_ = record.held.empty() ? own_fifo(folder_.files().fd(), fifo_of(record.name)) : Fd();
  if (!fifo_) folder_.files().remove(fifo_of(record.name));
  return true;
}

Instant OwnTicket::next_heartbeat() const {
  return (file_ ? written_at_ : now()) + kHeartbeatSeconds;
}

// No guard is needed, because the heartbeat rewrites a byte that is already there.
bool OwnTicket::write_heartbeat() {
  if (written_.empty() || now() < next_heartbeat()) return true;
  struct stat status{};
  written_at_ = now();
  const int file = file_.get();
  return file >= 0 && ::fstat(file, &status) == 0 && status.st_nlink > 0 &&
         ::pwrite(file, written_.data(), 1, 0) == 1;
}

}  // namespace heddle::lease
