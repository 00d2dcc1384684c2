#include "hosts/dispatch/dispatcher.h"

#include <gmock/gmock.h>

#include "support/base/overloaded.h"
#include "support/base/units.h"

namespace heddle::test {
namespace {

using hosts::Dispatcher;

gpu::Inventory h100s(std::string_view ids) {
  gpu::Inventory inventory;
  for (const auto& id : words(ids)) inventory.gpus.push_back({id, "nvidia", "H100", "sm_90"});
  return inventory;
}

/// This machine with one slot, and the SSH hosts 1 and 2, called "one" and "two".
class Dispatch : public testing::Test {
 protected:
  explicit Dispatch(std::string_view local_gpus = "", bool with_cluster = false)
      : hosts(settings(with_cluster), {}, {h100s(local_gpus), {}}, 1) {}

  static config::MachineSettings settings(bool with_cluster) {
    config::MachineSettings settings;
    settings.local.labels = {"desk"};
    settings.hosts = {{{"one", "one"}, {}, {"lab"}}, {{"two", "two"}, {}, {"lab"}}};
    if (with_cluster) settings.hosts.push_back({{"cluster", "", {}, protocol::SlurmSettings()}});
    return settings;
  }

  void add(int job, std::string_view labels) { dispatcher.add(job, {words(labels), ""}, false); }
  void report(std::size_t host, std::string_view gpus, std::string_view leased = "") {
    dispatcher.take_report(host, {h100s(gpus), 8, {}, words(leased)});
  }

  std::string decisions() {
    Strings texts;
    for (const auto& decision : dispatcher.decide()) {
      texts.push_back(std::visit(
          Overloaded{
              [&](const Dispatcher::Start& start) {
                return cat(start.job, " on ", hosts[start.host].name());
              },
              [](const Dispatcher::Refuse& end) {
                return cat("refuse ", end.job, ": ", end.reason);
              },
              [&](const Dispatcher::WatchHost& look) { return "watch " + hosts[look.host].name(); },
              [](const Dispatcher::Recall& back) { return cat("recall ", back.job); }},
          decision));
    }
    return join(texts);
  }

