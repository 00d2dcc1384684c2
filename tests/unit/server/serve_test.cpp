// Schedules, and what jobs come to as commit statuses.

#include <gmock/gmock.h>

#include <set>

#include "server/github/commit_status.h"
#include "server/github/rate_limit.h"
#include "server/github/rest_api.h"
#include "server/workflows/time_zones.h"
#include "support/base/clock.h"
#include "support/base/timestamp.h"
#include "support/base/unicode.h"
#include "workflow/model/cron.h"

namespace heddle::test {
namespace {

using protocol::Result;
using testing::ElementsAre;

TEST(Cron, GivesItsLatestTickInUtc) {
  // 2027-03-10, a Wednesday, at 12:34:56.
  constexpr std::int64_t kNow = 1'804'682'096;
  constexpr std::int64_t kYear = std::int64_t{366} * 86'400;
  for (const auto& [text, tick] : StringMap{{"* * * * *", "2027-03-10T12:34"},
                                            {"0 0 1 * *", "2027-03-01T00:00"},
                                            {"20/15 9-11 * * *", "2027-03-10T11:50"},
                                            {"*/25 */5 * * *", "2027-03-10T10:50"},
                                            {"59 23 * * SUN,mon", "2027-03-08T23:59"},
                                            {"0 6 9 * 0", "2027-03-09T06:00"},
                                            {"0 6 */2 * 1", "2027-03-01T06:00"},
                                            {"0 0 29 feb *", "2024-02-29T00:00"},
                                            {"0 0 31 4 *", "never"}}) {
    const auto found = workflow::Cron(text).latest_tick(kNow - (5 * kYear), kNow);
    EXPECT_EQ(found ? iso_timestamp(static_cast<double>(*found)).substr(0, 16) : "never", tick)
        << text;
  }
  EXPECT_FALSE(workflow::Cron("34 12 * * *").latest_tick(kNow - 56, kNow));
  EXPECT_TRUE(workflow::Cron("34 12 * * *").latest_tick(kNow - 57, kNow - 56));
}

class Statuses : public testing::Test {
 protected:
  void add(const std::string& id, const std::string& name, Strings needs,
           history::JobConcluded end) {
    const int number = static_cast<int>(view.jobs.size()) + 1;
    view.apply({0, number, 0, history::JobAdded{id, name, "ci", "ci.yml", 1, std::move(needs)}});
    view.apply({0, number, 0, std::move(end)});
  }
  std::vector<server::CommitStatus> statuses(bool posts_skipped) const {
    return server::JobStatuses({.event = server::ServedEvent::pull_request}, posts_skipped)
        .update(view, "c");
  }

  history::RunView view;
};

TEST_F(Statuses, NothingThatDependsOnAJobWithoutAHostSucceeds) {
  add("call/windows", "call / windows", {}, {Result::skipped, "asks for Windows", true});
  add("between", "between", {"call"}, {Result::skipped});
  add("summary", "summary", {"between"}, {Result::success});
  add("apart", "apart", {}, {Result::skipped, "its condition is false"});
  Strings lines;
  for (const auto& each : statuses(true))
    lines.push_back(cat(name_of(each.state), ": ", each.description));
  EXPECT_THAT(lines, ElementsAre("error: No host: asks for Windows",
                                 "error: Incomplete: it needs call / windows, which had no host",
                                 "error: Incomplete: it needs call / windows, which had no host",
                                 "success: Skipped: its condition is false"));
  EXPECT_EQ(statuses(false).size(), 3U);
}

TEST_F(Statuses, ContextsStayApartAndWithinGitHubsLimits) {
  const auto wide = replace_all(std::string(300, 'x'), "x", "é");
  for (const auto& name : Strings{"Test", "test", wide + '1', wide + '2', "🚀\n\xff", "🚁\n\xff"})
    add("test", name, {}, {Result::cancelled, name});
  std::set<std::string> contexts;
  for (const auto& each : statuses(false)) {
    contexts.insert(fold_case(each.context));
    EXPECT_LE(character_count(each.context), 255U);
    EXPECT_LE(character_count(each.description), 140U);
    EXPECT_EQ((each.context + each.description).find_first_of("\xF0\xff\n"), std::string::npos);
  }
  EXPECT_EQ(contexts.size(), 6U);
}

TEST(RateLimits, AreWaitedOutAsGitHubAsks) {
  EXPECT_EQ(server::seconds_to_hold_off({403, {{"retry-after", "7"}}}), 7);
  EXPECT_EQ(server::seconds_to_hold_off({403, {}, "a secondary rate limit"}), 60);
  EXPECT_EQ(server::seconds_to_hold_off({500}), 0);
  EXPECT_LT(server::seconds_to_hold_off({403, {{"x-ratelimit-remaining", "9"}}}), 0);
  const auto reset = cat(static_cast<std::int64_t>(wall_time()) + 100);
  EXPECT_NEAR(server::seconds_to_hold_off(
                  {403, {{"x-ratelimit-remaining", "0"}, {"x-ratelimit-reset", reset}}}),
              100, 30);
}

TEST(RateLimits, NoMinuteHasMoreCallsThanAllowed) {
  server::RateLimit limit(3);
  std::vector<Instant> turns;
  for (const Instant time : {0, 0, 10, 11, 62, 63, 500}) turns.push_back(limit.take_turn(time));
  EXPECT_THAT(turns, ElementsAre(0, 0, 10, 62, 62, 72, 500));
  EXPECT_TRUE(limit.has_room_for(2));
  EXPECT_FALSE(limit.has_room_for(3));
}

TEST(TimeZones, FollowSummerTime) {
  // 2027-03-28 at 01:00 UTC, when Berlin's clocks go ahead.
  constexpr std::int64_t kChange = 1'806'195'600;
  server::TimeZones zones;
  EXPECT_EQ(zones.local_time("Europe/Berlin", kChange - 1), kChange - 1 + 3600);
  EXPECT_EQ(zones.local_time("Europe/Berlin", kChange), kChange + 7200);
  EXPECT_EQ(zones.local_time("America/St_Johns", kChange), kChange - 9000);
  EXPECT_EQ(zones.local_time("../../etc/passwd", kChange), kChange);
}

}  // namespace
}  // namespace heddle::test
