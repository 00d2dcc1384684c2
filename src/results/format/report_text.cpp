#include "results/format/report_text.h"

#include <algorithm>

#include "support/base/text.h"

namespace heddle::results {
namespace {

constexpr std::size_t kMostFrames = 50;
constexpr std::size_t kEnoughDetails = 3000;
constexpr std::size_t kLongestPart = 1000;

/// Whether `text` looks like "12:00:01", "2026-01-31" or "2026-01-31T12:00:01.5Z".
bool is_timestamp(std::string_view text) {
  return text.size() >= 8 && is_digit(text[0]) &&
         text.find_first_not_of("0123456789-:.,+TZ ") == kNotFound;
}

/// Removes one leading label or timestamp, and the space after it. Returns false if there is none.
bool take_label(BareLine& line) {
  const auto text = line.text;
  if (text.empty() || (!is_digit(text[0]) && text[0] != '[' && text[0] != '#')) return false;
  auto label = up_to(text, " ");
  if (text[0] == '[') {
    const auto inside = up_to(text.substr(1, 40), "]");
    if (inside.find_first_of("0123456789") == kNotFound ||
        !text.substr(1 + inside.size()).starts_with(']'))
      return false;
    label = text.substr(0, inside.size() + 2);
    for (const std::string_view tail : {"<stdout>", "<stderr>", ":"}) {
      if (text.substr(label.size()).starts_with(tail))
        label = text.substr(0, label.size() + tail.size());
    }
    if (label.ends_with(':') && !is_timestamp(inside)) line.stream = label;
  } else if (text[0] == '#') {  // BuildKit: the step's number and its seconds
    const auto seconds = up_to(past(text, " "), " ");
    if (!all_digits(label.substr(1)) || !all_digits(past(seconds, "."))) return false;
    line.stream = label;
    label = text.substr(0, label.size() + 1 + seconds.size());
  } else if (label.ends_with(':') && all_digits(label.substr(0, label.size() - 1))) {
    line.stream = label;
  } else if (!is_timestamp(label)) {
    return false;
  }
  line.text = without_prefix(text.substr(label.size()), " ");
  return true;
}

}  // namespace

std::string_view kind_by(std::span<const Wording> wordings, std::string_view heading) {
  const auto found = std::ranges::find_if(
      wordings, [&](const Wording& each) { return contains(heading, each.phrase); });
  return found == wordings.end() ? kOtherKind : found->kind;
}

bool holds_any(std::string_view text, std::span<const std::string_view> phrases) {
  return std::ranges::any_of(phrases, [&](auto phrase) { return contains(text, phrase); });
}

protocol::Finding sanitizer_finding(std::string_view tool, std::string_view kind,
                                    std::string_view message) {
  return {std::string(protocol::kSanitizer), std::string(tool), std::string(kind), "error",
          std::string(message)};
}

protocol::Finding unlisted_finding(std::string_view tool, std::string_view summary) {
  return sanitizer_finding(
      tool, "unlisted", cat("it counts errors that this output does not show: ", clipped(summary)));
}

protocol::Finding input_finding(std::string_view kind, std::string message, std::string file) {
  return {std::string(protocol::kInput),
          "heddle",
          std::string(kind),
          "warning",
          std::move(message),
          std::move(file)};
}

void add_frame(protocol::Finding& finding, protocol::StackFrame frame) {
  if (finding.stack.size() < kMostFrames) finding.stack.push_back(std::move(frame));
}

void add_detail(protocol::Finding& finding, std::string_view line) {
  if (trim(line).empty() || finding.details.size() >= kEnoughDetails) return;
  if (!finding.details.empty()) finding.details += '\n';
  finding.details += line;
}

void mark_checked(protocol::Results& results, std::string_view tool) {
  if (!has(results.checked, tool)) results.checked.emplace_back(tool);
}

BareLine bare_line(std::string_view line) {
  BareLine bare{"", line};
  for (int labels = 0; labels < 4 && take_label(bare);) ++labels;
  bare.stream = bare.stream.substr(0, 64);
  return bare;
}

SourcePlace source_place(std::string_view text) {
  SourcePlace place{text};
  for (int numbers = 0; numbers < 2; ++numbers) {
    const auto colon = place.file.rfind(':');
    if (colon == kNotFound || !all_digits(place.file.substr(colon + 1))) break;
    place = {place.file.substr(0, colon), leading_count(place.file.substr(colon + 1)), place.line};
  }
  return place;
}

void set_place(protocol::Finding& finding, const SourcePlace& place) {
  finding.file = clipped(place.file);
  finding.line = place.line;
  finding.column = place.column;
}

std::string_view up_to(std::string_view text, std::string_view mark) {
  return text.substr(0, text.find(mark));
}

std::string_view past(std::string_view text, std::string_view mark) {
  const auto at = text.find(mark);
  return at == kNotFound ? std::string_view() : text.substr(at + mark.size());
}

int leading_count(std::string_view text) {
  long long count = 0;
  for (const char c : text.substr(0, text.find_first_not_of("0123456789,"))) {
    if (c != ',') count = std::min((count * 10) + (c - '0'), 1'000'000'000LL);
  }
  return static_cast<int>(count);
}

std::string clipped(std::string_view text) {
  return text.size() <= kLongestPart ? std::string(text) : cat(text.substr(0, kLongestPart), "...");
}

}  // namespace heddle::results
