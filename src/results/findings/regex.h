#pragma once

#include <memory>
#include <string_view>
#include <vector>

struct pcre2_real_code_8;
struct pcre2_real_match_data_8;
struct pcre2_real_match_context_8;

namespace heddle::results {

/// A user's regular expression, in the dialect of GitHub's runner: .NET's, with its option for
/// ECMAScript. However it is written, it takes only a bounded time for each byte of text.
class Regex {
 public:
  /// Throws `Error` if it is not valid.
  explicit Regex(std::string_view expression);

  /// With the whole match, which is group 0.
  [[nodiscard]] std::size_t group_count() const { return groups_.size(); }

  /// Throws `Error` if that takes too much time or memory.
  [[nodiscard]] bool find_in(std::string_view line);
  /// Of the line that has just matched. Empty if the group took no part.
  [[nodiscard]] std::string_view group(std::size_t number, std::string_view line) const;

 private:
  template <typename Handle>
  using Owned = std::unique_ptr<Handle, void (*)(Handle*)>;

  Owned<pcre2_real_code_8> code_;
  Owned<pcre2_real_match_data_8> found_;
  Owned<pcre2_real_match_context_8> context_;
  /// PCRE2's numbers by .NET's, which counts named groups last.
  std::vector<std::size_t> groups_;
  double seconds_left_;
};

}  // namespace heddle::results
