#include "job/supervisor/steps_relay.h"

#include <poll.h>

#include "job/log/output_scanner.h"
#include "job/log/stopped.h"
#include "protocol/codec.h"
#include "protocol/deadlines.h"
#include "protocol/messages.h"

namespace heddle::job {
namespace {

using protocol::FrameType;
using Level = Interrupts::Level;

/// After a trickle of output the next is left in the socket for this long, so that quick steps wake
/// this process and the coordinator once for several of them. The steps' exit ends the rest.
constexpr double kRestSeconds = 0.008;
constexpr std::size_t kTrickleBytes = 512;

class FrameSink : public OutputSink {
 public:
  FrameSink(protocol::Channel& channel, FrameType type) : channel_(channel), type_(type) {}
  void write(std::string_view bytes) override { channel_.send(type_, bytes); }
  void settle() override {}

 private:
  protocol::Channel& channel_;
  FrameType type_;
};

}  // namespace

Runner StepsRelay::runner() {
  return [this](const Command& command) {
    auto result = processes_.capture(command, *this);
    if (!result) throw Stopped();
    return std::move(*result);
  };
}

ProcessExit StepsRelay::run_logged(const Command& command) {
  const auto sink = [&](FrameType type) -> std::unique_ptr<OutputSink> {
    if (started_) return std::make_unique<FrameSink>(steps_, type);
    return std::make_unique<OutputScanner>(log_);
  };
  return processes_.run(command, sink(FrameType::output), sink(FrameType::errors), *this);
}

bool StepsRelay::wait(int fd, Instant deadline) {
  auto watched = prepare_to_wait();
  watched.push_back(fd);
  processes_.wait(watched, std::min(deadline, this->deadline()));
  if (review() != StopRequest::no) throw Stopped();
  return fd >= 0 && is_readable(fd);
}

bool StepsRelay::connect(Fd socket, const protocol::JobSpec& spec,
                         const protocol::StepEnvironment& step_environment) {
  socket_ = std::move(socket);
  steps_ = protocol::Channel(socket_.get(), socket_.get());
  // Both sides write, so this one must never wait for the other.
  steps_.wait_only_until([] { return 0; });
  steps_.send(FrameType::job, protocol::serialize(spec));
  steps_.send(FrameType::job, protocol::pack(step_environment));
  started_ = true;
  may_rest_ = spec.gpus.count == 0;
  steps_.accept_at_most(protocol::kLargestJobFrame);
  validator_.emplace(spec, protocol::EventValidator::Sender::steps);
  shared_masks_ = log_.secrets().values().size();
  while (socket_ && !greeted_) {
    processes_.wait(prepare_to_wait(), deadline());
    static_cast<void>(review());
  }
  return greeted_;
}

std::optional<protocol::SupervisorRequest> StepsRelay::next_request() {
  while (socket_ && !request_ && !result_) {
    processes_.wait(prepare_to_wait(), deadline());
    static_cast<void>(review());
  }
  return socket_ ? std::exchange(request_, std::nullopt) : std::nullopt;
}

void StepsRelay::reply(const protocol::Reply& reply) {
  pass_on_interrupts();
  stop_ = StopRequest::no;
  share_masks();
  steps_.send(FrameType::reply, protocol::pack(reply));
}

protocol::JobFinished StepsRelay::result() const {
  if (result_) return *result_;
  protocol::JobFinished finished;
  if (interrupts_.level() == Level::abort) finished.result = protocol::Result::cancelled;
  finished.message =
      cat("the job's worker ended without a result: ", fault_.empty() ? "it was killed" : fault_);
  return finished;
}

std::vector<int> StepsRelay::prepare_to_wait() {
  log_.flush();
  pass_on_interrupts();
  if (socket_) steps_.flush();
  auto watched = interrupts_.descriptors();
  if (rest_until_ == kNever) watched.push_back(socket_.get());
  return watched;
}

Instant StepsRelay::deadline() const {
  constexpr double kRetrySeconds = 0.002;
  const Instant retry = socket_ && steps_.unwritten() > 0 ? now() + kRetrySeconds : kNever;
  return std::min({interrupts_.deadline(), socket_ ? give_up_at_ : kNever, retry, rest_until_});
}

StopRequest StepsRelay::review() {
  rest_until_ = kNever;
  const auto level = interrupts_.check();
  if (!started_) return level == Level::none ? StopRequest::no : StopRequest::now;
  for (const auto& input : interrupts_.take_frames(FrameType::terminal)) {
    if (pause_) steps_.send(FrameType::terminal, input);
  }
  if (socket_ && is_readable(socket_.get())) read_from_steps();
  if (socket_ && now() >= give_up_at_) {
    fault_ = "it did not stop when it was told to";
    disconnect();
  }
  return !socket_ || level == Level::abort ? StopRequest::now : stop_;
}

void StepsRelay::pass_on_interrupts() {
  const auto level = interrupts_.level();
  if (!socket_ || std::exchange(told_, level) == level) return;
  steps_.send(level == Level::abort ? FrameType::abort : FrameType::cancel,
              interrupts_.timed_out() ? protocol::kTimedOut : "");
  if (level == Level::abort) give_up_at_ = now() + protocol::kStepsAbortSeconds;
}

void StepsRelay::share_masks() {
  for (const auto& values = log_.secrets().values(); shared_masks_ < values.size(); ++shared_masks_)
    steps_.send(FrameType::mask, values[shared_masks_]);
}

void StepsRelay::read_from_steps() {
  try {
    if (validator_ && steps_.receive()) {
      const auto before = relayed_;
      while (const auto frame = steps_.next()) take(*frame, *validator_);
      if (may_rest_ && !pause_ && !request_ && relayed_ > before &&
          relayed_ - before < kTrickleBytes)
        rest_until_ = now() + kRestSeconds;
      return;
    }
  } catch (const Error& error) {
    fault_ = error.what();
    result_.reset();
  }
  disconnect();
}

void StepsRelay::take(const protocol::Frame& frame, protocol::EventValidator& validator) {
  switch (frame.type) {
    case FrameType::hello:
      if (frame.payload != protocol::build_id())
        throw Error("heddle was replaced by another build while it ran");
      greeted_ = true;
      return;
    case FrameType::log:
      validator.count_log(frame.payload.size());
      relayed_ += frame.payload.size();
      log_.forward(frame.payload);
      return;
    case FrameType::event:
      take_event(validator.check(frame.payload));
      return;
    case FrameType::request:
      take_request(protocol::unpack<protocol::SupervisorRequest>(frame.payload), validator);
      return;
    case FrameType::mask:
      validator.count_mask(frame.payload.size());
      share_masks();
      if (log_.secrets().add(frame.payload)) ++shared_masks_;
      return;
    case FrameType::cancel:
    case FrameType::abort:
      stop_ = frame.type == FrameType::abort ? StopRequest::now : StopRequest::gently;
      return;
    case FrameType::terminal:
      validator.count_log(frame.payload.size());
      if (pause_) log_.echo(frame.payload);
      return;
    case FrameType::progress:
      validator.count_log(frame.payload.size());
      log_.show_progress(protocol::unpack<protocol::Progress>(frame.payload));
      return;
    case FrameType::survivors:
      survivors_ = true;
      return;
    default:
      throw Error("it sent a message out of turn");
  }
}

void StepsRelay::take_request(protocol::SupervisorRequest request,
                              protocol::EventValidator& validator) {
  if (std::holds_alternative<protocol::StartInstance>(request) ||
      std::holds_alternative<protocol::StopInstance>(request)) {
    validator.count_coordinator_request();
  } else {
    validator.count_local_request();
  }
  request_ = std::move(request);
  stop_ = StopRequest::no;
}

void StepsRelay::take_event(protocol::JobEvent event) {
  if (const auto* finished = std::get_if<protocol::JobFinished>(&event)) {
    result_ = {finished->result, false, finished->outputs, finished->message, "", false};
    return;
  }
  if (auto* step = std::get_if<protocol::StepFinished>(&event);
      step != nullptr && step->failed_at != 0)
    step->failed_at += log_.size() - relayed_;
  if (std::holds_alternative<protocol::JobPaused>(event)) pause_.emplace(interrupts_);
  if (std::holds_alternative<protocol::JobUnpaused>(event)) pause_.reset();
  log_.report(std::move(event));
}

}  // namespace heddle::job
