#include "worker/masker.h"

#include <algorithm>
#include <cstring>

#include "worker/secret_forms.h"

namespace heddle::worker {
namespace {

// The search looks at four bytes in every `kStride`. Each long pattern is indexed at that many
// offsets, so one of them lines up wherever the pattern starts.
constexpr std::size_t kStride = 5;
constexpr std::size_t kSampleSize = sizeof(std::uint32_t);
constexpr std::size_t kShortestSampled = kStride - 1 + kSampleSize;
constexpr unsigned kFilterBits = 18;

std::uint32_t sample_at(std::string_view text, std::size_t at) {
  std::uint32_t sample = 0;
  std::memcpy(&sample, &text[at], sizeof sample);
  return sample;
}

std::uint32_t filter_slot(std::uint32_t sample) {
  return (sample * 0x9E3779B1U) >> (32 - kFilterBits);
}

}  // namespace

void Secrets::add(std::string_view secret) {
  for (auto& form : secret_forms(secret)) {
    const auto [stored, is_new] = patterns_.insert(std::move(form));
    if (!is_new) continue;
    const std::string_view pattern = *stored;
    longest_ = std::max(longest_, pattern.size());
    if (pattern.size() < kShortestSampled) {
      short_patterns_.push_back(pattern);
      continue;
    }
    filter_.resize((1U << kFilterBits) / 64);
    for (std::size_t offset = 0; offset < kStride; ++offset) {
      const auto sample = sample_at(pattern, offset);
      samples_.emplace(sample, Sample{pattern, offset});
      filter_[filter_slot(sample) / 64] |= std::uint64_t{1} << (filter_slot(sample) % 64);
    }
  }
}

void Secrets::find(std::string_view text, std::vector<Range>& found) const {
  for (const auto pattern : short_patterns_) {
    for (auto at = text.find(pattern); at != std::string_view::npos;
         at = text.find(pattern, at + 1)) {
      found.push_back({at, at + pattern.size()});
    }
  }
  if (samples_.empty()) return;
  for (std::size_t at = 0; at + kSampleSize <= text.size(); at += kStride) {
    const auto sample = sample_at(text, at);
    const auto slot = filter_slot(sample);
    if (((filter_[slot / 64] >> (slot % 64)) & 1U) == 0) continue;
    for (auto [each, last] = samples_.equal_range(sample); each != last; ++each) {
      const auto [pattern, offset] = each->second;
      if (at >= offset && text.substr(at - offset).starts_with(pattern)) {
        found.push_back({at - offset, at - offset + pattern.size()});
      }
    }
  }
}

bool Secrets::occur_in(std::string_view text) const {
  std::vector<Range> found;
  find(text, found);
  return !found.empty();
}

std::string Secrets::mask(std::string_view text) const {
  Masker masker(*this);
  std::string masked(masker.feed(text));
  return masked.append(masker.finish());
}

std::string_view Masker::feed(std::string_view chunk) {
  const auto text = held_.empty() ? chunk : std::string_view(held_.append(chunk));
  // No pattern holds a line break, and none is longer than `longest`.
  const auto undecided = std::min(text.size(), std::max<std::size_t>(secrets_->longest(), 1) - 1);
  const auto tail = text.substr(text.size() - undecided);
  return publish(text, text.size() - undecided + (tail.rfind('\n') + 1));
}

std::string_view Masker::finish() {
  const auto rest = publish(held_, held_.size());
  open_ = false;
  return rest;
}

std::string_view Masker::publish(std::string_view text, std::size_t cut) {
  std::vector<Secrets::Range> ranges;
  secrets_->find(text, ranges);
  if (ranges.empty() && !open_ && held_.empty()) {
    held_ = text.substr(cut);
    return text.substr(0, cut);
  }
  std::ranges::sort(ranges, {}, &Secrets::Range::begin);
  published_.clear();
  std::size_t done = open_ ? covered_ : 0;
  for (const auto& range : ranges) {
    if (range.begin >= cut) break;
    if (!open_ || range.begin > done)
      published_.append(text.substr(done, range.begin - done)).append("***");
    open_ = true;
    done = std::max(done, range.end);
  }
  open_ = open_ && done >= cut;
  if (done < cut) published_ += text.substr(done, cut - done);
  covered_ = open_ ? done - cut : 0;
  held_ = std::string(text.substr(cut));
  return published_;
}

}  // namespace heddle::worker
