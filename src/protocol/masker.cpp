#include "protocol/masker.h"

#include <algorithm>

namespace heddle::protocol {
namespace {

constexpr std::size_t kLeastHeld = 4;
constexpr std::size_t kLeastHeldWhenQuiet = 10;
/// How far back the start of a line is sought.
constexpr std::size_t kLongestWrappedLine = 1024;
/// A secret's start may be followed by any number of spaces and escapes.
constexpr std::size_t kMostFilling = std::size_t{64} * 1024;

void append_visible(std::string_view text, std::string& out, bool& after_stars) {
  out += text;
  after_stars = after_stars && text.empty();
}

void append_hidden(std::string_view text, std::string& out, bool& after_stars) {
  while (!text.empty()) {
    const auto part = text.substr(0, text.find('\n'));
    if (!part.empty() && !std::exchange(after_stars, true)) out += "***";
    // The code that ends a colour may be among those that are dropped with the secret.
    if (contains(part, "\x1b[")) out += "\x1b[0m";
    append_visible(text.substr(part.size(), 1), out, after_stars);
    text.remove_prefix(std::min(part.size() + 1, text.size()));
  }
}

/// Appends `span` of `text`, and all of a range that begins in the span. Returns where it stopped.
std::size_t append_masked(std::string_view text, TextRange span,
                          const std::vector<TextRange>& ranges, std::string& out,
                          bool& after_stars) {
  auto done = span.begin;
  for (const auto& range : ranges) {
    if (range.begin >= span.end) break;
    if (range.end <= done) continue;
    const auto begin = std::max(range.begin, done);
    append_visible(text.substr(done, begin - done), out, after_stars);
    append_hidden(text.substr(begin, range.end - begin), out, after_stars);
    done = range.end;
  }
  if (done < span.end) append_visible(text.substr(done, span.end - done), out, after_stars);
  return std::max(done, span.end);
}

/// Returns the start of the line that `at` is in, or `at` itself if that start is far away.
std::size_t line_start_near(std::string_view text, std::size_t at) {
  const auto from = at - std::min(at, kLongestWrappedLine);
  const auto found = text.substr(from, at - from).rfind('\n');
  if (found != kNotFound) return from + found + 1;
  return from == 0 ? 0 : at;
}

/// Where the text starts that more input could make a piece of a shortened secret: a secret's start
/// before too few dots, or the word after them. At the end if only the dots must be remembered.
std::size_t unsettled_piece(std::string_view text, const Secrets& secrets) {
  if (text.ends_with('.')) {
    const auto head = secrets.prefix_at_end(text.substr(0, text.find_last_not_of('.') + 1));
    const bool is_open = head.length >= Secrets::kShortestPiece && !text.ends_with("...");
    return is_open ? head.range.begin : text.size();
  }
  const auto end = text.substr(text.size() - std::min(text.size(), secrets.longest() + 3));
  const auto word = end.substr(end.find_last_of(" \t\n") + 1);
  const auto dots = word.rfind("...");
  return dots == kNotFound ? kNotFound : text.size() - word.size() + dots + 3;
}

}  // namespace

std::string hide_ranges(std::string_view text, const std::vector<TextRange>& ranges) {
  std::string out;
  bool after_stars = false;
  append_masked(text, {0, text.size()}, ranges, out, after_stars);
  return out;
}

std::string_view Masker::feed(std::string_view chunk) {
  if (chunk.empty() || secrets_->values().empty()) return chunk;
  text_ += chunk;
  return publish(kLeastHeld);
}

std::string_view Masker::pause() {
  return held().empty() ? std::string_view() : publish(kLeastHeldWhenQuiet);
}

std::string_view Masker::finish() {
  const auto rest = publish(0);
  after_stars_ = false;
  return rest;
}

std::string_view Masker::publish(std::size_t least) {
  // Only the next byte tells whether this one begins a control character of UTF-8.
  const bool is_torn = least > 0 && text_.ends_with('\xC2');
  const auto text = std::string_view(text_).substr(0, text_.size() - (is_torn ? 1 : 0));
  const auto ranges = secrets_->find_with_pieces(text);
  auto cut = text.size();
  auto kept_from = text.size();
  const auto prefix = least == 0 ? Secrets::Prefix() : secrets_->prefix_at_end(text);
  const auto [begin, end] = prefix.range;
  if (prefix.length > 0 && text.size() - begin < kMostFilling + (32 * secrets_->longest())) {
    kept_from = line_start_near(text, begin);
    const bool is_hidden_anyway =
        !ranges.empty() && ranges.back().begin <= begin && ranges.back().end >= end;
    if (!is_hidden_anyway && (prefix.length >= least || !text.ends_with('\n')))
      cut = text.find('\n', begin) == kNotFound ? begin : kept_from;
  }
  if (const auto piece = least == 0 ? kNotFound : unsettled_piece(text, *secrets_);
      piece != kNotFound) {
    cut = std::min(cut, piece);
    kept_from = std::min(kept_from, line_start_near(text, piece - std::min<std::size_t>(piece, 3)));
  }
  for (const auto& range : ranges) {
    if (listener_) listener_(text.substr(range.begin, range.end - range.begin));
  }
  published_.clear();
  done_ = append_masked(text, {done_, std::max(cut, done_)}, ranges, published_, after_stars_);
  text_.erase(0, kept_from);
  done_ -= kept_from;
  return published_;
}

}  // namespace heddle::protocol
