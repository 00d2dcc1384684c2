#include "support/os/process.h"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/base/error.h"

namespace heddle {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Spawn, SaysWhyAProgramDidNotStartAndLeavesNoChild) {
  const auto starting = [](const Command& command) {
    return [command] { static_cast<void>(capture(command)); };
  };
  EXPECT_THAT(starting({"/no/such/program", {"x"}, {}, ""}),
              ThrowsMessage<Error>(HasSubstr("No such file")));
  EXPECT_THAT(starting({"/bin/sh", {"sh"}, {}, "/dev/null"}),
              ThrowsMessage<Error>(HasSubstr("Not a directory")));
  EXPECT_EQ(::waitpid(-1, nullptr, WNOHANG), -1);
}

TEST(Spawn, GivesDefaultSignalHandling) {
  const SignalsBlocked blocked;
  const auto before = std::signal(SIGPIPE, SIG_IGN);
  EXPECT_EQ(capture({"/bin/sh", {"sh", "-c", "kill -PIPE $$"}, {}, ""}).exit_code, 128 + SIGPIPE);
  static_cast<void>(std::signal(SIGPIPE, before));
}

TEST(SpawnCopy, HasASessionAndOnlyItsOwnDescriptors) {
  const MemoryFile out;
  const auto pid = spawn_copy(
      [&]() -> int {
        throw Error(cat("leads: ", ::getsid(0) == ::getpid() ? "yes" : "no",
                        ", inherits: ", ::fcntl(out.fd(), F_GETFD) < 0 ? "no" : "yes"));
      },
      {-1, -1, out.fd()});
  if (!pid) GTEST_SKIP() << "skipped: this process has had threads, or the kernel is old";
  EXPECT_EQ(wait_for_exit(pid.value_or(0)), 1);
  EXPECT_EQ(out.content(), "heddle: leads: yes, inherits: no\n");
}

}  // namespace
}  // namespace heddle
