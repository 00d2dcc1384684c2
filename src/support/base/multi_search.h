#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

namespace heddle {

/// A search for many texts at once, whose cost hardly depends on how many there are.
///
/// It looks at four bytes in every `Stride`. Each needle is indexed at that many offsets, so one of
/// them lines up wherever the needle starts. Needles shorter than `kShortest` are sought one by
/// one. Thousands of needles need more `FilterBits`.
template <std::size_t Stride, unsigned FilterBits = 16>
class MultiSearch {
 public:
  static constexpr std::size_t kShortest = Stride + 3;

  /// Adds a needle. `text` must outlive this object. `find` reports `tag` with each occurrence.
  void add(std::string_view text, std::size_t tag = 0) {
    if (text.size() < kShortest) {
      short_.push_back({text, tag, 0});
      return;
    }
    if (!filter_) filter_ = std::make_unique<Filter>();
    for (std::size_t offset = 0; offset < Stride; ++offset) {
      samples_.emplace(sample_at(text, offset), SearchText{text, tag, offset});
      (*filter_)[slot_of(sample_at(text, offset))] = 1;
    }
  }

  /// Calls `found(begin, end, tag)` for every occurrence, in no order.
  void find(std::string_view text, const auto& found) const {
    for (const auto& wanted : short_) {
      for (auto at = text.find(wanted.text); at != std::string_view::npos;
           at = text.find(wanted.text, at + 1))
        found(at, at + wanted.text.size(), wanted.tag);
    }
    if (!filter_) return;
    const std::uint8_t* filter = filter_->data();
    const auto passes = [&](std::size_t at) { return filter[slot_of(sample_at(text, at))]; };
    const auto any_passes = [&]<std::size_t... Nth>(std::size_t at, std::index_sequence<Nth...>) {
      return (passes(at + (Nth * Stride)) | ...) != 0;
    };
    constexpr std::size_t kBlock = kSamplesPerBlock * Stride;
    for (std::size_t block = 0; block < text.size(); block += kBlock) {
      if (block + kBlock + kSampleSize <= text.size() &&
          !any_passes(block, std::make_index_sequence<kSamplesPerBlock>())) [[likely]]
        continue;
      for (auto at = block; at < block + kBlock && at + kSampleSize <= text.size(); at += Stride) {
        if (passes(at) != 0) confirm(text, at, found);
      }
    }
  }

 private:
  static constexpr std::size_t kSampleSize = sizeof(std::uint32_t);
  /// This many samples are looked up together, with a single branch.
  static constexpr std::size_t kSamplesPerBlock = 8;
  using Filter = std::array<std::uint8_t, std::size_t{1} << FilterBits>;

  struct SearchText {
    std::string_view text;
    std::size_t tag;
    std::size_t offset;
  };

  [[gnu::noinline]] void confirm(std::string_view text, std::size_t at, const auto& found) const {
    for (auto [each, last] = samples_.equal_range(sample_at(text, at)); each != last; ++each) {
      const auto& [wanted, tag, offset] = each->second;
      if (at >= offset && text.substr(at - offset).starts_with(wanted))
        found(at - offset, at - offset + wanted.size(), tag);
    }
  }

  static std::uint32_t sample_at(std::string_view text, std::size_t at) {
    std::uint32_t sample = 0;
    std::memcpy(&sample, &text[at], sizeof sample);
    return sample;
  }
  static std::size_t slot_of(std::uint32_t sample) {
    return (sample * 0x9E3779B1U) >> (32 - FilterBits);
  }

  std::vector<SearchText> short_;
  std::unordered_multimap<std::uint32_t, SearchText> samples_;
  std::unique_ptr<Filter> filter_;
};

}  // namespace heddle
