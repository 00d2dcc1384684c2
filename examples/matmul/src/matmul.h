#pragma once

#include <cstddef>
#include <vector>

#include "half.h"

/// Stored row by row.
template <typename Element>
struct Matrix {
  std::size_t rows;
  std::size_t columns;
  std::vector<Element> elements = std::vector<Element>(rows * columns);

  Element& at(std::size_t row, std::size_t column) { return elements[(row * columns) + column]; }
  const Element& at(std::size_t row, std::size_t column) const {
    return elements[(row * columns) + column];
  }
};

/// `a` times `b`, tile by tile and summed in f32, as tensor cores do it.
Matrix<float> multiply(const Matrix<Half>& a, const Matrix<Half>& b);
