// The job supervisor's checks of what the steps' process sends. The test stands in for that
// process.

#include <gmock/gmock.h>

#include <csignal>
#include <thread>

#include "job/supervisor/steps_relay.h"
#include "protocol/codec.h"
#include "protocol/messages.h"
#include "support/os/sockets.h"

namespace heddle::test {
namespace {

using protocol::FrameType;
using testing::HasSubstr;

struct Relayed {
  protocol::JobFinished result;
  /// The frames that went on to the coordinator.
  std::string passed_on;
};

/// Runs a job whose steps' process sends what `send` does, and then a success.
Relayed relay_job(const std::function<void(protocol::Channel&)>& send) {
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  const auto idle = SocketPair::open();
  const MemoryFile output;
  protocol::Channel coordinator(idle.ours.get(), output.fd());
  job::Interrupts interrupts(coordinator, kNever, kNever);
  job::JobLog log(coordinator);
  job::StepsRelay relay(interrupts, log);
  auto link = SocketPair::open();
  const std::jthread steps([&] {
    protocol::Channel job_supervisor(link.theirs.get(), link.theirs.get());
    job_supervisor.send(FrameType::hello, protocol::build_id());
    send(job_supervisor);
    job_supervisor.send(FrameType::event,
                        protocol::serialize(protocol::JobFinished{protocol::Result::success}));
    job_supervisor.flush();
  });
  EXPECT_TRUE(relay.connect(std::move(link.ours), {}, {}));
  while (relay.next_request()) relay.reply({});
  relay.disconnect();
  log.line("the supervisor prints walnut-42");
  log.flush();
  return {relay.result(), output.content()};
}

Relayed relay_events(const protocol::JobEvent& event, int times = 1) {
  return relay_job([&](protocol::Channel& job_supervisor) {
    const auto payload = protocol::serialize(event);
    for (int sent = 0; sent < times; ++sent) job_supervisor.send(FrameType::event, payload);
  });
}

TEST(StepsRelay, PassesOnWhatStepsReport) {
  const auto relayed = relay_events(protocol::StepStarted{"build"});
  EXPECT_EQ(relayed.result.result, protocol::Result::success) << relayed.result.message;
  EXPECT_THAT(relayed.passed_on, HasSubstr("step-started"));
}

TEST(StepsRelay, RefusesWhatOnlyTheSupervisorMaySay) {
  for (const protocol::JobEvent& event : std::vector<protocol::JobEvent>{
           protocol::JobWaiting{"GPUs", true}, protocol::JobWaited(), protocol::GpusLeased(),
           protocol::GpuUsage(), protocol::GpusReleased(), protocol::GpuQuarantined(),
           protocol::JobPaused(), protocol::JobUnpaused()}) {
    const auto relayed = relay_events(event);
    EXPECT_EQ(relayed.result.result, protocol::Result::failure);
    EXPECT_THAT(relayed.result.message, HasSubstr("out of turn"));
    EXPECT_THAT(relayed.passed_on, testing::Not(HasSubstr("\"type\"")));
  }
}

TEST(StepsRelay, HoldsALocalJobToTheLimitsOfARemoteOne) {
  using protocol::JobFinished;
  using protocol::Result;
  const auto message = [](const protocol::JobEvent& event, int times = 1) {
    const auto result = relay_events(event, times).result;
    EXPECT_EQ(result.result, Result::failure);
    return result.message;
  };
  EXPECT_THAT(message(protocol::StepStarted{std::string(100'000, 'x')}, 90),
              HasSubstr("more than 8 MiB"));
  EXPECT_THAT(message(protocol::StepSummary{std::string(9U << 20U, 'x')}),
              HasSubstr("not heddle's protocol"));
  EXPECT_THAT(message(JobFinished{Result::skipped}), HasSubstr("a result that no job has"));
  EXPECT_THAT(message(JobFinished{.result = Result::skipped, .no_host = true}),
              HasSubstr("a result that no job has"));
  EXPECT_THAT(message(JobFinished{Result::success, false, expr::Object{{"injected", "x"}}}),
              HasSubstr("the output \"injected\""));
  const auto requests = relay_job([](protocol::Channel& job_supervisor) {
    for (int sent = 0; sent < 1000; ++sent)
      job_supervisor.send(FrameType::request,
                          protocol::pack(protocol::SupervisorRequest(protocol::StopInstance())));
  });
  EXPECT_THAT(requests.result.message, HasSubstr("out of turn"));
}

TEST(StepsRelay, LearnsTheMasksOfTheSteps) {
  const auto relayed = relay_job(
      [](protocol::Channel& job_supervisor) { job_supervisor.send(FrameType::mask, "walnut-42"); });
  EXPECT_THAT(relayed.passed_on, HasSubstr("the supervisor prints ***\n"));
}

}  // namespace
}  // namespace heddle::test
