#include "matmul.h"

#include <algorithm>
#include <stdexcept>

#ifndef MATMUL_TILE
#define MATMUL_TILE 16
#endif

namespace {

constexpr std::size_t kTile = MATMUL_TILE;

struct Corner {
  std::size_t row;
  std::size_t column;
  std::size_t depth;
};

void add_tile(const Matrix<Half>& a, const Matrix<Half>& b, Corner corner, Matrix<float>& product) {
  for (auto row = corner.row; row < std::min(corner.row + kTile, a.rows); ++row) {
    for (auto depth = corner.depth; depth < std::min(corner.depth + kTile, a.columns); ++depth) {
      const float left = to_float(a.at(row, depth));
      for (auto column = corner.column; column < std::min(corner.column + kTile, b.columns);
           ++column) {
        product.at(row, column) += left * to_float(b.at(depth, column));
      }
    }
  }
}

}  // namespace

Matrix<float> multiply(const Matrix<Half>& a, const Matrix<Half>& b) {
  if (a.columns != b.rows) throw std::invalid_argument("the shapes do not fit");
  Matrix<float> product{a.rows, b.columns};
  for (std::size_t row = 0; row < a.rows; row += kTile) {
    for (std::size_t column = 0; column < b.columns; column += kTile) {
      for (std::size_t depth = 0; depth < a.columns; depth += kTile)
        add_tile(a, b, {row, column, depth}, product);
    }
  }
  return product;
}
