#include "remote/screen.h"

#include "base/error.h"
#include "base/files.h"
#include "base/units.h"
#include "protocol/messages.h"

namespace heddle::remote {
namespace {

constexpr std::size_t kMostLog = 16'384 * kMebibyte;
/// What goes to the journal, and the part of it that the coordinator keeps in memory.
constexpr std::size_t kMostEvents = 256 * kMebibyte;
constexpr std::size_t kMostKept = 8 * kMebibyte;
constexpr std::size_t kMostResults = 192 * kMebibyte;
/// For health checks and the removal of containers, which come after the job's own time.
constexpr double kAftermathSeconds = 20 * 60;

void add_within(std::size_t& total, std::size_t more, std::size_t limit, std::string_view what) {
  total += more;
  if (total > limit) throw Error(cat("it sent more than ", format_bytes(limit), " of ", what));
}

std::size_t room_for(const protocol::Results& read) {
  auto bytes = sizeof read + (read.tests.size() * sizeof(protocol::TestCase)) +
               (read.benchmarks.size() * sizeof(protocol::Measurement)) +
               (read.checked.size() * sizeof(std::string));
  for (const auto& finding : read.findings)
    bytes += sizeof finding + (finding.stack.size() * sizeof(protocol::StackFrame));
  return bytes;
}

}  // namespace

Screen::Screen(const protocol::JobProgram& program)
    : deadline_(now() + program.timeout_seconds + program.cleanup_seconds + kAftermathSeconds) {
  for (const auto& output : program.outputs.entries) outputs_.push_back(output.key);
}

void Screen::count_log(std::size_t bytes) {
  add_within(log_bytes_, bytes, kMostLog, "log");
}

protocol::JobEvent Screen::check(std::string_view payload) {
  add_within(event_bytes_, payload.size(), kMostEvents, "events");
  auto event = protocol::parse_job_event(payload);
  if (const auto* result = std::get_if<protocol::JobFinished>(&event)) {
    check_result(*result);
  } else if (std::holds_alternative<protocol::JobWaiting>(event) ||
             std::holds_alternative<protocol::JobPaused>(event)) {
    if (!waiting_since_) waiting_since_ = now();
  } else if (std::holds_alternative<protocol::JobWaited>(event) ||
             std::holds_alternative<protocol::JobUnpaused>(event)) {
    allow(now() - std::exchange(waiting_since_, std::nullopt).value_or(now()));
  } else if (const auto* read = std::get_if<protocol::Results>(&event)) {
    add_within(result_bytes_, payload.size() + room_for(*read), kMostResults, "results");
  } else if (!std::holds_alternative<protocol::Annotation>(event) &&
             !std::holds_alternative<protocol::StepSummary>(event)) {
    // However short it is written, an event takes room.
    add_within(kept_bytes_, payload.size() + sizeof event, kMostKept, "events about steps");
  }
  return event;
}

void Screen::check_result(const protocol::JobFinished& result) const {
  if ((result.result == protocol::Result::skipped) != result.no_host)
    throw Error("it gave a result that no job has");
  std::size_t size = 0;
  for (const auto& [name, value] : result.outputs.object()) {
    if (!has(outputs_, name) || !value.is_string())
      throw Error(cat("it gave the output ", quote(name), ", which the job does not have"));
    add_within(size, value.string().size(), kMebibyte, "outputs");
  }
}

}  // namespace heddle::remote
