#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "results/format/line_reader.h"

// Helpers for the readers of tools' text: taking lines apart, and building findings.
namespace heddle::results {

constexpr std::string_view kOtherKind = "other";

/// A heading that holds `phrase` is of this kind.
struct Wording {
  std::string_view phrase;
  std::string_view kind;
};
/// By the first that fits; `kOtherKind` if none does.
[[nodiscard]] std::string_view kind_by(std::span<const Wording> wordings, std::string_view heading);
[[nodiscard]] bool holds_any(std::string_view text, std::span<const std::string_view> phrases);

[[nodiscard]] protocol::Finding sanitizer_finding(std::string_view tool, std::string_view kind,
                                                  std::string_view message);
/// For a tool's `summary` that counts errors of which none was read.
[[nodiscard]] protocol::Finding unlisted_finding(std::string_view tool, std::string_view summary);
/// A warning of the family `kInput`.
[[nodiscard]] protocol::Finding input_finding(std::string_view kind, std::string message,
                                              std::string file = "");
/// These two drop what is more than a reader would want.
void add_frame(protocol::Finding& finding, protocol::StackFrame frame);
void add_detail(protocol::Finding& finding, std::string_view line);
void mark_checked(protocol::Results& results, std::string_view tool);

/// A line without the timestamps and labels that CTest, mpirun, Docker and the like put before it.
struct BareLine {
  /// Tells apart the programs whose lines are mixed, such as the tests of `ctest -V -j`.
  std::string_view stream;
  std::string_view text;
};
[[nodiscard]] BareLine bare_line(std::string_view line);

/// A reader's state for each of the programs whose lines are mixed.
template <typename State>
using ByStream = std::map<std::string, State, std::less<>>;

/// Makes the state if need be. If there are too many, another is given to `end` and dropped.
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
/// "FILE:LINE" or "FILE:LINE:COLUMN". Any other text is all `file`.
[[nodiscard]] SourcePlace source_place(std::string_view text);

/// What stands before the first `mark`; all of `text` if there is none.
[[nodiscard]] std::string_view up_to(std::string_view text, std::string_view mark);
/// What follows the first `mark`; nothing if there is none.
[[nodiscard]] std::string_view past(std::string_view text, std::string_view mark);
/// The number that `text` starts with, which may have commas; 0 if none, and at most a billion.
[[nodiscard]] int leading_count(std::string_view text);
/// The start of a text that may be as long as a line.
[[nodiscard]] std::string clipped(std::string_view text);

}  // namespace heddle::results
