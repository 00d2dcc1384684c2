#include "run/coordinator/concurrency_queue.h"

#include <gtest/gtest.h>

#include "rigs/project.h"
#include "support/base/digest.h"
#include "support/os/files.h"

namespace heddle::test {
namespace {

using Place = run::ConcurrencyQueue::Place;

class ConcurrencyQueue : public testing::Test {
 protected:
  Place join(const plan::Concurrency& rule, const std::string& description) {
    auto place = queue_.join(rule, description);
    if (!place) throw Error("the group is full");
    return std::move(*place);
  }

  /// Returns the member that is in progress ahead of `place`, or an empty string.
  std::string behind(const Place& place) {
    const auto ahead = queue_.read().ahead_of(place);
    return ahead ? ahead->in_progress : "";
  }

  TemporaryFolder folder_;
  /// The owner is no process, so a place lasts only as long as its lock.
  run::ConcurrencyQueue queue_{folder_.path(), {}};
};

TEST_F(ConcurrencyQueue, AdmitsMembersOfAGroupInTheirOrderOfArrival) {
  auto first = join({.group = "gpu", .keeps_pending = true}, "first");
  const auto second = join({.group = "GPU", .keeps_pending = true}, "second");
  const auto third = join({.group = "gpu", .keeps_pending = true}, "third");
  EXPECT_EQ(behind(join({.group = "docs"}, "apart")), "");
  EXPECT_EQ(behind(first), "");
  EXPECT_EQ(behind(third), "first");
  EXPECT_EQ(queue_.read().superseded_by(second), "");
  queue_.leave(first);
  EXPECT_EQ(behind(second), "");
  EXPECT_EQ(behind(third), "second");
}

TEST_F(ConcurrencyQueue, SupersedesThePendingAndOnRequestTheMemberInProgress) {
  const auto first = join({.group = "gpu"}, "first");
  const auto second = join({.group = "gpu"}, "second");
  const auto third = join({.group = "gpu"}, "third");
  EXPECT_EQ(queue_.read().superseded_by(first), "");
  EXPECT_EQ(queue_.read().superseded_by(second), "third");
  EXPECT_FALSE(is_readable(first.wakeups.get()));
  EXPECT_TRUE(is_readable(second.wakeups.get()));
  const auto fourth = join({.group = "gpu", .cancel_in_progress = true}, "fourth");
  EXPECT_EQ(queue_.read().superseded_by(first), "fourth");
  EXPECT_EQ(queue_.read().superseded_by(second), "third");
}

TEST_F(ConcurrencyQueue, ForgetsAMemberWhoseProcessesHaveDied) {
  static_cast<void>(join({.group = "gpu"}, "dead"));
  EXPECT_EQ(behind(join({.group = "gpu"}, "next")), "");
  EXPECT_EQ(queue_.read().size(), 1U);
}

TEST_F(ConcurrencyQueue, SharesItsFilesWithRunsOfOtherReleases) {
  const auto prefix = to_hex(sha256("gpu")).substr(0, 16);
  const auto owner = ledger::this_process();
  const auto record = cat(R"({"format":1,"kind":"group","details":"run 7","owner":{"pid":)",
                          owner.pid, R"(,"start_time":)", owner.start_time, "},\"since\":1}\n");
  folder_.write(prefix + "-000000000041", record);
  const auto place = join({.group = "gpu", .cancel_in_progress = true}, "run 8");
  EXPECT_EQ(behind(place), "run 7");
  EXPECT_EQ(read_file(folder_.path(prefix + "-000000000041"), kMebibyte), record + "run 8\n");
  EXPECT_TRUE(read_file(folder_.path(prefix + "-000000000042"), kMebibyte)
                  .starts_with(R"({"format":1,"kind":"group","details":"run 8","owner":)"));
  EXPECT_TRUE(exists(folder_.path(cat('.', prefix, "-000000000042.fifo"))));
}

}  // namespace
}  // namespace heddle::test
