#pragma once

#include <cstdint>
#include <string>

#include "job/actions/common/builtin.h"

namespace heddle::actions {

/// ccache or sccache, set up for one job. Environment variables give the tool a folder, a
/// configuration and a server of the job's own, so that the user's are not touched.
class CompilerCache {
 public:
  struct Counts {
    std::uint64_t hits = 0;
    std::uint64_t misses = 0;
  };

  /// Sets the tool up for later steps, zeroes its statistics, and records it in the step's state.
  static void start(const Invocation& step, const std::string& program, const std::string& folder,
                    const std::string& max_size);
  /// Attaches to the cache that `start` recorded in the step's state.
  explicit CompilerCache(const Invocation& step);

  void log_statistics(const std::string& verbosity) const;
  [[nodiscard]] Counts counts() const;
  [[nodiscard]] bool has_objects() const;
  /// Removes old files. `age` is in ccache's format, such as "7d".
  void evict_older_than(const std::string& age) const;
  /// Stops sccache's server, so that nothing writes to the cache folder afterwards.
  void stop() const;

 private:
  std::string run(Strings arguments) const;

  const Invocation& step_;
  std::string program_;
  bool is_ccache_;
  StringMap variables_;
};

}  // namespace heddle::actions
