#pragma once

#include <cstddef>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "protocol/secret_search_text.h"
#include "support/base/multi_search.h"
#include "support/base/text.h"

namespace heddle::protocol {

/// The texts to hide.
///
/// Each form of a secret is found also with colour codes or control characters inside it. A form of
/// `kShortestWrapped` bytes or more is also found across spaces, line breaks and the margins of a
/// hex dump; a shorter one would match innocent text that way.
class Secrets {
 public:
  static constexpr std::size_t kShortestWrapped = 8;
  static constexpr std::size_t kShortestPiece = 6;

  /// The end of a text, where it is the start of a form.
  struct Prefix {
    TextRange range{0, 0};
    /// The length of that start without spaces and escapes, or 0 if there is no such start.
    std::size_t length = 0;
  };

  /// Hides `secret` in all its `secret_forms` from now on. Returns false if it is blank or known.
  bool add(std::string_view secret);
  /// Returns the secrets that were added, in order.
  [[nodiscard]] const std::vector<std::string_view>& values() const { return values_; }

  /// Returns the occurrences of secrets in order. Occurrences that overlap or touch are joined.
  [[nodiscard]] std::vector<TextRange> find(std::string_view text) const;
  [[nodiscard]] bool occur_in(std::string_view text) const { return !find(text).empty(); }
  /// Returns the longest start of a form that more text could complete.
  [[nodiscard]] Prefix prefix_at_end(std::string_view text) const;
  /// Adds to `find` what a tool leaves of a form that it shortens: the form's start before "..."
  /// and its end after it, from `kShortestPiece` bytes on.
  [[nodiscard]] std::vector<TextRange> find_with_pieces(std::string_view text) const;
  /// Returns a whole text with all that `find_with_pieces` finds hidden.
  [[nodiscard]] std::string mask(std::string_view text) const;
  /// This is the only method that is safe while another thread may call `add`.
  [[nodiscard]] std::string mask_from_any_thread(std::string_view text) const;

  [[nodiscard]] std::size_t longest() const { return longest_; }

 private:
  using FormSearch = MultiSearch<5, 19>;
  using TextSet = std::set<std::string, std::less<>>;

  void add_form(std::string form);
  [[nodiscard]] std::size_t prefix_length(std::string_view reduced) const;
  [[nodiscard]] std::size_t suffix_length(std::string_view reduced) const;
  /// `part` of `text` has no line break and no ellipsis.
  void find_piece(std::string_view text, TextRange part, bool is_before_ellipsis,
                  std::vector<TextRange>& found) const;

  TextSet known_;
  std::vector<std::string_view> values_;
  TextSet short_forms_;
  /// Every form, without its spaces.
  TextSet reduced_forms_;
  /// The first bytes of each reduced form.
  std::unordered_set<std::string_view> starts_;
  /// The long forms, by their last `kShortestPiece` bytes.
  std::unordered_multimap<std::string_view, std::string_view> ends_;
  FormSearch short_texts_;
  FormSearch long_texts_;
  std::size_t longest_ = 0;
};

}  // namespace heddle::protocol
