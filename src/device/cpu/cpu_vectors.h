#pragma once

#include <cstdint>
#include <cstring>

#include "device/cpu/vector_set.h"
#include "device/element.h"

// SIMD helpers for hand-tuned CPU code, which does not go through launch.h.

namespace jebena {

// The compiler's generic vectors. Functions take them by reference, since passing a wide one by
// value depends on the instruction set.
template <Index kCount>
struct Vectors {
  static constexpr Index kLanes = kCount;
  // NOLINTBEGIN(modernize-use-using): GCC drops the attribute from a dependent alias.
  typedef float Floats __attribute__((vector_size(4 * kCount)));
  typedef std::int32_t Ints __attribute__((vector_size(4 * kCount)));
  typedef std::uint32_t Words __attribute__((vector_size(4 * kCount)));
  // NOLINTEND(modernize-use-using)
};

using Quad = Vectors<4>::Floats;

// Neither needs alignment.
template <class Vector>
JEBENA_INLINE void LoadVector(const void *from, Vector *to) {
  std::memcpy(to, from, sizeof(Vector));
}
template <class Vector>
JEBENA_INLINE void StoreVector(const Vector &from, void *to) {
  std::memcpy(to, &from, sizeof(Vector));
}

// From memory to memory, which memcpy would do in halves.
template <Index kLanes>
JEBENA_INLINE void CopyVector(const void *from, void *to) {
  // NOLINTNEXTLINE(modernize-use-using): as above.
  typedef float Unaligned __attribute__((vector_size(4 * kLanes), aligned(4), may_alias));
  *static_cast<Unaligned *>(to) = *static_cast<const Unaligned *>(from);
}

// For |x| < 2^22; anything else gives some integer. Unlike lrint, it vectorises everywhere.
JEBENA_INLINE std::int32_t NearestInteger(float x) {
  constexpr float kRounder = 0x1.8p23f;  // Adding it leaves the integer in the low bits.
  return static_cast<std::int32_t>(BitCast<std::uint32_t>(x + kRounder) -
                                   BitCast<std::uint32_t>(kRounder));
}

// A hint, so the address need not be valid.
JEBENA_INLINE void Prefetch(const void *base, Index bytes_ahead) {
  __builtin_prefetch(
      reinterpret_cast<void *>(reinterpret_cast<std::uintptr_t>(base) + bytes_ahead));
}

namespace internal {

#define JEBENA_DEFINE_RUN(name, lanes, ...)                  \
  template <class Work>                                      \
  __attribute__((__VA_ARGS__)) void name(const Work &work) { \
    work.template Run<lanes>();                              \
  }
JEBENA_DEFINE_RUN(RunWith4Lanes, 4, flatten)
#ifdef __x86_64__
JEBENA_DEFINE_RUN(RunWith8Lanes, 8, flatten, target(JEBENA_AVX2))
JEBENA_DEFINE_RUN(RunWith16Lanes, 16, flatten, target(JEBENA_AVX512))
#endif
#undef JEBENA_DEFINE_RUN

}  // namespace internal

// Calls work.Run<floats in a register>(), compiled for the current vector set.
template <class Work>
void RunVectorized(const Work &work) {
#ifdef __x86_64__
  if (CurrentVectorSet() == VectorSet::kAvx512) return internal::RunWith16Lanes(work);
  if (CurrentVectorSet() == VectorSet::kAvx2) return internal::RunWith8Lanes(work);
#endif
  internal::RunWith4Lanes(work);
}

}  // namespace jebena
