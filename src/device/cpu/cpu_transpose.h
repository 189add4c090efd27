#pragma once

#include "device/cpu/cpu_vectors.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace jebena {
namespace internal {

// Of 4 rows and 4 columns.
JEBENA_INLINE void TransposeQuads(const float *from, Index from_stride, float *to,
                                  Index to_stride) {
  Quad a, b, c, d;
  LoadVector(from, &a);
  LoadVector(from + from_stride, &b);
  LoadVector(from + 2 * from_stride, &c);
  LoadVector(from + 3 * from_stride, &d);
#ifdef __clang__
#define JEBENA_SHUFFLE(x, y, ...) __builtin_shufflevector(x, y, __VA_ARGS__)
#else
#define JEBENA_SHUFFLE(x, y, ...) __builtin_shuffle(x, y, Vectors<4>::Ints{__VA_ARGS__})
#endif
  const Quad ab_low = JEBENA_SHUFFLE(a, b, 0, 4, 1, 5), ab_high = JEBENA_SHUFFLE(a, b, 2, 6, 3, 7);
  const Quad cd_low = JEBENA_SHUFFLE(c, d, 0, 4, 1, 5), cd_high = JEBENA_SHUFFLE(c, d, 2, 6, 3, 7);
  StoreVector(JEBENA_SHUFFLE(ab_low, cd_low, 0, 1, 4, 5), to);
  StoreVector(JEBENA_SHUFFLE(ab_low, cd_low, 2, 3, 6, 7), to + to_stride);
  StoreVector(JEBENA_SHUFFLE(ab_high, cd_high, 0, 1, 4, 5), to + 2 * to_stride);
  StoreVector(JEBENA_SHUFFLE(ab_high, cd_high, 2, 3, 6, 7), to + 3 * to_stride);
#undef JEBENA_SHUFFLE
}

#ifdef __x86_64__
// Of 8 rows and 4 columns. Loading halves of registers spares the slow shuffles across them.
__attribute__((target(JEBENA_AVX2))) inline void TransposeOctets(const float *from,
                                                                 Index from_stride, float *to,
                                                                 Index to_stride) {
  const float *lower = from + 4 * from_stride;
  const __m256 a = _mm256_loadu2_m128(lower, from),
               b = _mm256_loadu2_m128(lower + from_stride, from + from_stride),
               c = _mm256_loadu2_m128(lower + 2 * from_stride, from + 2 * from_stride),
               d = _mm256_loadu2_m128(lower + 3 * from_stride, from + 3 * from_stride);
  const __m256 ab_low = _mm256_unpacklo_ps(a, b), ab_high = _mm256_unpackhi_ps(a, b);
  const __m256 cd_low = _mm256_unpacklo_ps(c, d), cd_high = _mm256_unpackhi_ps(c, d);
  _mm256_storeu_ps(to, _mm256_shuffle_ps(ab_low, cd_low, 0x44));
  _mm256_storeu_ps(to + to_stride, _mm256_shuffle_ps(ab_low, cd_low, 0xee));
  _mm256_storeu_ps(to + 2 * to_stride, _mm256_shuffle_ps(ab_high, cd_high, 0x44));
  _mm256_storeu_ps(to + 3 * to_stride, _mm256_shuffle_ps(ab_high, cd_high, 0xee));
}
#endif

}  // namespace internal

// to(j, i) = from(i, j), for i < num_rows and j < num_cols, under RunVectorized.
template <Index kLanes>
JEBENA_INLINE void Transpose(const float *from, Index from_stride, Index num_rows, Index num_cols,
                             float *to, Index to_stride) {
  const Index whole_cols = num_cols / 4 * 4;
  Index i = 0;
#ifdef __x86_64__
  if constexpr (kLanes >= 8) {
    for (; i + 8 <= num_rows; i += 8) {
      for (Index j = 0; j < whole_cols; j += 4)
        internal::TransposeOctets(from + i * from_stride + j, from_stride, to + j * to_stride + i,
                                  to_stride);
    }
  }
#endif
  for (; i + 4 <= num_rows; i += 4) {
    for (Index j = 0; j < whole_cols; j += 4)
      internal::TransposeQuads(from + i * from_stride + j, from_stride, to + j * to_stride + i,
                               to_stride);
  }
  for (Index row = whole_cols == num_cols ? i : 0; row < num_rows; ++row) {
    for (Index j = row < i ? whole_cols : 0; j < num_cols; ++j)
      to[j * to_stride + row] = from[row * from_stride + j];
  }
}

}  // namespace jebena
