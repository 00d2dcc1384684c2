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
  /// Paints `text` in one of several colours, to tell jobs apart.
  [[nodiscard]] std::string nth(int number, std::string_view text) const;

 private:
  bool colour_;
};

/// Returns `text` with spaces added up to `width` characters.
[[nodiscard]] std::string padded(std::string_view text, std::size_t width);

/// Returns `text` if it has at most `width` characters, and otherwise its start and an ellipsis.
[[nodiscard]] std::string shortened(std::string_view text, std::size_t width);

/// `print` writes to standard output and `print_error` to standard error. Neither throws.
void print(std::string_view text);
void print_error(std::string_view text);
/// Writes to `fd`. Returns false if the reader has gone, which does not count as a failure.
bool write_output(int fd, std::string_view text);
/// Returns why some output was lost, such as a full disk, or an empty string if none was.
[[nodiscard]] std::string output_failure();

}  // namespace heddle::output
