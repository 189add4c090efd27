#ifdef __x86_64__

#include <algorithm>
#include <vector>

#include "device/cpu/panels/dots.h"
#include "device/cpu/panels/x86_kernels.h"

// AVX2 multiplies pairs of bytes into 16 bits, and widening those sums takes the multiplier too, a
// third of its time in dots::Avx2. Here a whole chunk is summed in 16 bits, and widened once.
//
// Each 16-bit lane takes 32 terms of sum (x - zero) w, as sum x w - zero sum w. It may wrap around
// on the way, and is still exact if the total fits. By Cauchy and Schwarz it does where
//   sum (x - zero)^2  sum w^2  <  2^30.
// These two sums are called energies here. A tile that fails the test is computed by dots::Avx2, so
// the integers are those of every other kernel.

#define JEBENA_IN_AVX2 __attribute__((target(JEBENA_AVX2), always_inline)) inline

namespace jebena {
namespace {

constexpr Index kShortSumRows = 6;  // Of a tile, which has one panel.
constexpr std::uint64_t kEnergyLimit = 1 << 30;

JEBENA_IN_AVX2 std::uint32_t LargestOfFour(__m128i four) {
  four = _mm_max_epu32(four, _mm_shuffle_epi32(four, 0x4e));
  return _mm_cvtsi128_si32(_mm_max_epu32(four, _mm_shuffle_epi32(four, 0xb1)));
}

// The largest energy of a lane in one chunk of some rows. Bytes past `num_words` count too, which
// can only make the test stricter.
JEBENA_IN_AVX2 std::uint32_t InputEnergy(const std::uint32_t *lines, const std::uint32_t *zeros,
                                         Index num_rows) {
  __m128i largest = _mm_setzero_si128();
  for (Index row = 0; row < num_rows; ++row) {
    const __m256i zero = _mm256_set1_epi16(static_cast<std::int16_t>(zeros[row]));
    const auto *bytes = reinterpret_cast<const __m128i *>(lines + row * kLineWords);
    __m256i energy = _mm256_setzero_si256();  // Even and odd elements are the two lanes'.
    for (Index part = 0; part < 4; ++part) {
      const __m256i x = _mm256_sub_epi16(_mm256_cvtepu8_epi16(_mm_loadu_si128(bytes + part)), zero);
      energy = _mm256_add_epi32(energy, _mm256_madd_epi16(x, x));
    }
    const __m128i half =
        _mm_add_epi32(_mm256_castsi256_si128(energy), _mm256_extracti128_si256(energy, 1));
    largest = _mm_max_epu32(largest, _mm_add_epi32(half, _mm_shuffle_epi32(half, 0x4e)));
  }
  return LargestOfFour(largest);
}

// One chunk of a panel.
struct WeightChunk {
  const std::uint32_t *lines;
  Index num_words;
  alignas(32) std::uint32_t negated_sums[kPanelCols];  // Of each 16-bit lane's weights.
  std::uint32_t energy;                                // The largest of a lane.

