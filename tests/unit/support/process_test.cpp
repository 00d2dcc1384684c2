#include "support/os/process.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/wait.h>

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

}  // namespace
}  // namespace heddle
