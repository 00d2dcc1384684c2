#include "hosts/remote/job_filter.h"

#include "support/base/overloaded.h"

namespace heddle::hosts {

JobFilter::JobFilter(protocol::JobSpec& spec, std::string host, protocol::Channel& coordinator)
    : host_(std::move(host)),
      coordinator_(coordinator),
      withheld_(spec),
      validator_(spec, protocol::EventValidator::Sender::host) {}

void JobFilter::take(const protocol::Frame& frame) {
  std::visit(Overloaded{[&](const protocol::LogText& text) {
                          pass_on_log(withheld_.mask_log(frame.id, text.bytes), frame.id);
                        },
                        [&](const protocol::JobEvent& event) { take_event(event, frame.id); },
                        [&](const Remark& remark) { take_remark(remark); },
                        [&](const auto&) { coordinator_.send(frame); }},
             validator_.accept<FromRemoteJob>(frame));
}

void JobFilter::take_remark(const Remark& remark) {
  constexpr int kMostRemarks = 100;
  if (++remarks_ >= kMostRemarks) throw Error(protocol::kOutOfTurn);
  coordinator_.send_now(Remark{cat(host_, ": ", printable(remark.text.substr(0, 1000)))});
}

void JobFilter::pass_on_log(std::string_view masked, int step) {
  if (!masked.empty()) coordinator_.send(protocol::LogText{masked}, step);
}

void JobFilter::take_event(protocol::JobEvent event, int step) {
  for (const auto& [owner, rest] : withheld_.finish_logs_before(event, step))
    pass_on_log(rest, owner);
  for (const auto& name : withheld_.mask(event)) {
    const auto warning =
        cat("the output ", quote(name), " is dropped because it contains a secret");
    pass_on_log(cat("##[warning]", warning, '\n'), 0);
    coordinator_.send(protocol::Annotation{"warning", warning});
  }
  if (const auto* result = std::get_if<protocol::JobFinished>(&event)) {
    result_ = *result;
  } else {
    coordinator_.send(event, step);
  }
}

}  // namespace heddle::hosts
