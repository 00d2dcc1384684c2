#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace heddle::output {

enum class Tone : std::uint8_t { plain, strong, faint, good, bad, caution, accent };

/// Colours text, if it is for a terminal and `NO_COLOR` is not set.
class Palette {
 public:
  explicit Palette(bool colour) : colour_(colour) {}
  [[nodiscard]] static Palette for_descriptor(int fd);

  [[nodiscard]] std::string operator()(Tone tone, std::string_view text) const;
  [[nodiscard]] bool has_colour() const { return colour_; }
  /// One of several colours, to tell jobs apart.
  [[nodiscard]] std::string nth(int number, std::string_view text) const;

 private:
  bool colour_;
};

/// `text`, and spaces up to `width` characters.
[[nodiscard]] std::string padded(std::string_view text, std::size_t width);

/// `text` if it has at most `width` characters, otherwise its start and an ellipsis.
[[nodiscard]] std::string shortened(std::string_view text, std::size_t width);

/// Writes to standard output or standard error. The command goes on if that fails.
void print(std::string_view text);
void print_error(std::string_view text);
/// As `print`, to `fd`. False if the reader has gone, which is its right and no failure.
bool write_output(int fd, std::string_view text);
/// Why some output was lost, such as a full disk; empty if none was.
[[nodiscard]] std::string output_failure();

}  // namespace heddle::output
