#include "output/terminal/footer.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <utility>

namespace heddle::output {
namespace {

constexpr std::string_view kErase = "\r\x1b[J";
constexpr std::string_view kWrapOff = "\x1b[?7l";
constexpr std::string_view kWrapOn = "\x1b[?7h";
constexpr std::size_t kLongestUnfinished = 4096;

}  // namespace

ScreenSize ScreenSize::of(int fd) {
  winsize size{};
  const pid_t foreground = ::tcgetpgrp(fd);
  if ((foreground > 0 && foreground != ::getpgrp()) || ::ioctl(fd, TIOCGWINSZ, &size) != 0)
    return {};
  return size.ws_row == 0 || size.ws_col == 0 ? ScreenSize{24, 80}
                                              : ScreenSize{size.ws_row, size.ws_col};
}

std::string Footer::around(std::string_view text) {
  unfinished_ += text;
  const auto size = ScreenSize::of(fd_);
  const auto whole = unfinished_.rfind('\n') + 1;
  if (size.rows == 0) drawn_.clear();
  // The rest of a very long line is written as it comes, with no footer until it has ended.
  const bool overflows = unfinished_.size() - whole > kLongestUnfinished;
  if (size.rows == 0 || overflows || (mid_line_ && whole == 0)) {
    mid_line_ = unfinished_.empty() ? mid_line_ : whole != unfinished_.size();
    return removal();
  }
  mid_line_ = false;

  if (now() >= stale_at_) {
    rows_ = make_rows_(size);
    stale_at_ = now() + (kRedrawSeconds / 2);
  }
  auto footer = cat(kWrapOff, std::string_view(unfinished_).substr(whole));
  for (const auto& row : rows_) footer += '\n' + row;
  footer += cat(kWrapOn, '\r', rows_.empty() ? "" : cat("\x1b[", rows_.size(), 'A'));
  if (whole == 0 && footer == drawn_) return {};
  auto out =
      cat(drawn_.empty() ? "" : kErase, std::string_view(unfinished_).substr(0, whole), footer);
  unfinished_.erase(0, whole);
  drawn_ = std::move(footer);
  return out;
}

std::string Footer::removal() {
  return cat(std::exchange(drawn_, {}).empty() ? "" : kErase, std::exchange(unfinished_, {}));
}

}  // namespace heddle::output
