#pragma once

#include "device/cpu_vectors.h"

// Moves frames between rows of their own and the lanes of vectors: lanes[i * kLanes + r] is
// rows[r][i], for kLanes rows of `length` values.

namespace jebena {
namespace internal {

// Element j of to(i) becomes element i of from(j), for i and j below 4.
template <class From, class To>
void TransposeQuads(const From &from, const To &to) {
  Quad a, b, c, d;
  LoadVector(from(0), &a);
  LoadVector(from(1), &b);
  LoadVector(from(2), &c);
  LoadVector(from(3), &d);
#ifdef __clang__
#define JEBENA_PICK(x, y, ...) __builtin_shufflevector(x, y, __VA_ARGS__)
#else
#define JEBENA_PICK(x, y, ...) __builtin_shuffle(x, y, Vectors<4>::Ints{__VA_ARGS__})
#endif
  const Quad ab_low = JEBENA_PICK(a, b, 0, 1, 4, 5), ab_high = JEBENA_PICK(a, b, 2, 3, 6, 7);
  const Quad cd_low = JEBENA_PICK(c, d, 0, 1, 4, 5), cd_high = JEBENA_PICK(c, d, 2, 3, 6, 7);
  StoreVector(JEBENA_PICK(ab_low, cd_low, 0, 2, 4, 6), to(0));
  StoreVector(JEBENA_PICK(ab_low, cd_low, 1, 3, 5, 7), to(1));
  StoreVector(JEBENA_PICK(ab_high, cd_high, 0, 2, 4, 6), to(2));
  StoreVector(JEBENA_PICK(ab_high, cd_high, 1, 3, 5, 7), to(3));
#undef JEBENA_PICK
}

}  // namespace internal

template <Index kLanes>
void RowsToLanes(const float *const *rows, Index length, float *lanes) {
  for (Index r = 0; r < kLanes; r += 4) {
    const float *const four[] = {rows[r], rows[r + 1], rows[r + 2], rows[r + 3]};
    Index i = 0;
    for (; i + 4 <= length; i += 4)
      internal::TransposeQuads([&](Index j) { return four[j] + i; },
                               [&](Index j) { return lanes + (i + j) * kLanes + r; });
    for (; i < length; ++i) {
      for (Index j = 0; j < 4; ++j) lanes[i * kLanes + r + j] = four[j][i];
    }
  }
}

// Only the first `num_rows`, which lie end to end.
template <Index kLanes>
void LanesToRows(const float *lanes, Index num_rows, Index length, float *rows) {
  for (Index r = 0; r < num_rows; r += 4) {
    Index i = 0;
    for (; r + 4 <= num_rows && i + 4 <= length; i += 4)
      internal::TransposeQuads([&](Index j) { return lanes + (i + j) * kLanes + r; },
                               [&](Index j) { return rows + (r + j) * length + i; });
    for (; i < length; ++i) {
      for (Index j = r; j < r + 4 && j < num_rows; ++j)
        rows[j * length + i] = lanes[i * kLanes + j];
    }
  }
}

}  // namespace jebena
