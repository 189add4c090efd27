#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>

#include "base/index.h"

#ifdef __CUDACC__
#include <cuda_bf16.h>
#endif

namespace jebena {

template <class To, class From>
JEBENA_INLINE To BitCast(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof(To));
  return to;
}

// The upper half of a float. It is for storage only: arithmetic converts it to float.
struct Bfloat16 {
  std::uint16_t bits;

  // NOLINTNEXTLINE(google-explicit-constructor): kernels read it as they read a float.
  JEBENA_INLINE operator float() const { return BitCast<float>(std::uint32_t{bits} << 16); }
  // Rounds to the nearest, ties to even.
  JEBENA_INLINE Bfloat16 &operator=(float value) {
#ifdef __CUDA_ARCH__
    bits = __bfloat16_as_ushort(__float2bfloat16_rn(value));
#else
    const auto wide = BitCast<std::uint32_t>(value);
    const bool is_nan = (wide & 0x7fffffff) > 0x7f800000;
    bits = is_nan ? 0x7fc0 : (wide + 0x7fff + ((wide >> 16) & 1)) >> 16;
#endif
    return *this;
  }
  JEBENA_INLINE Bfloat16 &operator+=(float value) { return *this = *this + value; }
};

// kTf32, a float with 10 bits of fraction, is only ever the precision of a GPU's product.
enum class ElementType { kFloat32, kBfloat16, kFloat64, kInt64, kTf32 };

constexpr Index ElementSize(ElementType type) {
  if (type == ElementType::kBfloat16) return 2;
  return type == ElementType::kFloat32 ? 4 : 8;
}

template <class Element>
constexpr ElementType ElementTypeOf() {
  if constexpr (std::is_same_v<Element, float>) {
    return ElementType::kFloat32;
  } else if constexpr (std::is_same_v<Element, Bfloat16>) {
    return ElementType::kBfloat16;
  } else if constexpr (std::is_same_v<Element, double>) {
    return ElementType::kFloat64;
  } else {
    static_assert(std::is_same_v<Element, Index>);
    return ElementType::kInt64;
  }
}

// Rows of activations, stored in the device's activation type. In a kernel, lanes.Row(view, i)
// gives the typed pointer.
struct View {
  void *data = nullptr;
  Index stride = 0;  // In elements.
};

}  // namespace jebena
