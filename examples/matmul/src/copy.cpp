#include "copy.h"

#include <algorithm>

void copy_2d(unsigned char* to, std::size_t to_pitch, const unsigned char* from,
             std::size_t from_pitch, std::size_t width, std::size_t height) {
  if (to_pitch == width && from_pitch == width) {
    std::copy_n(from, width * height, to);
    return;
  }
  for (std::size_t row = 0; row < height; ++row)
    std::copy_n(from + (row * from_pitch), width, to + (row * to_pitch));
}
