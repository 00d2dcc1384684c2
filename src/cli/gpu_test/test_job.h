#pragma once

#include <functional>
#include <string>

#include "cli/gpu_test/trial.h"
#include "config/machine_settings.h"
#include "support/os/process.h"

namespace heddle::gpu_test {

/// Thrown once a signal has ended the test, and the job that was running is over.
struct Interrupted {};

/// Runs `heddle gpu-kernel` as the step of an ordinary job, so that what is tested is all that a
/// user's job goes through. The runs are those of a project of their own, in heddle's cache.
class TestJobs {
 public:
  /// Waits for another test of this user's to end. Throws `Error`.
  TestJobs(const config::MachineSettings& settings, const std::string& config_file);

  struct Container {
    std::string image;
    /// The host's folders that the container gets, and finds libraries in.
    Strings library_folders;
  };

  /// While the job waits for its GPU, the reason goes to standard error. Throws `Interrupted`.
  [[nodiscard]] Observed run(const gpu::Gpu& gpu, TrialIsolation isolation,
                             const Container& container) const;

 private:
  /// Returns all that the run has printed. Until the run ends, `on_poll` regularly gets the text so
  /// far.
  [[nodiscard]] std::string follow(const Command& command,
                                   const std::function<void(std::string_view)>& on_poll) const;

  std::string folder_;
  Fd lock_;
  Strings common_flags_;
  SignalQueue signals_;
};

}  // namespace heddle::gpu_test
