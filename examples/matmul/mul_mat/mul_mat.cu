#include "device/kernel.h"
#include "mul_mat/mul_mat.h"

namespace {

constexpr unsigned kTile = 16;

/// An element of a matrix with `rows` rows of `k`, and zero beyond its edges.
__device__ float load(const Half* matrix, std::size_t rows, std::size_t k, std::size_t row,
                      std::size_t column) {
  if (row >= rows || column >= k) return 0;
  const Half element = matrix[(row * k) + column];
#ifdef DEVICE_IS_GPU
  return __half2float(__ushort_as_half(element.bits));
#else
  return to_float(element);
#endif
}

/// A block computes one tile of the outputs, and each thread one element. Threads meet only at
/// barriers, so the size of a warp does not matter. The blocks are numbered row by row in x,
/// because a grid has room for only 65535 in y.
__global__ void mul_mat_kernel(const Half* weights, const Half* inputs, float* outputs, Shape shape,
                               unsigned tiles_across) {
  // NOLINTBEGIN(modernize-avoid-c-arrays): std::array is not for device code
  // The extra column puts the elements of a column into different banks.
  __shared__ float weight_tile[kTile][kTile + 1];
  __shared__ float input_tile[kTile][kTile];
  // NOLINTEND(modernize-avoid-c-arrays)

  const unsigned x = threadIdx.x;
  const unsigned y = threadIdx.y;
  const std::size_t first_column = std::size_t{blockIdx.x % tiles_across} * kTile;
  const std::size_t column = first_column + x;
  const std::size_t row = (std::size_t{blockIdx.x / tiles_across} * kTile) + y;

  // A thread beyond the edge has no output, but the others need its loads and its barriers.
  float sum = 0;
  for (std::size_t depth = 0; depth < shape.k; depth += kTile) {
    weight_tile[y][x] = load(weights, shape.m, shape.k, first_column + y, depth + x);
    input_tile[y][x] = load(inputs, shape.n, shape.k, row, depth + x);
    __syncthreads();
    for (unsigned step = 0; step < kTile; ++step) sum += input_tile[y][step] * weight_tile[x][step];
    __syncthreads();
  }
  if (row < shape.n && column < shape.m) outputs[(row * shape.m) + column] = sum;

#ifdef MATMUL_PLANT_OVERRUN
  // One element past the end. Every output is still right, so only a sanitizer can tell.
  if (row == 0 && column == 0) outputs[shape.n * shape.m] = sum;
#endif
}

unsigned tiles_for(std::size_t length) {
  return static_cast<unsigned>((length + kTile - 1) / kTile);
}

}  // namespace

void mul_mat(const Half* weights, const Half* inputs, float* outputs, Shape shape,
             device::StreamHandle stream) {
  if (shape.m == 0 || shape.n == 0) return;  // an empty grid is an error
  const unsigned tiles_across = tiles_for(shape.m);
  device::launch(mul_mat_kernel, dim3{tiles_across * tiles_for(shape.n)}, dim3{kTile, kTile},
                 stream, weights, inputs, outputs, shape, tiles_across);
}
