#pragma once

#include <cstddef>

/// Copies `height` rows of `width` bytes between buffers whose rows are a pitch apart, as
/// `cudaMemcpy2D` does. The padding between rows is not touched.
void copy_2d(unsigned char* to, std::size_t to_pitch, const unsigned char* from,
             std::size_t from_pitch, std::size_t width, std::size_t height);
