#pragma once

#include <cstddef>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/needles.h"

namespace heddle::worker {

/// The texts to hide.
class Secrets {
 public:
  struct Range {
    std::size_t begin;
    std::size_t end;
  };

  /// Hides `secret` in all its `secret_forms` from now on.
  void add(std::string_view secret);

  /// Appends every occurrence, in no order.
  void find(std::string_view text, std::vector<Range>& found) const;
  [[nodiscard]] bool occur_in(std::string_view text) const;
  [[nodiscard]] std::string mask(std::string_view text) const;

  [[nodiscard]] std::size_t longest() const { return longest_; }

 private:
  std::set<std::string, std::less<>> patterns_;
  Needles<5> needles_;
  std::size_t longest_ = 0;
};

/// Replaces secrets with "***" in one stream. Secrets that overlap or touch become one "***".
///
/// A read can end inside a secret, so the end of an unfinished line is held back until later
/// input settles it. The result is the same however the stream is split.
class Masker {
 public:
  explicit Masker(const Secrets& secrets) : secrets_(&secrets) {}

  /// Returns the text that is now safe to publish. It lasts until the next call, and no longer
  /// than `chunk`.
  [[nodiscard]] std::string_view feed(std::string_view chunk);
  /// Returns whatever was held back.
  [[nodiscard]] std::string_view finish();

 private:
  std::string_view publish(std::string_view text, std::size_t cut);

  const Secrets* secrets_;
  std::string held_;
  std::string published_;
  /// Whether the last thing published was a "***" that reaches up to or into `held_`, and how far.
  bool open_ = false;
  std::size_t covered_ = 0;
};

}  // namespace heddle::worker
