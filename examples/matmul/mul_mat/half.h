#pragma once

#include <cstdint>

/// An IEEE 754 binary16 number.
struct Half {
  std::uint16_t bits = 0;
};

/// Rounds to the nearest value, and to the even one of two.
Half to_half(float value);
float to_float(Half value);
