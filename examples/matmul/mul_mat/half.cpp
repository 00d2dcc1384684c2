#include "mul_mat/half.h"

#include <algorithm>
#include <cmath>

namespace {

constexpr int kSign = 0x8000;
constexpr int kInfinity = 0x7C00;
constexpr int kFractionBits = 10;
constexpr int kLowestExponent = -14;

}  // namespace

Half to_half(float value) {
  const int sign = std::signbit(value) ? kSign : 0;
  int magnitude = std::isnan(value) ? kInfinity + 1 : kInfinity;
  if (std::isfinite(value)) {
    const int exponent =
        value == 0 ? kLowestExponent : std::max(std::ilogb(value), kLowestExponent);
    const auto steps =
        static_cast<int>(std::nearbyint(std::ldexp(std::abs(value), kFractionBits - exponent)));
    // The leading bit of `steps` carries into the exponent's field.
    magnitude = std::min(((exponent - kLowestExponent) << kFractionBits) + steps, kInfinity);
  }
  return {static_cast<std::uint16_t>(sign | magnitude)};
}

float to_float(Half value) {
  const int field = (value.bits & kInfinity) >> kFractionBits;
  const int fraction = value.bits & ((1 << kFractionBits) - 1);
  const int steps = field == 0 ? fraction : fraction + (1 << kFractionBits);
  float magnitude = std::ldexp(static_cast<float>(steps),
                               std::max(field, 1) - 1 + kLowestExponent - kFractionBits);
  if ((value.bits & kInfinity) == kInfinity) magnitude = fraction == 0 ? INFINITY : NAN;
  return (value.bits & kSign) == 0 ? magnitude : -magnitude;
}
