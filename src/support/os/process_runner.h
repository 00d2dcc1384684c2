#pragma once

#include <array>
#include <cstdint>
#include <list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/base/clock.h"
#include "support/os/process.h"
#include "support/os/process_tree.h"

namespace heddle {

constexpr double kPauseSeconds = 0.3;

/// Takes one output stream of a process.
class OutputSink {
 public:
  virtual ~OutputSink() = default;
  virtual void write(std::string_view bytes) = 0;
  /// Shows bytes that later calls of `write` will bring, before another stream's are written. So
  /// an `::add-mask::` on one stream covers what was printed after it on another.
  virtual void look_ahead(std::string_view /*bytes*/) {}
  /// Called `kPauseSeconds` after a `write`, so that a live log shows what is safe of an unfinished
  /// line. True if it is to be called again after that time.
  virtual bool pause() { return false; }
  /// Passes on whatever is held back. More may follow from background processes.
  virtual void settle() = 0;
  /// The same when no more will follow.
  virtual void close() { settle(); }
};

enum class StopRequest : std::uint8_t {
  no,
  /// INT, then TERM after 7.5 s, then KILL after 2.5 s more, as on GitHub.
  gently,
  /// TERM, then KILL after a second.
  now,
};

/// Decides whether a running process may go on.
class ProcessSupervisor {
 public:
  virtual ~ProcessSupervisor() = default;
  /// Called before each wait. `review` comes again when one of these is readable, or at the
  /// deadline.
  [[nodiscard]] virtual std::vector<int> prepare_to_wait() = 0;
  [[nodiscard]] virtual Instant deadline() const = 0;
  [[nodiscard]] virtual StopRequest review() = 0;
};

struct ProcessExit {
  /// 128 plus the signal, if one ended it.
  int code = 0;
  /// Whether the supervisor had it stopped.
  bool stopped = false;
};

/// Runs the processes of one job directly on this machine. There can be one for each process,
/// since it adopts and reaps all descendants.
class ProcessRunner {
 public:
  ProcessRunner();

  /// Runs `command` in a process group of its own until that process exits. What it leaves in the
  /// background lives on, and their output still reaches the sinks during later calls.
  ProcessExit run(const Command& command, std::unique_ptr<OutputSink> out,
                  std::unique_ptr<OutputSink> err, ProcessSupervisor& supervisor);

  /// The same for a program whose output is wanted. Nothing if it was stopped.
  [[nodiscard]] std::optional<Captured> capture(const Command& command,
                                                ProcessSupervisor& supervisor);

  /// The same in a session of its own, for one that has descriptors of the caller's.
  ProcessExit run_attached(const Command& command, Stdio stdio, ProcessSupervisor& supervisor);

  /// Waits until one of `others` is readable, or the deadline, or for less. Background processes'
  /// output goes on meanwhile.
  void wait(const std::vector<int>& others, Instant deadline);

  /// Ends the children that `selects`, and their descendants. Returns those that outlive that.
  static std::vector<pid_t> end_some(const ChildFilter& selects);
  /// Ends every process that is left. Returns those that could not be ended.
  std::vector<pid_t> end_all(bool hurry);

 private:
  struct Stream {
    Fd pipe;
    std::unique_ptr<OutputSink> sink;
    /// Belongs to the process that `run` is waiting for.
    bool current = true;
    /// What has been read and not yet written. Its first `ready` bytes may be written.
    std::string unwritten;
    std::size_t ready = 0;
    Instant pause_at = kNever;

    /// Whether all that it will ever give has been written.
    [[nodiscard]] bool is_spent() const { return !pipe && unwritten.empty(); }
  };

  ProcessExit await(pid_t pid, ProcessSupervisor& supervisor);
  /// Waits for output, a child's exit, `others` or the deadline. True if one of `others` is ready.
  bool pump(const std::vector<int>& others, Instant deadline);
  /// Reads what the streams have, and writes what is safe of it. `readable` says for each stream
  /// whether it is known to have something.
  void transfer(const std::vector<bool>& readable);
  /// Writes all that has been read.
  void flush();
  void read_from(Stream& stream);
  /// Also closes the streams that are spent.
  void write_ready();
  void drain(ProcessSupervisor& supervisor);
  [[nodiscard]] std::optional<int> reap(pid_t leader, bool end_its_group) const;

  SignalQueue child_exits_;
  std::list<Stream> streams_;
  /// Larger than that of `read_some`, so that one read empties a pipe.
  using Buffer = std::array<char, std::size_t{256} * 1024>;
  std::unique_ptr<Buffer> buffer_ = std::make_unique_for_overwrite<Buffer>();
};

}  // namespace heddle
