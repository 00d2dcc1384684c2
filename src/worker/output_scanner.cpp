#include "worker/output_scanner.h"

#include <algorithm>

#include "base/escapes.h"
#include "base/files.h"
#include "base/text.h"

namespace heddle::worker {
namespace {

constexpr std::size_t kLongestHeldText = std::size_t{64} * 1024;
constexpr std::size_t kLongestCommand = 4 * kMebibyte;

bool starts_like_command(std::string_view line) {
  const auto text = trim(line.substr(0, kLongestHeldText));
  const auto name_end = text.find_first_of(": ", 2);
  return text.starts_with("::") && name_end != kNotFound &&
         is_identifier(text.substr(2, name_end - 2));
}

}  // namespace

// As on GitHub, a carriage return ends a line too.
std::string_view OutputScanner::with_plain_line_ends(std::string_view bytes) {
  if (std::exchange(after_carriage_return_, bytes.ends_with('\r')))
    bytes = without_prefix(bytes, "\n");
  if (bytes.find('\r') == kNotFound) return bytes;
  translated_ = replace_all(bytes, "\r\n", "\n");
  std::ranges::replace(translated_, '\r', '\n');
  return translated_;
}

void OutputScanner::write(std::string_view bytes) {
  bytes = with_plain_line_ends(bytes);
  if (!unfinished_.empty() || long_line_ != LongLine::no) {
    const auto end = bytes.find('\n');
    hold(bytes.substr(0, end));
    if (end == kNotFound) return;
    if (long_line_ == LongLine::passing) publish("\n");
    if (long_line_ == LongLine::no) scan(unfinished_ += '\n');
    unfinished_.clear();
    long_line_ = LongLine::no;
    bytes.remove_prefix(end + 1);
  }
  const auto whole = bytes.rfind('\n') + 1;
  scan(bytes.substr(0, whole));
  hold(bytes.substr(whole));
}

void OutputScanner::hold(std::string_view unfinished) {
  if (long_line_ == LongLine::passing) publish(unfinished);
  if (long_line_ != LongLine::no) return;
  unfinished_ += unfinished;
  if (unfinished_.size() <= kLongestHeldText) return;
  if (!starts_like_command(unfinished_)) {
    long_line_ = LongLine::passing;
    publish(unfinished_);
  } else if (unfinished_.size() > kLongestCommand) {  // it could be `add-mask`, so it is not shown
    log_.warn(cat("dropped a workflow command of more than ", kLongestCommand / kMebibyte, " MiB"));
    long_line_ = LongLine::dropping;
  } else {
    return;
  }
  unfinished_.clear();
}

void OutputScanner::scan(std::string_view lines) {
  std::size_t written = 0;
  auto colons = lines.find("::");
  auto hashes = lines.find("##[");
  for (auto hit = std::min(colons, hashes); hit != kNotFound; hit = std::min(colons, hashes)) {
    const auto begin = lines.rfind('\n', hit) + 1;
    const auto end = lines.find('\n', hit);
    if (hashes < end || trim(lines.substr(begin, hit - begin)).empty()) {
      publish(lines.substr(written, begin - written));
      written = take_command_(lines.substr(begin, end - begin)) ? end + 1 : begin;
    }
    if (colons < end) colons = lines.find("::", end);
    if (hashes < end) hashes = lines.find("##[", end);
  }
  publish(lines.substr(written));
}

void OutputScanner::settle() {
  if (unfinished_.empty() && long_line_ == LongLine::no) return;
  after_carriage_return_ = false;
  write("\n");
}

void OutputScanner::close() {
  settle();
  if (results_ != nullptr) reader_.finish(results_->output());
}

void OutputScanner::publish(std::string_view bytes) {
  const auto masked = masker_.feed(bytes);
  if (matchers_ == nullptr || matchers_->empty() || long_line_ == LongLine::passing) {
    log_.forward(masked);
  } else {
    forward_matching(masked);
  }
  if (results_ == nullptr) return;
  reader_.feed(masked, results_->output());
  results_->gather();
}

// Matchers see masked text, since a group could capture a part of a secret.
void OutputScanner::forward_matching(std::string_view lines) {
  std::size_t written = 0;
  std::string plain;
  for (std::size_t begin = 0, end = 0; (end = lines.find('\n', begin)) != kNotFound;
       begin = end + 1) {
    auto line = lines.substr(begin, end - begin);
    if (line.size() > kLongestHeldText) continue;
    if (has_controls(line)) line = plain = log_.secrets().mask(plain_text(line));
    auto annotation = matchers_->match(line, progress_);
    if (!annotation) continue;
    log_.forward(lines.substr(written, begin - written));
    log_.annotate(std::move(*annotation), line);
    written = end + 1;
  }
  log_.forward(lines.substr(written));
}

}  // namespace heddle::worker
