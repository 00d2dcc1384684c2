#pragma once

#include <string>
#include <string_view>

#include "support/base/text.h"

// What `heddle gpu-kernel` prints, as lines of the form "gpu-kernel: KEY TEXT", and how that is
// read back from a job's log.
namespace heddle::gpu_test {

constexpr std::string_view kCalling = "calling";
constexpr std::string_view kVisible = "visible";
constexpr std::string_view kReachable = "reachable";
constexpr std::string_view kLoaded = "loaded";
constexpr std::string_view kAnswer = "answer";
constexpr std::string_view kFailed = "failed";
constexpr std::string_view kRight = "right";

void print_entry(std::string_view key, std::string_view text);

struct Transcript {
  std::string last_call;
  /// The GPUs that the driver shows, and those that it shows with the vendors' variables unset.
  Strings visible;
  Strings reachable;
  /// The folders of the libraries that the computation loaded.
  Strings library_folders;
  /// `kRight`, or what was wrong; empty if the command did not get that far.
  std::string answer;
  /// The first call that failed, and how.
  std::string failure;

  [[nodiscard]] static Transcript read(std::string_view log);
};

}  // namespace heddle::gpu_test
