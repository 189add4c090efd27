#pragma once

#include <cstdint>
#include <cstring>

// The 16-bit reals of other programs' files, which convert to float exactly.

namespace jebena {

inline float FloatWithBits(std::uint32_t bits) {
  float value = 0;
  std::memcpy(&value, &bits, sizeof(value));
  return value;
}

// IEEE 754's binary16: a sign, 5 bits of exponent and 10 of fraction.
struct StoredHalf {
  std::uint16_t bits;

  operator float() const {
    const std::uint32_t exponent = bits >> 10 & 31, fraction = bits & 1023;
    const float magnitude =
        exponent == 0
            ? static_cast<float>(fraction) * 0x1p-24f
            : FloatWithBits((exponent == 31 ? 255 : exponent + 112) << 23 | fraction << 13);
    return bits >> 15 != 0 ? -magnitude : magnitude;
  }
};

// The upper half of a float32.
struct StoredBfloat16 {
  std::uint16_t bits;

  operator float() const { return FloatWithBits(std::uint32_t{bits} << 16); }
};

}  // namespace jebena
