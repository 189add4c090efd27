#pragma once

#include <limits>

#include "device/element.h"
#include "device/operands.h"
#include "device/vector_math.h"

namespace jebena {

// The workers that share one task of a kernel: vector lanes here, threads in cuda/gpu_lanes.h.
// Code outside these calls is run by every lane alike, so it must not write to memory. What one
// call writes, the next may read. `kVectorSize` is the floats in one of the target's registers.
template <Index kVectorSize = 4>
class CpuLanes {
 public:
  using Real = float;  // How activations are stored. Kernels compute in float whatever it is.
  static constexpr bool kOnGpu = false;

  JEBENA_INLINE Real *Row(View view, Index row) const {
    return static_cast<Real *>(view.data) + row * view.stride;
  }

  // Calls body(j) for each j < count, in any order: the calls must be independent. Keep the body
  // free of branches (`&`, not `&&`; no load under a condition), or the loop stays scalar.
  template <class Body>
  JEBENA_INLINE void For(Index count, Body body) const {
#pragma omp simd
    for (Index j = 0; j < count; ++j) body(j);
  }

  // For(count, [&](Index j) { finish(j, start(j)); }), where start gives a float. A long formula
  // runs faster in two loops, since the processor can then overlap more of their iterations.
  template <class Start, class Finish>
  JEBENA_INLINE void ForInTwoSteps(Index count, Start start, Finish finish) const {
    constexpr Index kBlock = 256;
    alignas(64) float started[kBlock];
    for (Index first = 0; first < count; first += kBlock) {
      const Index size = Min(count - first, kBlock);
      For(size, [&](Index j) { started[j] = start(first + j); });
      For(size, [&](Index j) { finish(first + j, started[j]); });
    }
  }

  // Calls formula(rows[j]...) for each j < count, with the rows of operands.h. On a GPU this is
  // much faster than For, since a thread moves 16 bytes at a time where the rows are aligned to
  // that.
  //   lanes.Each(n, [](float a, float &y) { y = 2 * a; }, in, Writes(out));
  template <class Formula, class... Rows>
  JEBENA_INLINE void Each(Index count, Formula formula, Rows... rows) const {
    For(count, [&](Index j) { formula(rows[j]...); });
  }

  // Each, as in ForInTwoSteps: finish(start(first[j]), first[j], rows[j]...).
  template <class Start, class Finish, class First, class... Rows>
  JEBENA_INLINE void EachInTwoSteps(Index count, Start start, Finish finish, First first,
                                    Rows... rows) const {
    ForInTwoSteps(
        count, [&](Index j) { return start(first[j]); },
        [&](Index j, float started) { finish(started, first[j], rows[j]...); });
  }

  // Calls body() on one lane.
  template <class Body>
  JEBENA_INLINE void Once(Body body) const {
    body();
  }

  // term(0) + ... + term(count - 1), in term's type. Like the body of For, term may also write.
  template <class Term>
  JEBENA_INLINE auto Sum(Index count, Term term) const {
    using Value = decltype(term(count));
    return Reduce(count, term, Value{0}, [](Value a, Value b) { return a + b; });
  }

  // The float sum of term(rows[j]...), as in Each.
  template <class Term, class... Rows>
  JEBENA_INLINE float SumOfEach(Index count, Term term, Rows... rows) const {
    return Sum(count, [&](Index j) -> float { return term(rows[j]...); });
  }

  // The largest term, ignoring NaNs; the type's lowest finite value if there is none.
  template <class Term>
  JEBENA_INLINE auto Largest(Index count, Term term) const {
    using Value = decltype(term(count));
    return Reduce(count, term, std::numeric_limits<Value>::lowest(),
                  [](Value a, Value b) { return Max(a, b); });
  }

  // A float sum for each j < count, held in registers. terms(add) calls add(term) once for each
  // summand, where term(j) is its value in column j. Then store(j, sum) is called:
  //   lanes.SumInto(n, [&](auto add) { for (k...) add([&](Index j) { return w[k] * x[k][j]; }); },
  //                 [&](Index j, float sum) { y[j] = sum; });
  template <class Terms, class Store>
  JEBENA_INLINE void SumInto(Index count, Terms terms, Store store) const {
    SumTilesFrom<1, 64>(
        0, 1, count,
        [&](auto add) { terms([&](auto term) { add([&](Index, Index j) { return term(j); }); }); },
        [&](Index, Index j, float sum) { store(j, sum); });
  }

  // The same for a tile of rows, so that a value loaded once serves them all: a small matrix
  // product. term(r, j) is called for every r < kRows, and store(r, j, sum) for those below
  // num_rows too. Stores are ordered by r, so the places of different rows may overlap.
  template <Index kRows, class Terms, class Store>
  JEBENA_INLINE void SumTileInto(Index num_rows, Index count, Terms terms, Store store) const {
    SumTilesFrom<kRows, 2 * kVectorSize>(0, num_rows, count, terms, store);
  }

 private:
  // The number of partial results is the same on every processor, so the order of a sum is fixed.
  static constexpr Index kWidth = 16;

  template <class Term, class Value, class Combine>
  JEBENA_INLINE Value Reduce(Index count, Term term, Value initial, Combine combine) const {
    Value partial[kWidth];
    For(kWidth, [&](Index j) { partial[j] = initial; });
    Index first = 0;
    for (; first + kWidth <= count; first += kWidth)
      For(kWidth, [&](Index j) { partial[j] = combine(partial[j], term(first + j)); });
    Value half[kWidth / 2], quarter[kWidth / 4];
    For(kWidth / 2, [&](Index j) { half[j] = combine(partial[j], partial[j + kWidth / 2]); });
    For(kWidth / 4, [&](Index j) { quarter[j] = combine(half[j], half[j + kWidth / 4]); });
    Value result = combine(combine(quarter[0], quarter[2]), combine(quarter[1], quarter[3]));
    for (; first < count; ++first) result = combine(result, term(first));
    return result;
  }

  // Takes the columns in ever narrower strips, whose fixed widths let the sums stay in registers.
  template <Index kRows, Index kCols, class Terms, class Store>
  JEBENA_INLINE void SumTilesFrom(Index first, Index num_rows, Index count, Terms terms,
                                  Store store) const {
    for (; first + kCols <= count; first += kCols)
      SumTile<kRows, kCols>(first, num_rows, kCols, terms, store);
    if constexpr (kCols > (kRows == 1 ? 16 : 8)) {
      SumTilesFrom<kRows, kCols / 2>(first, num_rows, count, terms, store);
    } else if (first < count) {
      SumTile<kRows, kCols>(first, num_rows, count - first, terms, store);
    }
  }

  template <Index kRows, Index kCols, class Terms, class Store>
  JEBENA_INLINE void SumTile(Index first, Index num_rows, Index count, Terms terms,
                             Store store) const {
    float sums[kRows][kCols];
    const auto for_rows = [](auto body) {
#pragma GCC unroll 8
      for (Index r = 0; r < kRows; ++r) body(r);
    };
    for_rows([&](Index r) { For(kCols, [&](Index j) { sums[r][j] = 0; }); });
    terms([&](auto term) {
      for_rows([&](Index r) { For(count, [&](Index j) { sums[r][j] += term(r, first + j); }); });
    });
    for_rows([&](Index r) {
      if (r < num_rows) For(count, [&](Index j) { store(r, first + j, sums[r][j]); });
    });
  }
};

}  // namespace jebena
