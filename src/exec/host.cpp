#include "exec/host.h"

#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>

namespace heddle::exec {
namespace {

constexpr double kInterruptSeconds = 7.5;
constexpr double kTerminateSeconds = 2.5;
constexpr double kHurriedSeconds = 1;
/// How long output may trail a step's exit, as from `exec > >(tee log)`. A background process that
/// keeps the pipe open costs its step this much.
constexpr double kTrailingOutputSeconds = 0.25;

/// Sends a process group ever harder signals. Its leader must not have been reaped.
class Escalation {
 public:
  explicit Escalation(pid_t group) : group_(group) {}

  void advance(Stop stop) {
    if (stop == Stop::gently && last_ == 0) send(SIGINT, kInterruptSeconds);
    if (stop == Stop::now && last_ != SIGKILL) {
      if (last_ != SIGTERM) send(SIGTERM, kHurriedSeconds);
      due_ = std::min(due_, now() + kHurriedSeconds);
    }
    if (now() < due_) return;
    if (last_ == SIGINT) {
      send(SIGTERM, kTerminateSeconds);
    } else {
      send(SIGKILL, kNever);
    }
  }

  [[nodiscard]] bool begun() const { return last_ != 0; }
  [[nodiscard]] Instant due() const { return due_; }

 private:
  void send(int signal, double patience) {
    ::kill(-group_, signal);
    ::kill(-group_, SIGCONT);
    last_ = signal;
    due_ = now() + patience;
  }

  pid_t group_;
  int last_ = 0;
  Instant due_ = kNever;
};

class Collector : public OutputSink {
 public:
  explicit Collector(std::shared_ptr<std::string> into) : into_(std::move(into)) {}
  void write(std::string_view bytes) override { *into_ += bytes; }
  void settle() override {}

 private:
  std::shared_ptr<std::string> into_;
};

}  // namespace

Host::Host() : child_exits_({SIGCHLD}) {
  become_subreaper();
}

Exit Host::run(const Command& command, std::unique_ptr<OutputSink> out,
               std::unique_ptr<OutputSink> err, Supervisor& supervisor) {
  auto out_pipe = Pipe::open();
  auto err_pipe = Pipe::open();
  const pid_t pid =
      spawn(command, {-1, out_pipe.writer.get(), err_pipe.writer.get()}, Grouping::own_group);
  out_pipe.writer.close();
  err_pipe.writer.close();
  streams_.push_back({std::move(out_pipe.reader), std::move(out)});
  streams_.push_back({std::move(err_pipe.reader), std::move(err)});

  return await(pid, supervisor);
}

Exit Host::run_attached(const Command& command, Stdio stdio, Supervisor& supervisor) {
  return await(spawn(command, stdio, Grouping::own_session), supervisor);
}

Exit Host::await(pid_t pid, Supervisor& supervisor) {
  Escalation escalation(pid);
  while (true) {
    const auto watched = supervisor.prepare_to_wait();
    const Instant deadline = std::min(supervisor.deadline(), escalation.due());
    const bool woken = pump(watched, deadline);
    if (const auto code = reap(pid, escalation.begun())) {
      drain(supervisor);
      return {*code, escalation.begun()};
    }
    if (woken || now() >= deadline) escalation.advance(supervisor.review());
  }
}

std::optional<Captured> Host::capture(const Command& command, Supervisor& supervisor) {
  const auto out = std::make_shared<std::string>();
  const auto err = std::make_shared<std::string>();
  const auto exit =
      run(command, std::make_unique<Collector>(out), std::make_unique<Collector>(err), supervisor);
  return exit.stopped ? std::nullopt : std::optional(Captured{exit.code, *out, *err});
}

void Host::wait(const std::vector<int>& others, Instant deadline) {
  pump(others, deadline);
  static_cast<void>(reap(0, false));
}

std::optional<int> Host::reap(pid_t leader, bool end_its_group) const {
  if (child_exits_.take() == 0) return std::nullopt;
  std::optional<int> code;
  while (true) {
    siginfo_t exited{};
    if (::waitid(P_ALL, 0, &exited, WEXITED | WNOHANG | WNOWAIT) != 0 || exited.si_pid == 0)
      return code;
    // A shell's `&` children ignore INT. Until the leader is reaped, its pid names this group
    // alone.
    if (exited.si_pid == leader && end_its_group) ::kill(-leader, SIGTERM);
    const int its_code = wait_for_exit(exited.si_pid);
    if (exited.si_pid == leader) code = its_code;
  }
}

bool Host::pump(const std::vector<int>& others, Instant deadline) {
  std::vector<pollfd> entries;
  entries.reserve(others.size() + streams_.size() + 1);
  for (const int fd : others) entries.push_back({fd, POLLIN, 0});
  for (const auto& stream : streams_) entries.push_back({stream.pipe.get(), POLLIN, 0});
  entries.push_back({child_exits_.fd(), POLLIN, 0});
  if (::poll(entries.data(), entries.size(), milliseconds_until(deadline)) <= 0) return false;

  auto entry = entries.begin() + static_cast<std::ptrdiff_t>(others.size());
  const bool woken =
      std::any_of(entries.begin(), entry, [](const pollfd& each) { return each.revents != 0; });
  for (auto& stream : streams_) {
    if ((entry++)->revents != 0) read_from(stream);
  }
  streams_.remove_if([](const Stream& stream) { return !stream.pipe; });
  return woken;
}

void Host::read_from(Stream& stream) {
  if (!stream.pipe) return;
  const auto count = ::read(stream.pipe.get(), buffer_->data(), buffer_->size());
  if (count < 0 && (errno == EINTR || errno == EAGAIN)) return;
  if (count <= 0) {
    stream.sink->close();
    stream.pipe.close();
    return;
  }
  std::string_view bytes(buffer_->data(), static_cast<std::size_t>(count));
  // `::add-mask::` on standard output must take effect before what was then written to standard
  // error, which comes last in the list.
  std::string held;
  if (stream.current && &stream == &streams_.back() && streams_.size() > 1) {
    auto& out = *std::next(streams_.rbegin());
    if (out.current && out.pipe && is_readable(out.pipe.get())) {
      bytes = held = bytes;
      read_from(out);
    }
  }
  stream.sink->write(bytes);
}

void Host::drain(Supervisor& supervisor) {
  const Instant deadline = now() + kTrailingOutputSeconds;
  while (std::ranges::any_of(streams_, &Stream::current) && now() < deadline) {
    pump({}, deadline);
    static_cast<void>(reap(0, false));
    if (!streams_.empty()) static_cast<void>(supervisor.prepare_to_wait());
  }
  for (auto& stream : streams_) {
    if (!stream.current) continue;
    if (stream.pipe && is_readable(stream.pipe.get())) read_from(stream);
    stream.sink->settle();
    stream.current = false;
  }
  streams_.remove_if([](const Stream& stream) { return !stream.pipe; });
}

std::vector<pid_t> Host::end_some(const ChildFilter& selects) {
  return end_descendants(kTerminateSeconds, selects);
}

std::vector<pid_t> Host::end_all(bool hurry) {
  auto survivors = end_descendants(hurry ? kHurriedSeconds : kTerminateSeconds,
                                   [](const ProcessInfo&) { return true; });
  if (!streams_.empty()) pump({}, now());
  for (auto& stream : streams_) stream.sink->close();
  streams_.clear();
  return survivors;
}

}  // namespace heddle::exec
