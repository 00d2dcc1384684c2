#include "output/terminal/terminal.h"

#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <system_error>

#include "output/terminal/queued_output.h"
#include "support/base/text.h"
#include "support/base/unicode.h"
#include "support/os/environment.h"
#include "support/os/fd.h"

namespace heddle::output {
namespace {

std::atomic<int>& output_errno() {
  static std::atomic<int> code = 0;
  return code;
}

bool write_or_queue(int fd, std::string_view text) {
  auto* queued = QueuedOutput::current();
  return queued == nullptr ? write_all(fd, text) : queued->write(fd, text);
}

std::string painted(std::string_view code, std::string_view text) {
  return cat("\x1b[", code, 'm', text, "\x1b[0m");
}

}  // namespace

Palette Palette::for_descriptor(int fd) {
  return Palette(::isatty(fd) == 1 && get_variable("NO_COLOR").empty() &&
                 get_variable("TERM") != "dumb");
}

std::string Palette::operator()(Tone tone, std::string_view text) const {
  constexpr std::array<std::string_view, 7> kCodes = {"", "1", "2", "32", "1;31", "33", "36"};
  return colour_ && tone != Tone::plain ? painted(kCodes.at(static_cast<std::size_t>(tone)), text)
                                        : std::string(text);
}

std::string Palette::nth(int number, std::string_view text) const {
  constexpr std::array<std::string_view, 6> kCodes = {"36", "35", "34", "96", "95", "94"};
  return colour_ ? painted(kCodes.at(static_cast<std::size_t>(number) % kCodes.size()), text)
                 : std::string(text);
}

std::string padded(std::string_view text, std::size_t width) {
  return cat(text, std::string(width - std::min(width, character_count(text)), ' '));
}

std::string shortened(std::string_view text, std::size_t width) {
  if (character_count(text) <= width) return std::string(text);
  std::size_t end = 0;
  for (std::size_t begun = 0; end < text.size(); ++end) {
    if (!is_continuation(text[end]) && ++begun >= width) break;
  }
  return cat(text.substr(0, end), width == 0 ? "" : "…");
}

bool write_output(int fd, std::string_view text) {
  if (write_or_queue(fd, text)) return true;
  const int code = errno;
  // A terminal that has hung up answers EIO.
  if (code == EPIPE || code == ECONNRESET || code == EIO) return false;
  output_errno() = code;
  return true;
}

std::string output_failure() {
  return output_errno() == 0 ? "" : std::generic_category().message(output_errno());
}

void print(std::string_view text) {
  write_output(STDOUT_FILENO, text);
}

void print_error(std::string_view text) {
  static_cast<void>(write_or_queue(STDERR_FILENO, text));
}

}  // namespace heddle::output
