#include "protocol/event_validator.h"

#include "protocol/messages.h"
#include "support/base/error.h"
#include "support/base/units.h"
#include "support/os/files.h"

namespace heddle::protocol {
namespace {

constexpr std::size_t kMostLog = 16'384 * kMebibyte;
/// What goes to the journal, and the part of it that the coordinator keeps in memory.
constexpr std::size_t kMostEvents = 256 * kMebibyte;
constexpr std::size_t kMostKept = 8 * kMebibyte;
constexpr std::size_t kMostResults = 192 * kMebibyte;
/// All forms of a value are indexed, which takes room however short the value is.
constexpr std::size_t kMostMasks = 16 * kMebibyte;
constexpr std::size_t kRoomForMask = 128;
constexpr int kMostCoordinatorRequests = 1000;
/// For health checks and the removal of containers, which come after the job's own time.
constexpr double kAftermathSeconds = 20 * 60;

void add_within(std::size_t& total, std::size_t more, std::size_t limit, std::string_view what) {
  total += more;
  if (total > limit) throw Error(cat("it sent more than ", format_bytes(limit), " of ", what));
}

std::size_t room_for(const Results& read) {
  auto bytes = sizeof read + (read.tests.size() * sizeof(TestCase)) +
               (read.benchmarks.size() * sizeof(Measurement)) +
               (read.checked.size() * sizeof(std::string));
  for (const auto& finding : read.findings)
    bytes += sizeof finding + (finding.stack.size() * sizeof(StackFrame));
  return bytes;
}

template <typename... Events>
bool is_one_of(const JobEvent& event) {
  return (std::holds_alternative<Events>(event) || ...);
}

}  // namespace

EventValidator::EventValidator(const JobSpec& spec, Sender sender)
    : sender_(sender),
      may_pause_(spec.shell.idle_seconds > 0),
      deadline_(now() + spec.program.timeout_seconds + spec.program.cleanup_seconds +
                kAftermathSeconds) {
  for (const auto& output : spec.program.outputs.entries) outputs_.push_back(output.key);
}

void EventValidator::require_turn(bool is_allowed) const {
  if (has_finished_ || !is_allowed) throw Error("it sent a message out of turn");
}

void EventValidator::count_log(std::size_t bytes) {
  require_turn();
  add_within(log_bytes_, bytes, kMostLog, "log");
}

void EventValidator::count_mask(std::size_t bytes) {
  require_turn(sender_ == Sender::steps);
  add_within(mask_bytes_, bytes + kRoomForMask, kMostMasks, "values to mask");
}

void EventValidator::count_local_request() {
  require_turn(sender_ == Sender::steps);
  add_within(kept_bytes_, sizeof(JobEvent), kMostKept, "events about steps");
}

void EventValidator::count_coordinator_request() {
  require_turn(++coordinator_requests_ < kMostCoordinatorRequests);
}

JobEvent EventValidator::check(std::string_view payload) {
  add_within(event_bytes_, payload.size(), kMostEvents, "events");
  auto event = parse_job_event(payload);
  require_turn(sender_ == Sender::host ||
               is_one_of<StepStarted, StepFinished, StepLeftOut, Annotation, StepSummary, Results,
                         StepSurroundings, JobPaused, JobUnpaused, JobFinished>(event));
  require_turn(may_pause_ || !is_one_of<JobPaused, JobUnpaused>(event));
  if (!is_one_of<Annotation, StepSummary, Results, JobWaiting, JobWaited, JobFinished>(event)) {
    // However short it is written, an event takes room.
    add_within(kept_bytes_, payload.size() + sizeof event, kMostKept, "events about steps");
  }
  if (const auto* result = std::get_if<JobFinished>(&event)) {
    check_result(*result);
    has_finished_ = true;
  } else if (is_one_of<JobWaiting, JobPaused>(event)) {
    if (!waiting_since_) waiting_since_ = now();
  } else if (is_one_of<JobWaited, JobUnpaused>(event)) {
    allow(now() - std::exchange(waiting_since_, std::nullopt).value_or(now()));
  } else if (const auto* read = std::get_if<Results>(&event)) {
    add_within(result_bytes_, payload.size() + room_for(*read), kMostResults, "results");
  }
  return event;
}

void EventValidator::check_result(const JobFinished& result) const {
  if ((result.result == Result::skipped) != result.no_host ||
      (result.no_host && sender_ == Sender::steps))
    throw Error("it gave a result that no job has");
  std::size_t size = 0;
  for (const auto& [name, value] : result.outputs.object()) {
    if (!has(outputs_, name) || !value.is_string())
      throw Error(cat("it gave the output ", quote(name), ", which the job does not have"));
    add_within(size, value.string().size(), kMebibyte, "outputs");
  }
}

}  // namespace heddle::protocol
