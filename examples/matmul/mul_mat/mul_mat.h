#pragma once

#include <cstddef>

#include "device/device.h"
#include "mul_mat/half.h"

/// `m` rows of weights and `n` rows of inputs, each `k` long, give `n` rows of `m` outputs.
struct Shape {
  std::size_t m = 0;
  std::size_t n = 0;
  std::size_t k = 0;
};

/// ggml's MUL_MAT: `inputs` times the transpose of `weights`, summed in f32. All three are in
/// device memory, row by row.
void mul_mat(const Half* weights, const Half* inputs, float* outputs, Shape shape,
             device::StreamHandle stream);
