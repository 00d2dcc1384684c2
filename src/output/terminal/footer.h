#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "support/base/clock.h"
#include "support/base/text.h"

namespace heddle::output {

struct ScreenSize {
  int rows = 0;
  int columns = 0;

  /// Returns zeros if `fd` is no terminal, or this process is in its background.
  [[nodiscard]] static ScreenSize of(int fd);
};

/// Keeps a few rows redrawn below the text that scrolls by on a terminal. The cursor rests at their
/// top, so that no change of the window's size can make it erase anything else.
class Footer {
 public:
  /// Returns rows that fit into a screen of that size.
  using Rows = std::function<Strings(ScreenSize)>;
  static constexpr double kRedrawSeconds = 0.1;

  Footer(int fd, Rows rows) : fd_(fd), make_rows_(std::move(rows)) {}

  /// Returns `text` with the footer redrawn. An unfinished line is part of the footer until it
  /// ends.
  [[nodiscard]] std::string around(std::string_view text);
  /// Returns the bytes that take the footer off the screen, until the next `around`.
  [[nodiscard]] std::string removal();

 private:
  int fd_;
  Rows make_rows_;
  Strings rows_;
  Instant stale_at_ = 0;
  std::string unfinished_;
  std::string drawn_;
  /// The cursor is behind text, where nothing can be drawn.
  bool mid_line_ = false;
};

}  // namespace heddle::output
