#pragma once

#include <map>
#include <string>

// GPUs that are not to be used. The last verdict on a GPU counts, whoever gave it.
//
// A verdict lies in the lock folder, where every user finds it. That folder does not outlast a
// reboot, so there are copies in the user's state folder and, unless `HEDDLE_LOCK_DIR` is set, in
// /var/tmp/heddle.
namespace heddle::lease {

constexpr int kVerdictFormat = 1;

struct Verdict {
  int format = kVerdictFormat;
  std::string gpu;
  bool quarantined = true;
  std::string reason;
  /// Seconds since 1970.
  double time = 0;

  static void fields(auto& self, auto&& field) {
    field("format", self.format);
    field("gpu", self.gpu);
    field("quarantined", self.quarantined);
    field("reason", self.reason);
    field("time", self.time);
  }
};

/// By the GPU's id.
using Quarantine = std::map<std::string, Verdict, std::less<>>;

/// Writes nothing.
[[nodiscard]] Quarantine read_quarantine();
/// Copies each last verdict to the places that lack it, as far as this user may.
void spread_verdicts();

/// These throw `Error` unless the verdict reached the lock folder and a place that lasts.
void quarantine(const std::string& gpu, const std::string& reason);
void clear_quarantine(const std::string& gpu);

}  // namespace heddle::lease
