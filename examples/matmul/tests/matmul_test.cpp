// Checks the f16 product against one in double precision, and prints the largest relative error.

#include "../src/matmul.h"

#include <algorithm>
#include <cmath>
#include <iostream>

namespace {

/// Rounding the inputs to f16 moves each term by up to twice 2^-11 of itself.
constexpr double kTolerance = 1e-3;

Matrix<double> waves(std::size_t rows, std::size_t columns, double phase) {
  Matrix<double> matrix{rows, columns};
  for (auto& element : matrix.elements) element = std::sin(phase += 0.7);
  return matrix;
}

Matrix<Half> rounded(const Matrix<double>& exact) {
  Matrix<Half> matrix{exact.rows, exact.columns};
  std::transform(exact.elements.begin(), exact.elements.end(), matrix.elements.begin(),
                 [](double value) { return to_half(static_cast<float>(value)); });
  return matrix;
}

/// Relative to the sum of the terms' magnitudes.
double largest_error(std::size_t rows, std::size_t depth, std::size_t columns) {
  const auto a = waves(rows, depth, 0);
  const auto b = waves(depth, columns, 0.3);
  const auto product = multiply(rounded(a), rounded(b));
  double largest = 0;
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t column = 0; column < columns; ++column) {
      double sum = 0;
      double scale = 0;
      for (std::size_t k = 0; k < depth; ++k) {
        sum += a.at(row, k) * b.at(k, column);
        scale += std::abs(a.at(row, k) * b.at(k, column));
      }
      const double error = std::abs(product.at(row, column) - sum) / scale;
      largest = std::isnan(error) ? INFINITY : std::max(largest, error);
    }
  }
  return largest;
}

}  // namespace

int main() {
  // The odd shapes leave partial tiles at the edges.
  const double error =
      std::max({largest_error(1, 1, 1), largest_error(64, 64, 64), largest_error(37, 129, 53)});
  std::cout << "largest error: " << error << '\n';
  return error <= kTolerance ? 0 : 1;
}