  hosts::Hosts hosts;
  Dispatcher dispatcher{hosts, 0};
};

TEST_F(Dispatch, JobsGoWhereGpusAreFreeAndOneQueuesAtEachBusyHost) {
  for (int job = 1; job <= 4; ++job) add(job, "gpu");
  EXPECT_EQ(decisions(), "watch one, watch two");
  report(1, "a", "a");
  EXPECT_EQ(decisions(), "");
  report(2, "a b");
  EXPECT_EQ(decisions(), "1 on two, 2 on two, 3 on one");
  dispatcher.leased(1, {"a"});
  dispatcher.leased(2, {"b"});
  EXPECT_EQ(decisions(), "4 on two");
}

TEST_F(Dispatch, AWaitingJobMovesToAHostThatHasBecomeFreeButDoesNotGoBackAndForth) {
  report(1, "a", "a");
  report(2, "a", "a");
  add(1, "gpu");
  EXPECT_EQ(decisions(), "1 on one");
  dispatcher.park(1, true);
  EXPECT_EQ(decisions(), "");
  report(1, "a");
  dispatcher.park(1, false);
  dispatcher.park(1, true);  // for work that has no lease
  report(2, "a");
  EXPECT_EQ(decisions(), "recall 1");
  EXPECT_EQ(decisions(), "");
  dispatcher.put_back(1);
  EXPECT_EQ(decisions(), "1 on two");
  dispatcher.park(1, true);
  EXPECT_EQ(decisions(), "");
}

TEST_F(Dispatch, AHostThatIsDownIsPassedOverUntilItIsForgotten) {
  add(1, "lab");
  EXPECT_EQ(decisions(), "watch one, watch two");
  dispatcher.mark_down(1, "one is down");
  report(2, "");
  EXPECT_EQ(decisions(), "1 on two");
  dispatcher.put_back(1);
  dispatcher.mark_down(2, "two is down");
  EXPECT_EQ(decisions(), "refuse 1: one is down. Also, two is down");
  dispatcher.forget(1);
  add(2, "lab");
  EXPECT_EQ(decisions(), "watch one");
}

TEST_F(Dispatch, JobsWithoutGpusAreSpreadAndFewConnectAtOnce) {
  report(1, "");
  report(2, "");
  for (int job = 1; job <= 9; ++job) add(job, "lab");
  EXPECT_EQ(decisions(),
            "1 on one, 2 on two, 3 on one, 4 on two, 5 on one, 6 on two, 7 on one, 8 on two");
  dispatcher.connected(2);
  EXPECT_EQ(decisions(), "9 on two");
}

TEST_F(Dispatch, AJobGoesByTheProcessorThatEachHostReports) {
  dispatcher.take_report(1, {.slots = 8, .platform = {"Linux", "x86_64"}});
  dispatcher.take_report(2, {.slots = 8, .platform = {"Linux", "aarch64"}});
  add(1, "lab arm64");
  add(2, "lab x64");
  add(3, "lab s390x");
  EXPECT_THAT(decisions(),
              testing::MatchesRegex("1 on two, 2 on one, refuse 3: .*has X64.*has ARM64.*"));
}

class DispatchWithGpu : public Dispatch {
 protected:
  DispatchWithGpu() : Dispatch("a", true) {}
};

TEST_F(DispatchWithGpu, AJobThatWaitsForGpusMakesRoomForOthersButNotForItsLike) {
  add(1, "desk gpu");
  add(2, "desk gpu");
  add(3, "desk");
  EXPECT_EQ(decisions(), "1 on local");
  dispatcher.park(1, true);
  EXPECT_EQ(decisions(), "3 on local");
  dispatcher.remove(3);
  EXPECT_EQ(decisions(), "");
  dispatcher.remove(1);
  EXPECT_EQ(decisions(), "2 on local");
}

TEST_F(DispatchWithGpu, AJobThatWaitsForAnInstanceMakesRoomForAnyOther) {
  for (int job = 1; job <= 3; ++job) add(job, "desk");
  EXPECT_EQ(decisions(), "1 on local");
  dispatcher.wait_for_instance(1, true);
  EXPECT_EQ(decisions(), "2 on local");
  dispatcher.remove(1);
  EXPECT_EQ(decisions(), "");
  dispatcher.wait_for_instance(2, true);
  dispatcher.wait_for_instance(2, false);
  EXPECT_EQ(decisions(), "");
  dispatcher.remove(2);
  EXPECT_EQ(decisions(), "3 on local");
}

TEST_F(DispatchWithGpu, ThisMachineComesFirstAndAClusterLast) {
  add(1, "gpu");
  EXPECT_EQ(decisions(), "watch local");
  report(0, "a");
  EXPECT_EQ(decisions(), "1 on local");
  add(2, "gpu");
  add(3, "gpu");
  EXPECT_EQ(decisions(), "watch one, watch two");
  report(1, "a");
  EXPECT_EQ(decisions(), "2 on one");
  report(2, "");
  EXPECT_EQ(decisions(), "3 on cluster");
}

TEST_F(DispatchWithGpu, AClusterThatTurnsOneJobDownStillGetsTheNext) {
  report(1, "");
  report(2, "");
  add(1, "2gpu");
  EXPECT_EQ(decisions(), "1 on cluster");
  dispatcher.rule_out(1, "too long");
  add(2, "2gpu");
  EXPECT_THAT(decisions(), testing::MatchesRegex("2 on cluster, refuse 1: .*too long"));
}

TEST_F(Dispatch, AQueuedJobSaysWhyAndAgainWhenThatChanges) {
  const auto waits = [&] {
    Strings texts;
    for (const auto& [job, reason] : dispatcher.changed_waits())
      texts.push_back(cat(job, ": ", reason));
    return join(texts, "; ");
  };
  for (int job = 1; job <= 3; ++job) add(job, "gpu");
  decisions();
  EXPECT_THAT(waits(), testing::EndsWith("; 3: there is no answer yet from one, two"));
  EXPECT_EQ(waits(), "");
  report(1, "a");
  report(2, "a");
  EXPECT_EQ(decisions(), "1 on one, 2 on two");
  EXPECT_EQ(waits(), "3: other jobs of this run come first on one, two");
  add(4, "gpu");
  EXPECT_EQ(waits(), "4: other jobs of this run come first on one, two");
}

TEST(Durations, NeedAUnit) {
  EXPECT_EQ(parse_duration("12h"), 43'200);
  EXPECT_EQ(parse_duration(" 1d 1h30m 0.5s"), 91'800.5);
  for (const char* text : {"", "12", "h", "-1h", "1e3s", "1x", "infs", "1h30"})
    EXPECT_EQ(parse_duration(text), std::nullopt) << text;
}

}  // namespace
}  // namespace heddle::test
