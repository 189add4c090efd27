#pragma once

#include <cuda_runtime.h>

#include <cstdint>

#include "device/element.h"
#include "device/operands.h"

// A pack is 1 or 8 consecutive elements of a row (operands.h), held as floats in a thread's
// registers. One of 8 moves in accesses of 16 bytes, so it must be aligned to that.

namespace jebena::packs {

template <class Row>
__device__ __forceinline__ std::uintptr_t AddressOf(const Row & /*computed*/, Index /*first*/) {
  return 0;
}
template <class Element>
__device__ __forceinline__ std::uintptr_t AddressOf(Element *row, Index first) {
  return reinterpret_cast<std::uintptr_t>(row + first);
}
template <class Element, bool kIsRead>
__device__ __forceinline__ std::uintptr_t AddressOf(ChangedRow<Element, kIsRead> row, Index first) {
  return AddressOf(row.data, first);
}

template <class... Rows>
__device__ __forceinline__ bool AreAligned(Index first, Rows... rows) {
  return (AddressOf(rows, first) | ...) % 16 == 0;
}

__device__ __forceinline__ void Widen(unsigned pair, float *values) {
  values[0] = BitCast<float>(pair << 16);
  values[1] = BitCast<float>(pair & 0xffff0000U);
}

__device__ __forceinline__ unsigned Narrow(const float *values) {
#ifdef __CUDA_ARCH__
  const __nv_bfloat162_raw pair = __floats2bfloat162_rn(values[0], values[1]);
  return BitCast<unsigned>(pair);
#else
  Bfloat16 low{}, high{};
  low = values[0];
  high = values[1];
  return low.bits | unsigned{high.bits} << 16;
#endif
}

__device__ __forceinline__ void Load(const Bfloat16 *from, float *values) {
  const uint4 words = *reinterpret_cast<const uint4 *>(from);
  Widen(words.x, values);
  Widen(words.y, values + 2);
  Widen(words.z, values + 4);
  Widen(words.w, values + 6);
}

__device__ __forceinline__ void Load(const float *from, float *values) {
  JEBENA_UNROLL
  for (int i = 0; i < kPackSize; i += 4) {
    const float4 four = *reinterpret_cast<const float4 *>(from + i);
    values[i] = four.x;
    values[i + 1] = four.y;
    values[i + 2] = four.z;
    values[i + 3] = four.w;
  }
}

// For global memory. nvcc splits a plain assignment into four stores in some kernels.
__device__ __forceinline__ void Store(const float *values, Bfloat16 *to) {
  __stwb(reinterpret_cast<uint4 *>(to),
         make_uint4(Narrow(values), Narrow(values + 2), Narrow(values + 4), Narrow(values + 6)));
}

__device__ __forceinline__ void Store(const float *values, float *to) {
  JEBENA_UNROLL
  for (int i = 0; i < kPackSize; i += 4)
    *reinterpret_cast<float4 *>(to + i) =
        make_float4(values[i], values[i + 1], values[i + 2], values[i + 3]);
}

template <int kSize, class Row>
struct Pack {
  float values[kSize];

  __device__ __forceinline__ Pack(const Row &row, Index first) {
    if constexpr (kSize == kPackSize && std::is_pointer_v<Row>) {
      Load(row + first, values);
    } else {
      JEBENA_UNROLL
      for (int i = 0; i < kSize; ++i) values[i] = row[first + i];
    }
  }
  __device__ __forceinline__ float operator[](int i) const { return values[i]; }
  __device__ __forceinline__ void WriteBack() const {}
};

template <int kSize, class Element, bool kIsRead>
struct Pack<kSize, ChangedRow<Element, kIsRead>> {
  float values[kSize] = {};
  Element *place;

  __device__ __forceinline__ Pack(ChangedRow<Element, kIsRead> row, Index first)
      : place(row.data + first) {
    if constexpr (kIsRead && kSize == 1) values[0] = *place;
    if constexpr (kIsRead && kSize == kPackSize) Load(place, values);
  }
  __device__ __forceinline__ float &operator[](int i) { return values[i]; }
  __device__ __forceinline__ void WriteBack() const {
    if constexpr (kSize == 1) *place = values[0];
    if constexpr (kSize == kPackSize) Store(values, place);
  }
};

template <int kSize, class Formula, class... Packs>
__device__ __forceinline__ void ApplyToLoaded(Formula formula, Packs... loaded) {
  JEBENA_UNROLL
  for (int i = 0; i < kSize; ++i) formula(i, loaded[i]...);
  (loaded.WriteBack(), ...);
}

// formula(i, rows[first + i]...) for each i < kSize. All loads precede all stores.
template <int kSize, class Formula, class... Rows>
__device__ __forceinline__ void Apply(Index first, Formula formula, Rows... rows) {
  ApplyToLoaded<kSize>(formula, Pack<kSize, Rows>(rows, first)...);
}

}  // namespace jebena::packs
