#include "history/status.h"

#include <gtest/gtest.h>

#include "history/records.h"
#include "protocol/codec.h"

namespace heddle::test {
namespace {

using history::Status;

TEST(Status, KeepsTheSpellingsThatAreStored) {
  for (const auto& [status, name] : {std::pair(Status::success, "success"),
                                     {Status::failure, "failure"},
                                     {Status::timed_out, "timed out"},
                                     {Status::cancelled, "cancelled"},
                                     {Status::skipped, "skipped"},
                                     {Status::no_host, "no host"},
                                     {Status::incomplete, "incomplete"},
                                     {Status::running, "running"},
                                     {Status::waiting, "waiting"},
                                     {Status::lost, "lost"},
                                     {Status::unreadable, "unreadable"}}) {
    const auto stored = cat(R"({"conclusion":")", name, "\"}");
    EXPECT_EQ(protocol::pack(history::RunFinished{status}), stored);
    EXPECT_EQ(protocol::unpack<history::RunFinished>(stored).conclusion, status);
  }
}

TEST(Status, ReadsAnUnknownWordAsUnreadable) {
  EXPECT_EQ(protocol::unpack<history::RunFinished>(R"({"conclusion":"later"})").conclusion,
            Status::unreadable);
}

}  // namespace
}  // namespace heddle::test
