#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

#include "gpu/devices/probe.h"
#include "protocol/lease_events.h"
#include "support/base/clock.h"
#include "support/os/fd.h"

namespace heddle::gpu {

/// Samples the usage of GPUs on a thread of its own. No other code may use the GPUs' probes until
/// `stop` has been called.
class Telemetry {
 public:
  struct Subject {
    Gpu gpu;
    Probe* probe;
  };

  explicit Telemetry(const std::vector<Subject>& subjects);

  /// Stops sampling, so that other code can use the probes again. The destructor can take some
  /// milliseconds longer than this call.
  void stop() { sampler_ = {}; }
  /// Returns the usage of each GPU since the last call.
  [[nodiscard]] std::vector<protocol::GpuUsage> take();

 private:
  class Mean {
   public:
    void add(std::optional<double> value);
    [[nodiscard]] std::optional<double> value() const;

   private:
    double sum_ = 0;
    int count_ = 0;
  };

  struct Track {
    Subject subject;
    /// An inotify descriptor that becomes readable once a program has opened the GPU's device file,
    /// however briefly.
    Fd opens;
    std::vector<pid_t> compute_pids_before;
    protocol::GpuUsage usage;
    Mean utilization;
    Mean watts;
  };

  static void sample(Track& track);

  std::vector<Track> tracks_;
  Instant since_ = now();
  std::mutex mutex_;
  std::condition_variable_any wake_;
  /// The thread is the last member, so that it is stopped before the others are destroyed.
  std::jthread sampler_;
};

}  // namespace heddle::gpu
