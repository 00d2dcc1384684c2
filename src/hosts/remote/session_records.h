#pragma once

#include <optional>
#include <string>

#include "hosts/transport/transport.h"

namespace heddle::hosts {

/// The ledger's records of one job on another host. Each record is on the disk before what it
/// stands for exists, and stays there for `heddle recover` unless it is settled.
class SessionRecords {
 public:
  /// The first record is named after `token`, so that recovery finds the launcher's process.
  SessionRecords(protocol::Owner owner, std::string token)
      : owner_(owner), token_(std::move(token)) {}

  // These two throw `Error`.
  void add_reservation(const Reservation& reservation);
  void add_job(const RemoteJobRecord& job);

  void settle_reservation();
  void settle_job();

 private:
  [[nodiscard]] ledger::Entry write(std::string_view kind, expr::Value details,
                                    std::string name) const;

  protocol::Owner owner_;
  std::string token_;
  std::optional<ledger::Entry> reservation_;
  std::optional<ledger::Entry> job_;
};

}  // namespace heddle::hosts
