#include "job/supervisor/petitions.h"

#include "job/log/stopped.h"
#include "protocol/codec.h"

namespace heddle::warden {

using protocol::FrameType;

expr::Value Petitions::ask(const protocol::Errand& errand) {
  coordinator_.send(FrameType::errand, protocol::pack(errand));
  ++unanswered_;
  admission_.step_aside();
  const auto reply = await_reply();
  static_cast<void>(admission_.claim({}));
  if (!reply.error.empty()) throw Error(reply.error);
  return reply.result;
}

protocol::Reply Petitions::await_reply() {
  while (interrupts_.is_connected()) {
    try {
      relay_.wait(-1, kNever);
    } catch (const worker::Stopped&) {
      coordinator_.send(FrameType::recall);
      throw;
    }
    for (const auto& [type, payload] : interrupts_.take_other_frames()) {
      if (type == FrameType::reply && --unanswered_ == 0)
        return protocol::unpack<protocol::Reply>(payload);
    }
  }
  return {{}, "the run has died; its instances are stopped without this step"};
}

}  // namespace heddle::warden
