#include "job/steps/supervisor_client.h"

#include <algorithm>

#include "job/log/delayed_output.h"
#include "job/log/stopped.h"
#include "protocol/codec.h"

namespace heddle::job {

using protocol::FrameType;

namespace {

expr::Value result_of(const protocol::Reply& reply, bool was_stopped) {
  if (reply.error.empty()) return reply.result;
  if (was_stopped) throw Stopped();
  throw Error(reply.error);
}

}  // namespace

expr::Value SupervisorClient::ask(const protocol::SupervisorRequest& request, OutputSink* out,
                                  OutputSink* err) {
  job_supervisor_.send(FrameType::request, protocol::pack(request));
  auto told = StopRequest::no;
  DelayedOutput output;
  while (interrupts_.is_connected()) {
    host_.wait(supervisor_.prepare_to_wait(), std::min(supervisor_.deadline(), output.due()));
    if (const auto stop = supervisor_.review(); stop > told) {
      told = stop;
      job_supervisor_.send(stop == StopRequest::now ? FrameType::abort : FrameType::cancel);
    }
    for (const auto& [type, payload] : interrupts_.take_other_frames()) {
      auto* sink = type == FrameType::output ? out : err;
      if (type == FrameType::mask) secrets_.add(payload);
      if (sink != nullptr && (type == FrameType::output || type == FrameType::errors))
        output.add(*sink, payload);
      if (type != FrameType::reply) continue;
      output.finish();
      return result_of(protocol::unpack<protocol::Reply>(payload), told != StopRequest::no);
    }
    output.advance();
  }
  throw Stopped();
}

}  // namespace heddle::job
