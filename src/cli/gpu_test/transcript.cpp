#include "cli/gpu_test/transcript.h"

#include "output/terminal/terminal.h"

namespace heddle::gpu_test {
namespace {

constexpr std::string_view kMark = "gpu-kernel: ";

}  // namespace

void print_entry(std::string_view key, std::string_view text) {
  output::print(cat(kMark, key, ' ', text, '\n'));
}

Transcript Transcript::read(std::string_view log) {
  Transcript transcript;
  for (const auto& line : words(log, "\n")) {
    const auto start = line.find(kMark);
    if (start == kNotFound) continue;
    const auto entry = line.substr(start + kMark.size());
    const auto key = entry.substr(0, entry.find(' '));
    const auto text = printable(trim(entry.substr(key.size())));
    if (key == kCalling) transcript.last_call = text;
    if (key == kVisible) transcript.visible.push_back(text);
    if (key == kReachable) transcript.reachable.push_back(text);
    if (key == kLoaded) transcript.library_folders.push_back(text);
    if (key == kAnswer) transcript.answer = text;
    if (key == kFailed && transcript.failure.empty()) transcript.failure = text;
  }
  return transcript;
}

}  // namespace heddle::gpu_test
