#include "mul_mat/problem.h"

#include <algorithm>
#include <cfloat>
#include <cmath>

namespace {

/// From -1 to 1, in no pattern that a wrong index could share.
std::vector<Half> scattered(std::size_t count, std::uint64_t state) {
  std::vector<Half> values(count);
  for (auto& value : values) {
    state = (state * 6364136223846793005U) + 1442695040888963407U;
    value = to_half((static_cast<float>(state >> 48U) / 32768) - 1);
  }
  return values;
}

std::vector<double> widened(const std::vector<Half>& values) {
  std::vector<double> wide(values.size());
  std::transform(values.begin(), values.end(), wide.begin(), to_float);
  return wide;
}

/// A product of two f16 is exact in f32, and each of the `k` additions rounds once.
double error_of(float output, const double* weights, const double* inputs, std::size_t k) {
  double sum = 0;
  double magnitude = DBL_MIN;
  for (std::size_t at = 0; at < k; ++at) {
    sum += weights[at] * inputs[at];
    magnitude += std::abs(weights[at] * inputs[at]);
  }
  if (std::isnan(output)) return INFINITY;
  return std::abs(output - sum) / magnitude / (static_cast<double>(k) * FLT_EPSILON);
}

}  // namespace

Problem::Problem(Shape shape)
    : shape_(shape),
      weights_(scattered(shape.m * shape.k, 1)),
      inputs_(scattered(shape.n * shape.k, 2)),
      device_weights_(device::Memory::device, weights_.size()),
      device_inputs_(device::Memory::device, inputs_.size()),
      device_outputs_(device::Memory::device, shape.n * shape.m) {
  device::copy(device_weights_.data(), weights_.data(), device_weights_.bytes(), stream());
  device::copy(device_inputs_.data(), inputs_.data(), device_inputs_.bytes(), stream());
  device::synchronize(stream());
}

void Problem::launch() const {
  mul_mat(device_weights_.data(), device_inputs_.data(), device_outputs_.data(), shape_, stream());
}

double Problem::largest_error() const {
  // An output that the kernel skips stays NaN.
  std::vector<float> outputs(shape_.n * shape_.m, NAN);
  device::copy(device_outputs_.data(), outputs.data(), device_outputs_.bytes(), stream());
  launch();
  device::copy(outputs.data(), device_outputs_.data(), device_outputs_.bytes(), stream());
  device::synchronize(stream());

  const auto weights = widened(weights_);
  const auto inputs = widened(inputs_);
  double largest = 0;
  for (std::size_t row = 0; row < shape_.n; ++row) {
    for (std::size_t column = 0; column < shape_.m; ++column) {
      largest = std::max(largest,
                         error_of(outputs[(row * shape_.m) + column], &weights[column * shape_.k],
                                  &inputs[row * shape_.k], shape_.k));
    }
  }
  return largest;
}
