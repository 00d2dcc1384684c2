// The server's mirror of a repository, against a remote that stops answering.

#include "rigs/project.h"
#include "server/state/mirror.h"

namespace heddle::test {
namespace {

TEST(ServedMirror, AFetchOverSshThatStallsIsGivenUp) {
  const TemporaryFolder folder;
  folder.write("ssh", "#!/bin/sh\nexec sleep 600\n");
  const StringMap variables = {{"XDG_STATE_HOME", folder.path()},
                               {"GIT_SSH", folder.path("ssh")},
                               {"GIT_SSH_VARIANT", "simple"}};
  const auto before = inherited_environment();
  for (const auto& [name, value] : variables) ::setenv(name.c_str(), value.c_str(), 1);
  server::ServedMirror mirror({}, {"example/project", "git@localhost:example/project"});
  for (const auto& [name, value] : variables) {
    ::unsetenv(name.c_str());
    if (before.contains(name)) ::setenv(name.c_str(), before.at(name).c_str(), 1);
  }
  mirror.stall_seconds = 0.2;
  EXPECT_THAT([&] { mirror.fetch("", 0); },
              testing::ThrowsMessage<server::Unreachable>(HasSubstr("stalled")));
}

}  // namespace
}  // namespace heddle::test
