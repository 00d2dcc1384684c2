#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>

// Quarantines keep faulty GPUs from being leased. A verdict is a file that puts a GPU in quarantine
// or takes it out. The latest verdict on a GPU counts, whichever user wrote it.
//
// Verdicts are stored in the lock folder, where every user finds them. That folder does not survive
// a reboot, so there are copies in the user's state folder and, unless `HEDDLE_LOCK_DIR` is set, in
// /var/tmp/heddle. docs/reference/leases.md describes the format.
namespace heddle::lease {

constexpr int kVerdictFormat = 1;

/// The text that follows the amount in the reason of a quarantine for missing memory.
constexpr std::string_view kMemoryIsMissing = " of its memory did not come back";

/// The bytes of a GPU's memory that no process owned.
struct MemoryFigures {
  /// `before` is the amount when the lease began. `after` is the amount after the lease, and is
  /// updated whenever it is seen to fall.
  std::size_t before = 0;
  std::size_t after = 0;
  /// The time at which `after` was last set, in seconds since 1970.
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

  /// Returns whether the quarantine lasts only until the GPU's missing memory is back.
  [[nodiscard]] bool is_for_memory() const { return memory || bytes_in_reason(); }
  /// Returns the amount of missing memory that `reason` names, or nothing for any other reason.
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

/// The latest verdict on each GPU, by the GPU's id.
using Quarantine = std::map<std::string, Verdict, std::less<>>;

/// Returns the GPUs that are in quarantine. Writes nothing.
[[nodiscard]] Quarantine read_quarantine();
/// Copies each GPU's latest verdict to the folders that lack it and that this user can write to.
void sync_verdicts();

/// `quarantine` and `clear_quarantine` throw `Error` unless the verdict was written both to the
/// lock folder and to a folder that survives a reboot.
void quarantine(const std::string& gpu, const std::string& reason);
void clear_quarantine(const std::string& gpu);

/// Quarantines a GPU for missing memory, unless it is already quarantined for another reason.
/// Throws `Error` only if the verdict could not be written to the lock folder.
void quarantine_for_memory(const Verdict& verdict);
/// Replaces `known` with `revised`, unless a later verdict has already replaced it. Throws `Error`
/// only if the verdict could not be written to the lock folder.
void revise_quarantine(const Verdict& known, const Verdict& revised);

/// Returns advice on how to end the quarantine.
[[nodiscard]] std::string quarantine_remedy(const Verdict& verdict);

}  // namespace heddle::lease
