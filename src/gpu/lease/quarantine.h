#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>

// GPUs that are not to be used. The last verdict on a GPU counts, whoever gave it.
//
// A verdict lies in the lock folder, where every user finds it. That folder does not outlast a
// reboot, so there are copies in the user's state folder and, unless `HEDDLE_LOCK_DIR` is set, in
// /var/tmp/heddle.
namespace heddle::lease {

constexpr int kVerdictFormat = 1;

/// In the reason of a quarantine for memory, this follows the amount.
constexpr std::string_view kMemoryIsMissing = " of its memory did not come back";

/// The bytes of a GPU's memory that no process owned.
struct MemoryFigures {
  /// When the lease began, and at the last look that found less than the one before.
  std::size_t before = 0;
  std::size_t after = 0;
  /// The time of that look, in seconds since 1970.
  double fell_at = 0;

  static void fields(auto& self, auto&& field) {
    field("before", self.before);
    field("after", self.after);
    field("fell_at", self.fell_at);
  }
};

struct Verdict {
  int format = kVerdictFormat;
  std::string gpu;
  bool quarantined = true;
  std::string reason;
  /// Seconds since 1970.
  double time = 0;
  std::optional<MemoryFigures> memory;

  /// Whether it lasts only until the GPU's memory is back.
  [[nodiscard]] bool is_for_memory() const { return memory || bytes_in_reason(); }
  /// How much memory the reason says is missing; nothing for any other reason.
  [[nodiscard]] std::optional<std::size_t> bytes_in_reason() const;

  static void fields(auto& self, auto&& field) {
    field("format", self.format);
    field("gpu", self.gpu);
    field("quarantined", self.quarantined);
    field("reason", self.reason);
    field("time", self.time);
    field("memory", self.memory);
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

/// These throw `Error` only if the verdict did not reach the lock folder. This one leaves a
/// quarantine for another reason in place.
void quarantine_for_memory(const Verdict& verdict);
/// Does nothing if a later verdict has taken the place of `known`.
void revise_quarantine(const Verdict& known, const Verdict& revised);

/// What ends a quarantine, as advice.
[[nodiscard]] std::string quarantine_remedy(const Verdict& verdict);

}  // namespace heddle::lease
