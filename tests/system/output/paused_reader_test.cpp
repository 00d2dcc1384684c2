// A reader that pauses, as `less` does or a terminal after Ctrl-S.

#include <fcntl.h>
#include <sys/wait.h>
#include <termios.h>

#include <csignal>
#include <cstdlib>

#include "rigs/gpu_project.h"
#include "support/os/files.h"

namespace heddle::test {
namespace {

constexpr int kLines = 600'000;

class PausedReader : public testing::Test, public GpuProject {
 protected:
  PausedReader() {
    declare(1);
    write("../bin/talk",
          cat("#!/bin/sh\nseq ", kLines, "; echo printed >> \"$TRACE\"; exec \"$@\"\n"));
  }

  /// Nobody reads `reader_` until the test does.
  void start_into(const std::string& arguments, const Fd& writer,
                  Grouping grouping = Grouping::own_session) {
    pid_ = spawn({"", {"bash", "-c", "exec heddle " + arguments}, environment, path()},
                 {-1, writer.get(), writer.get()}, grouping);
  }
  void start_into_pipe(const std::string& arguments, Grouping grouping = Grouping::own_session) {
    auto pipe = Pipe::open();
    reader_ = std::move(pipe.reader);
    start_into(arguments, pipe.writer, grouping);
  }
  void await_free_gpu() const {
    await("printed");
    EXPECT_TRUE(eventually([&] { return gpus("state").at(0) == "free"; }));
  }
  [[nodiscard]] int exit_code() const {
    EXPECT_TRUE(eventually([&] { return !is_running(cat(pid_)); }));
    ::kill(pid_, SIGKILL);
    return wait_for_exit(pid_);
  }
  [[nodiscard]] std::string read_all() const {
    std::string text;
    for (auto more = read_some(reader_.get()); !more.empty(); more = read_some(reader_.get()))
      text += more;
    return text;
  }
  static bool has_every_line(const std::string& text, std::string_view prefix) {
    std::string lines;
    for (int line = 1; line <= kLines; ++line) lines += cat(prefix, line, '\n');
    return contains(text, lines);
  }

  Fd reader_;
  pid_t pid_ = 0;
};

TEST_F(PausedReader, HoldsNoGpuOfARunAndLosesNoLine) {
  write_job("gpu", "\n- run: talk true");
  start_into_pipe("run");
  await_free_gpu();
  const auto text = read_all();
  EXPECT_TRUE(has_every_line(text, "[test] "));
  EXPECT_TRUE(contains(text, "Run 1: success"));
  EXPECT_EQ(exit_code(), 0);
}

TEST_F(PausedReader, DoesNotKeepASignalFromEndingARun) {
  write_job("gpu", "\n- run: talk await never\n- {if: always(), run: echo tidied >> \"$TRACE\"}");
  start_into_pipe("run");
  await("printed");
  ::kill(pid_, SIGTERM);
  EXPECT_EQ(exit_code(), 130);
  EXPECT_THAT(trace(), ElementsAre("printed", "tidied"));
  EXPECT_THAT(gpus("state"), ElementsAre("free"));
}

TEST_F(PausedReader, CancelsTheRunIfItLeaves) {
  write_job("gpu", "\n- run: talk await never");
  start_into_pipe("run");
  await("printed");
  reader_.close();
  EXPECT_EQ(exit_code(), 130);
}

TEST_F(PausedReader, MayBeATerminal) {
  reader_ = Fd(::posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC));
  ASSERT_EQ(::unlockpt(reader_.get()), 0);
  const auto terminal = open_file(::ptsname(reader_.get()), O_RDWR | O_NOCTTY);
  ASSERT_EQ(::tcflow(terminal.get(), TCOOFF), 0);
  write_job("gpu", "\n- run: talk true");
  start_into("run", terminal);
  await_free_gpu();
  ASSERT_TRUE(eventually([&] { return contains(heddle("show").out, "Run 1: success"); }));
  ::kill(pid_, SIGINT);
  EXPECT_EQ(exit_code(), 130);
}

TEST_F(PausedReader, MayHaveSuspendedTheRun) {
  write_job("gpu", "\n- run: echo begun >> \"$TRACE\"; await stopped; talk true");
  start_into_pipe("run", Grouping::own_group);
  await("begun");
  ::kill(-pid_, SIGTSTP);
  int status = 0;
  ASSERT_EQ(::waitpid(pid_, &status, WUNTRACED), pid_);
  EXPECT_TRUE(WIFSTOPPED(status));
  go("stopped");
  await_free_gpu();
  ::kill(-pid_, SIGCONT);
  EXPECT_TRUE(has_every_line(read_all(), "[test] "));
  EXPECT_EQ(exit_code(), 0);
}

TEST_F(PausedReader, HoldsNoGpuOfALeaseAndLosesNoLine) {
  start_into_pipe("lease -- talk sh -c 'echo last >&2; exit 7'");
  await_free_gpu();
  const auto text = read_all();
  EXPECT_TRUE(has_every_line(text, ""));
  EXPECT_TRUE(text.ends_with("\nlast\n"));
  EXPECT_EQ(exit_code(), 7);
  EXPECT_EQ(shell("heddle lease -- yes | head -1; echo ${PIPESTATUS[0]}"), "y\n141");
}

TEST_F(PausedReader, DoesNotKeepASignalFromEndingALease) {
  start_into_pipe("lease -- talk sleep 600");
  await("printed");
  ::kill(pid_, SIGTERM);
  EXPECT_EQ(exit_code(), 128 + SIGTERM);
}

}  // namespace
}  // namespace heddle::test
