#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/secrets.h"

namespace heddle::protocol {

/// Returns `text` with "***" for each line's part of each range. The ranges are in order and apart.
[[nodiscard]] std::string hide_ranges(std::string_view text, const std::vector<TextRange>& ranges);

/// Replaces secrets with "***" in one stream, and keeps every line break.
///
/// A read or a line can end inside a secret, so text that could begin one is held back until later
/// input settles it. Many lines end with a secret's first letter or two by chance. Those are not
/// held back, and if the next line continues the secret, its rest is still hidden.
class Masker {
 public:
  /// Is called with each occurrence of a secret as it stands in the stream, perhaps more than once.
  using Listener = std::function<void(std::string_view)>;

  explicit Masker(const Secrets& secrets, Listener listener = {})
      : secrets_(&secrets), listener_(std::move(listener)) {}

  /// Returns the text that is now safe to publish. It lasts until the next call, and no longer
  /// than `chunk`.
  [[nodiscard]] std::string_view feed(std::string_view chunk);
  /// Call this when the stream is quiet. Returns the lines that were held back, unless they end
  /// with too much of a secret for that to be chance.
  [[nodiscard]] std::string_view pause();
  /// Returns whatever was held back.
  [[nodiscard]] std::string_view finish();

  /// Returns the text that has been fed and not yet returned, without masking it.
  [[nodiscard]] std::string_view held() const { return std::string_view(text_).substr(done_); }

 private:
  /// A finished line is held back if it ends with `least` bytes of a secret; with 0, nothing is.
  std::string_view publish(std::size_t least);

  const Secrets* secrets_;
  Listener listener_;
  /// The stream's end. Its first `done_` bytes have been published, and may begin a secret.
  std::string text_;
  std::size_t done_ = 0;
  std::string published_;
  /// Whether the last thing published was a "***".
  bool after_stars_ = false;
};

}  // namespace heddle::protocol
