#include "device/cpu/panels/pack_bfloat16.h"

#include <algorithm>

#include "device/cpu/cpu_transpose.h"

namespace jebena {
namespace {

// Packs a factor, read as [vectors, terms], in squares of 16 vectors and 16 words. Where a square's
// lines run the other way than the stored rows, it is transposed after the pairs are made.
template <class Element>
struct SquarePacker {
  MatrixRef from;
  std::uint32_t *to;
  Index vector_stride, chunk_stride;  // Of `to`, in words.
  bool makes_panels;

  template <Index kLanes>
  JEBENA_INLINE static void LoadRounded(const Element *elements,
                                        typename Vectors<kLanes>::Words *upper_halves) {
    using Words = typename Vectors<kLanes>::Words;
    if constexpr (std::is_same_v<Element, float>) {
      // To the nearest, ties to even. A NaN, which that could carry into 0, is cut off instead.
      typename Vectors<kLanes>::Floats values;
      LoadVector(elements, &values);
      const auto bits = reinterpret_cast<Words>(values);
      // NOLINTNEXTLINE(misc-redundant-expression)
      *upper_halves = values == values ? bits + 0x7fff + ((bits >> 16) & 1) : bits | 0x400000;
    } else {
      // NOLINTNEXTLINE(modernize-use-using): see Vectors.
      typedef std::uint16_t Halves __attribute__((vector_size(2 * kLanes)));
      Halves halves;
      LoadVector(elements, &halves);
      *upper_halves = __builtin_convertvector(halves, Words) << 16;
    }
  }

  // A line of words from 32 consecutive terms.
  template <Index kLanes>
  JEBENA_INLINE static void PairAlong(const Element *terms, std::uint32_t *line) {
    if constexpr (std::is_same_v<Element, float>) {
      alignas(64) std::uint32_t rounded[kBfloat16ChunkTerms];
#pragma GCC unroll 8
      for (Index i = 0; i < kBfloat16ChunkTerms; i += kLanes) {
        typename Vectors<kLanes>::Words some;
        LoadRounded<kLanes>(terms + i, &some);
        StoreVector(some >> 16, rounded + i);
      }
      std::uint16_t halves[kBfloat16ChunkTerms];
#pragma omp simd
      for (Index i = 0; i < kBfloat16ChunkTerms; ++i) halves[i] = rounded[i];
      std::memcpy(line, halves, sizeof halves);
    } else {
#pragma GCC unroll 4
      for (Index i = 0; i < kLineWords; i += kLanes) CopyVector<kLanes>(terms + 2 * i, line + i);
    }
  }

  // A line of words from two terms of 16 consecutive vectors.
  template <Index kLanes>
  JEBENA_INLINE static void PairAcross(const Element *even, const Element *odd,
                                       std::uint32_t *line) {
#pragma GCC unroll 4
    for (Index i = 0; i < kLineWords; i += kLanes) {
      typename Vectors<kLanes>::Words low, high;
      LoadRounded<kLanes>(even + i, &low);
      LoadRounded<kLanes>(odd + i, &high);
      StoreVector((low >> 16) | (high & 0xffff0000), line + i);
    }
  }

  template <Index kLanes>
  JEBENA_INLINE void PackSquare(Index vector, Index chunk) const {
    const Index first_term = chunk * kBfloat16ChunkTerms;
    const Index num_vectors = std::min(kLineWords, from.num_rows - vector);
    const Index num_terms = std::min(kBfloat16ChunkTerms, from.num_cols - first_term);
    const auto *stored = static_cast<const Element *>(from.At(vector, first_term));
    Index stride = from.stride;
    Element padded[kLineWords * kBfloat16ChunkTerms];
    if (num_terms < kBfloat16ChunkTerms ||
        (num_vectors < kLineWords && (from.transposed || makes_panels))) {
      std::fill_n(padded, std::size(padded), Element{});
      stride = from.transposed ? kLineWords : kBfloat16ChunkTerms;
      for (Index i = 0; i < (from.transposed ? num_terms : num_vectors); ++i)
        std::copy_n(stored + i * from.stride, from.transposed ? num_vectors : num_terms,
                    padded + i * stride);
      stored = padded;
    }
    std::uint32_t *square = to + vector * vector_stride + chunk * chunk_stride;
    alignas(64) std::uint32_t crossed[kLineWords * kLineWords];
    const bool crosses = from.transposed != makes_panels;
    std::uint32_t *lines = crosses ? crossed : square;
    if (from.transposed) {
      for (Index i = 0; i < kLineWords; ++i)
        PairAcross<kLanes>(stored + 2 * i * stride, stored + (2 * i + 1) * stride,
                           lines + i * kLineWords);
    } else {
      for (Index i = 0; i < (makes_panels ? kLineWords : num_vectors); ++i)
        PairAlong<kLanes>(stored + i * stride, lines + i * kLineWords);
    }
    if (crosses)
      Transpose<kLanes>(reinterpret_cast<const float *>(crossed), kLineWords, kLineWords,
                        kLineWords, reinterpret_cast<float *>(square), kLineWords);
  }

  template <Index kLanes>
  JEBENA_INLINE void Run() const {
    const Index num_squares = DivideRoundingUp(from.num_rows, kLineWords);
    const Index num_chunks = DivideRoundingUp(from.num_cols, kBfloat16ChunkTerms);
    // The inner loop follows the stored rows.
    for (Index i = 0; i < (from.transposed ? num_chunks : num_squares); ++i) {
      for (Index j = 0; j < (from.transposed ? num_squares : num_chunks); ++j)
        PackSquare<kLanes>((from.transposed ? j : i) * kLineWords, from.transposed ? i : j);
    }
  }
};

// NOLINTNEXTLINE(readability-non-const-parameter): the packer writes to it.
void PackSquares(const MatrixRef &from, std::uint32_t *to, Index vector_stride, Index chunk_stride,
                 bool makes_panels) {
  if (from.type == ElementType::kBfloat16) {
    RunVectorized(SquarePacker<Bfloat16>{from, to, vector_stride, chunk_stride, makes_panels});
  } else {
    RunVectorized(SquarePacker<float>{from, to, vector_stride, chunk_stride, makes_panels});
  }
}

}  // namespace

void PackBfloat16Rows(const MatrixRef &a, const PackedRows &to, Index first_row) {
  PackSquares(a, to.Line(first_row, 0), kLineWords, to.ChunkStride(), /*makes_panels=*/false);
}

void PackBfloat16Panels(const MatrixRef &b, std::uint32_t *panels) {
  PackSquares(b.Transposed(), panels, Bfloat16WordsPerPanel(b.num_rows), kLineWords * kPanelCols,
              /*makes_panels=*/true);
}

}  // namespace jebena
