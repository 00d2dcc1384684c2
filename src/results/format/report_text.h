#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>

#include "results/format/line_reader.h"

// Helpers for the readers of tools' text: taking lines apart, and building findings.
namespace heddle::results {

constexpr std::string_view kOtherKind = "other";

/// A rule for classifying reports: a heading that contains `phrase` has the kind `kind`.
struct Wording {
  std::string_view phrase;
  std::string_view kind;
};
/// Returns the kind of the first wording that matches `heading`, or `kOtherKind` if none does.
[[nodiscard]] std::string_view kind_by(std::span<const Wording> wordings, std::string_view heading);
[[nodiscard]] bool holds_any(std::string_view text, std::span<const std::string_view> phrases);

[[nodiscard]] protocol::Finding sanitizer_finding(std::string_view tool, std::string_view kind,
                                                  std::string_view message);
/// Makes the finding for a `summary` that counts errors although no error report was read.
[[nodiscard]] protocol::Finding unlisted_finding(std::string_view tool, std::string_view summary);
/// Makes a warning about output that heddle could not use. Its family is `protocol::kInput`.
[[nodiscard]] protocol::Finding input_finding(std::string_view kind, std::string message,
                                              std::string file = "");
/// `add_frame` and `add_detail` do nothing once the stack or the details have reached their limit.
void add_frame(protocol::Finding& finding, protocol::StackFrame frame);
void add_detail(protocol::Finding& finding, std::string_view line);
/// Records that the sanitizer `tool` ran to its end.
void mark_checked(protocol::Results& results, std::string_view tool);

/// A line without the timestamps and labels that CTest, mpirun, Docker and the like put before it.
struct BareLine {
  /// The label that identifies the program when several programs' lines are mixed, as with the
  /// tests of `ctest -V -j`.
  std::string_view stream;
  std::string_view text;
};
[[nodiscard]] BareLine bare_line(std::string_view line);

/// A reader's state for each of the programs whose lines are mixed.
template <typename State>
using ByStream = std::map<std::string, State, std::less<>>;

/// Returns the state of `stream`, creating it if needed. If there are too many streams, the state
/// of another one, preferably an idle one, is passed to `end` and dropped.
template <typename State>
State& state_of(ByStream<State>& states, std::string_view stream, const auto& end) {
  constexpr std::size_t kMostStreams = 512;
  if (const auto known = states.find(stream); known != states.end()) return known->second;
  if (states.size() == kMostStreams) {
    auto victim = states.begin();
    for (auto each = victim; each != states.end(); ++each) {
      if (!each->second.is_running()) victim = each;
    }
    end(victim->second);
    states.erase(victim);
  }
  return states[std::string(stream)];
}

struct SourcePlace {
  std::string_view file;
  int line = 0;
  int column = 0;
};
/// Parses "FILE:LINE" or "FILE:LINE:COLUMN". Any other text becomes `file` as a whole.
[[nodiscard]] SourcePlace source_place(std::string_view text);

/// Sets the finding's file, line and column.
void set_place(protocol::Finding& finding, const SourcePlace& place);

/// Returns the text before the first `mark`, or all of `text` if there is no `mark`.
[[nodiscard]] std::string_view up_to(std::string_view text, std::string_view mark);
/// Returns the text after the first `mark`, or "" if there is no `mark`.
[[nodiscard]] std::string_view past(std::string_view text, std::string_view mark);
/// Returns the number at the start of `text`, which may have commas, or 0 if there is none. The
/// result is capped at a billion.
[[nodiscard]] int leading_count(std::string_view text);
/// Copies `text`, cut to 1000 bytes plus "..." if it is longer.
[[nodiscard]] std::string clipped(std::string_view text);

}  // namespace heddle::results
