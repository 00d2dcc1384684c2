#pragma once

#include <vector>

#include "mul_mat/mul_mat.h"

/// Operands of one shape, the same in every run, on the host and on the device.
class Problem {
 public:
  explicit Problem(Shape shape);

  device::StreamHandle stream() const { return stream_.get(); }
  void launch() const;

  /// Runs the kernel and compares every output with one computed in double precision. Returns the
  /// largest error as a share of what summing in f32 can explain, so above 1 is wrong.
  double largest_error() const;

 private:
  Shape shape_;
  std::vector<Half> weights_;
  std::vector<Half> inputs_;
  device::Buffer<Half> device_weights_;
  device::Buffer<Half> device_inputs_;
  device::Buffer<float> device_outputs_;
  device::Stream stream_ = device::make_stream();
};
