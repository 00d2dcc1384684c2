#include "job/supervisor/coordinator_client.h"

#include "job/log/stopped.h"
#include "protocol/codec.h"

namespace heddle::job {

using protocol::FrameType;

expr::Value CoordinatorClient::ask(const protocol::SupervisorRequest& request) {
  coordinator_.send(FrameType::request, protocol::pack(request));
  ++unanswered_;
  slot_wait_.step_aside();
  const auto reply = await_reply();
  static_cast<void>(slot_wait_.claim({}));
  if (!reply.error.empty()) throw Error(reply.error);
  return reply.result;
}

protocol::Reply CoordinatorClient::await_reply() {
  while (interrupts_.is_connected()) {
    try {
      relay_.wait(-1, kNever);
    } catch (const Stopped&) {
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

}  // namespace heddle::job