  JEBENA_IN_AVX2 void Measure() {
    __m256i largest = _mm256_setzero_si256();
    for (Index col = 0; col < kPanelCols; col += 8) {
      __m256i sums = _mm256_setzero_si256(), squares = sums;
#pragma GCC unroll 4
      for (Index k = 0; k < num_words; ++k) {
        const __m256i w = dots::Load256(lines + k * kPanelCols + col), size = _mm256_abs_epi8(w);
        sums = _mm256_sub_epi16(sums, _mm256_maddubs_epi16(_mm256_set1_epi8(1), w));
        squares = _mm256_adds_epu16(squares, _mm256_maddubs_epi16(size, size));
      }
      _mm256_store_si256(reinterpret_cast<__m256i *>(negated_sums + col), sums);
      largest = _mm256_max_epu16(largest, squares);
    }
    const __m128i half =
        _mm_max_epu16(_mm256_castsi256_si128(largest), _mm256_extracti128_si256(largest, 1));
    energy = LargestOfFour(_mm_srli_epi32(_mm_max_epu16(half, _mm_slli_epi32(half, 16)), 16));
    if (energy == 0xffff) energy = kEnergyLimit;  // The sum saturated.
  }
};

JEBENA_IN_AVX2 void AddToSums(__m256i terms, std::uint32_t *sums) {
  _mm256_store_si256(reinterpret_cast<__m256i *>(sums),
                     _mm256_add_epi32(terms, dots::Load256(sums)));
}

// `zeros` has each row's zero in both halves of a word.
template <Index kRows>
JEBENA_IN_AVX2 void AddInShortSums(const std::uint32_t *x, const std::uint32_t *zeros,
                                   const WeightChunk &w, std::uint32_t *sums) {
  __m256i lanes[kRows][2];
#pragma GCC unroll 6
  for (Index r = 0; r < kRows; ++r) {
    const __m256i zero = dots::Broadcast256(zeros + r);
    lanes[r][0] = _mm256_mullo_epi16(zero, dots::Load256(w.negated_sums));
    lanes[r][1] = _mm256_mullo_epi16(zero, dots::Load256(w.negated_sums + 8));
  }
  const std::uint32_t *lines = w.lines;
#pragma GCC unroll 16
  for (Index k = 0; k < kLineWords; ++k) {
    const __m256i left = dots::Load256(lines + k * kPanelCols);
    const __m256i right = dots::Load256(lines + k * kPanelCols + 8);
#pragma GCC unroll 6
    for (Index r = 0; r < kRows; ++r) {
      // Assembly, since the compiler would reorder the sums and run out of registers.
      __m256i inputs, products;
      asm("vbroadcastss %[x], %[inputs]\n\t"
          "vpmaddubsw %[left], %[inputs], %[products]\n\t"
          "vpmaddubsw %[right], %[inputs], %[inputs]\n\t"
          "vpaddw %[products], %[first], %[first]\n\t"
          "vpaddw %[inputs], %[second], %[second]"
          : [first] "+x"(lanes[r][0]), [second] "+x"(lanes[r][1]), [inputs] "=&x"(inputs),
            [products] "=&x"(products)
          : [x] "m"(x[r * kLineWords + k]), [left] "x"(left), [right] "x"(right));
    }
  }
#pragma GCC unroll 12
  for (Index v = 0; v < 2 * kRows; ++v)
    AddToSums(_mm256_madd_epi16(lanes[v / 2][v % 2], _mm256_set1_epi16(1)), sums + 8 * v);
}

template <Index kRows>
JEBENA_IN_AVX2 void AddInLongSums(const std::uint32_t *x, const std::uint32_t *zeros,
                                  const WeightChunk &w, std::uint32_t *sums) {
  dots::Avx2::Sums totals[2 * kRows];
#pragma GCC unroll 6
  for (Index v = 0; v < 2 * kRows; ++v)
    totals[v] = reinterpret_cast<dots::Avx2::Sums>(_mm256_madd_epi16(
        dots::Broadcast256(zeros + v / 2), dots::Load256(w.negated_sums + v % 2 * 8)));
  for (Index k = 0; k < w.num_words; k += dots::Avx2::kWords) {
#pragma GCC unroll 6
    for (Index v = 0; v < 2 * kRows; ++v)
      dots::Avx2::Add(x + v / 2 * kLineWords + k, w.lines + k * kPanelCols + v % 2 * 8, &totals[v]);
  }
#pragma GCC unroll 6
  for (Index v = 0; v < 2 * kRows; ++v)
    AddToSums(reinterpret_cast<__m256i>(totals[v]), sums + 8 * v);
}

template <Index kRows>
JEBENA_IN_AVX2 void AddTile(const std::uint32_t *x, const std::uint32_t *zeros,
                            std::uint64_t input_energy, const WeightChunk &w, std::uint32_t *sums) {
  if (input_energy * w.energy < kEnergyLimit && w.num_words == kLineWords)
    return AddInShortSums<kRows>(x, zeros, w, sums);
  constexpr Index kAtOnce = std::min<Index>(kRows, 3);
  for (Index r = 0; r < kRows; r += kAtOnce)
    AddInLongSums<kAtOnce>(x + r * kLineWords, zeros + r, w, sums + r * kPanelCols);
}

}  // namespace

__attribute__((target(JEBENA_AVX2), flatten)) void MultiplyWithShortSums(
    const PanelProduct &product) {
  const PackedRows rows = product.rows;
  const Index num_tiles = DivideRoundingUp(rows.num_rows, kShortSumRows);
  std::vector<std::uint32_t> energies(rows.NumChunks() * num_tiles);
  for (Index i = 0; i < Size(energies); ++i) {
    const Index row = i % num_tiles * kShortSumRows;
    energies[i] = InputEnergy(rows.Line(row, i / num_tiles), product.zeros + row,
                              std::min(kShortSumRows, rows.num_rows - row));
  }
  std::uint32_t zeros[kMaxPanelRows] = {};
  for (Index row = 0; row < rows.num_rows; ++row) zeros[row] = (product.zeros[row] & 255) * 0x10001;

  alignas(64) std::uint32_t sums[kMaxPanelRows * kPanelCols];
  for (Index panel = 0; panel < product.num_panels; ++panel) {
    std::fill_n(sums, RoundUp(rows.num_rows, 2) * kPanelCols, 0);
    Lookahead ahead = product.ahead({panel, 1});
    ahead.SpreadOver(Size(energies));
    for (Index chunk = 0; chunk < rows.NumChunks(); ++chunk) {
      WeightChunk w{product.Panel(panel) + chunk * kLineWords * kPanelCols,
                    std::min(kLineWords, rows.num_words - chunk * kLineWords),
                    {},
                    0};
      w.Measure();
      const std::uint32_t *x = rows.Line(0, chunk), *energy = &energies[chunk * num_tiles];
      Index row = 0;
      for (; row + kShortSumRows <= rows.num_rows; row += kShortSumRows) {
        ahead.Step();
        AddTile<kShortSumRows>(x + row * kLineWords, zeros + row, *energy++, w,
                               sums + row * kPanelCols);
      }
      if (row < rows.num_rows) ahead.Step();
      for (; row < rows.num_rows; row += 2)
        AddTile<2>(x + row * kLineWords, zeros + row, *energy, w, sums + row * kPanelCols);
    }
    product.finish({panel, 1}, sums, kPanelCols);
  }
}

}  // namespace jebena

#undef JEBENA_IN_AVX2

#endif
