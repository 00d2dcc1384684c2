#include "hosts/remote/job_filter.h"

#include "hosts/transport/messages.h"
#include "protocol/codec.h"
#include "protocol/messages.h"

namespace heddle::hosts {

using protocol::FrameType;

JobFilter::JobFilter(protocol::JobSpec& spec, std::string host, protocol::Channel& coordinator)
    : host_(std::move(host)),
      coordinator_(coordinator),
      withheld_(spec),
      validator_(spec, protocol::EventValidator::Sender::host) {}

void JobFilter::take(const protocol::Frame& frame) {
  if (result_ && frame.type != FrameType::note) throw Error(kOutOfTurn);
  switch (frame.type) {
    case FrameType::note:
      take_note(frame.payload);
      break;
    case FrameType::log:
    case FrameType::terminal:
    case FrameType::progress:
      take_output(frame);
      break;
    case FrameType::event:
      take_event(validator_.check(frame.payload));
      break;
    case FrameType::request:
    case FrameType::recall:
      validator_.count_coordinator_request();
      coordinator_.send(frame.type, frame.payload);
      break;
    default:
      throw Error(kOutOfTurn);
  }
}

void JobFilter::take_note(std::string_view payload) {
  constexpr int kMostRemarks = 100;
  const auto note = protocol::unpack<Note>(payload);
  const auto* remark = std::get_if<Remark>(&note);
  if (remark == nullptr || ++remarks_ >= kMostRemarks) throw Error(kOutOfTurn);
  send_note(coordinator_, Remark{cat(host_, ": ", printable(remark->text.substr(0, 1000)))});
}

void JobFilter::take_output(const protocol::Frame& frame) {
  validator_.count_log(frame.payload.size());
  if (frame.type != FrameType::log || withheld_.empty()) {
    coordinator_.send(frame.type, frame.payload);
  } else if (const auto masked = withheld_.mask_log(frame.payload); !masked.empty()) {
    coordinator_.send(frame.type, masked);
  }
}

void JobFilter::take_event(protocol::JobEvent event) {
  if (std::holds_alternative<protocol::StepFinished>(event) ||
      std::holds_alternative<protocol::JobFinished>(event)) {
    if (const auto rest = withheld_.finish_log(); !rest.empty())
      coordinator_.send(FrameType::log, rest);
  }
  for (const auto& name : withheld_.empty() ? Strings() : withheld_.mask(event)) {
    const auto warning =
        cat("the output ", quote(name), " is dropped because it contains a secret");
    coordinator_.send(FrameType::log, cat("##[warning]", warning, '\n'));
    coordinator_.send(FrameType::event,
                      protocol::serialize(protocol::Annotation{"warning", warning}));
  }
  if (const auto* result = std::get_if<protocol::JobFinished>(&event)) {
    result_ = *result;
  } else {
    coordinator_.send(FrameType::event, protocol::serialize(event));
  }
}

}  // namespace heddle::hosts
