// Checks that a pitched copy moves every byte of every row, and none of the padding.

#include "../src/copy.h"

#include <iostream>
#include <vector>

namespace {

constexpr unsigned char kUntouched = 255;

bool copies(std::size_t width, std::size_t height, std::size_t from_pitch, std::size_t to_pitch) {
  std::vector<unsigned char> from(from_pitch * height);
  for (std::size_t at = 0; at < from.size(); ++at) from[at] = static_cast<unsigned char>(at % 251);
  std::vector<unsigned char> to((to_pitch * height) + 1, kUntouched);
  copy_2d(to.data(), to_pitch, from.data(), from_pitch, width, height);
  for (std::size_t at = 0; at < to.size(); ++at) {
    const auto row = at / to_pitch;
    const auto column = at % to_pitch;
    if (to[at] == (row < height && column < width ? from[(row * from_pitch) + column] : kUntouched))
      continue;
    std::cout << "wrong byte in row " << row << ", column " << column << " of a copy " << width
              << " wide\n";
    return false;
  }
  return true;
}

}  // namespace

int main() {
  return copies(64, 8, 64, 64) && copies(100, 7, 128, 256) && copies(1, 1, 3, 2) &&
                 copies(0, 4, 8, 8)
             ? 0
             : 1;
}
