#include "support/os/process_group.h"

#include <gtest/gtest.h>

#include "support/os/process.h"

namespace heddle {
namespace {

TEST(ProcessGroup, WhatOutlastsTermIsKilled) {
  auto output = Pipe::open();
  const pid_t leader =
      spawn(shell_command("trap 'echo term' TERM; (trap '' TERM; echo ready; exec sleep 99) & "
                          "while :; do wait; done",
                          inherited_environment()),
            {-1, output.writer.get(), -1}, Grouping::own_group);
  output.writer.close();
  EXPECT_EQ(read_some(output.reader.get()), "ready\n");
  stop_process_group(leader, 60, [&](Instant deadline) {
    EXPECT_GT(deadline, now());
    EXPECT_EQ(read_some(output.reader.get()), "term\n");
  });
  EXPECT_EQ(wait_for_exit(leader), 128 + SIGKILL);
  // The pipe ends only once the other member of the group is gone too.
  EXPECT_EQ(read_some(output.reader.get()), "");
}

}  // namespace
}  // namespace heddle
