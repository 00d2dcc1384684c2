#include "hosts/remote/session_records.h"

#include "protocol/codec.h"

namespace heddle::hosts {

void SessionRecords::add_reservation(const Reservation& reservation) {
  reservation_ = write(reservation.kind, reservation.details, token_);
}

void SessionRecords::add_job(const RemoteJobRecord& job) {
  job_ = write(RemoteJobRecord::kKind, protocol::encode(job),
               reservation_ ? token_ + "-node" : token_);
}

void SessionRecords::settle_reservation() {
  if (reservation_) reservation_->settle();
}

void SessionRecords::settle_job() {
  if (job_) job_->settle();
}

ledger::Entry SessionRecords::write(std::string_view kind, expr::Value details,
                                    std::string name) const {
  return {ledger_folder(),
          {ledger::kFormat, std::string(kind), std::move(details), owner_, 0, std::move(name)},
          true};
}

}  // namespace heddle::hosts
