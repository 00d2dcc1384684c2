#include "job/actions/artifact/action_release.h"

#include <array>
#include <limits>
#include <span>

#include "support/base/text.h"
#include "support/base/units.h"

namespace heddle::actions {
namespace {

struct ReleaseCommits {
  ActionRelease release;
  /// The first digits of the commits that the release's tags name, separated by spaces.
  std::string_view commits;
};

constexpr std::size_t kCommitDigits = 40;
constexpr std::size_t kDigitsKept = 12;

constexpr auto kUploadCommits = std::to_array<ReleaseCommits>({
    {{1, 0}, "3446296876d1"},
    {{2, 0}, "97b7dace6c8d"},
    {{2, 1}, "ebad382c0953 5f948bc1f0a2 c8879bf5aef7 268d7547644a 58740802ef97"},
    {{2, 2}, "27bce4eee761 726a6dcd0199 e448a9b857ee ee69f02b3dfd 27121b0bdffd"},
    {{2, 3}, "da838ae9595a 82c141cc518b"},
    {{3, 0}, "6673cd052c4c"},
    {{3, 1}, "3cea53722378 83fd05a356d7 0b7f8abb1508 a8a3f3ad30e3"},
    {{3, 2}, "c24449f33cd4 9ee08a3b00e9 672174a5bad8 ff15f0306b3f"},
    {{4, 0}, "c7d193f32edc"},
    {{4, 1}, "1eb3cb2b3e0f"},
    {{4, 2}, "694cdabd8bdb"},
    {{4, 3},
     "26f96dfa697d 5d5d22a31266 1746f4ab65b1 65462800fd76 0b2256b8c012 89ef406dd8d7 834a144ee995"},
});

constexpr auto kDownloadCommits = std::to_array<ReleaseCommits>({
    {{1, 0}, "18f0f591fbc6"},
    {{2, 0},
     "1de1dea89c32 1ac47ba4b6af 3be87be14a05 381af06b4268 80d2d4023c18 b3cedea9bed3 c3f5d00c8784 "
     "f8e41fbffeeb f144d3c3916a 4a7a711286f3 158ca71f7c61"},
    {{2, 1}, "f023be2c48cc cbed621e49e4"},
    {{3, 0}, "246d7188e736 fb598a63ae34 9782bd6a9848 9bc31d5ccc31"},
    {{3, 1}, "a9bc5e6ef2cb ad191675b41f"},
    {{4, 0}, "7a1cd3216ca9"},
    {{4, 1},
     "f44cd7b40bfd 6b208ae046db eaceaf801fd3 87c55149d96e c850b930e6ba 8caf195ad4b1 9c19ed7fe5d2 "
     "65a9edc58814 fa0a91b85d4f cc203385981b"},
    {{4, 2}, "b14cf4c92620 95815c38cf2f"},
    {{4, 3}, "d3f86a106a0b"},
});

ActionRelease release_of(std::string_view ref, std::span<const ReleaseCommits> known) {
  constexpr auto kLatest = std::numeric_limits<std::uint64_t>::max();
  for (const auto& [release, commits] : known) {
    if (ref.size() == kCommitDigits && among(ascii_lower(ref.substr(0, kDigitsKept)), commits))
      return release;
  }
  auto numbers = split(without_prefix(ref.substr(0, ref.find('-')), "v"), '.');
  numbers.resize(2);
  return {parse_unsigned(numbers[0]).value_or(kLatest),
          parse_unsigned(numbers[1]).value_or(kLatest)};
}

}  // namespace

ActionRelease ActionRelease::of_upload_artifact(std::string_view ref) {
  return release_of(ref, kUploadCommits);
}

ActionRelease ActionRelease::of_download_artifact(std::string_view ref) {
  return release_of(ref, kDownloadCommits);
}

}  // namespace heddle::actions
