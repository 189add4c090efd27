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
// These two sums are called energies here. A tile that fails the test is summed in halves of a
// chunk if those pass it, and else by dots::Avx2. So the integers are those of every other kernel.

#define JEBENA_IN_AVX2 __attribute__((target(JEBENA_AVX2), always_inline)) inline

namespace jebena {
namespace {

constexpr Index kShortSumRows = 6;  // Of a tile, which has one panel.
constexpr std::uint64_t kEnergyLimit = 1 << 30;

// The largest energy of a lane: over a whole chunk, and over either half of it.
struct Energies {
  std::uint32_t whole, half;
};

JEBENA_IN_AVX2 __m128i FoldedSum(__m256i energy) {
  const __m128i four =
      _mm_add_epi32(_mm256_castsi256_si128(energy), _mm256_extracti128_si256(energy, 1));
  return _mm_add_epi32(four, _mm_shuffle_epi32(four, 0x4e));
}

// Of one chunk of some rows.
JEBENA_IN_AVX2 Energies InputEnergies(const std::uint32_t *lines, const std::uint32_t *zeros,
                                      Index num_rows) {
  __m128i whole = _mm_setzero_si128(), half = whole;  // Elements 0 and 1 are the two lanes'.
  for (Index row = 0; row < num_rows; ++row) {
    const __m256i zero = _mm256_set1_epi16(static_cast<std::int16_t>(zeros[row]));
    const auto *bytes = reinterpret_cast<const __m128i *>(lines + row * kLineWords);
    __m256i squares[4];
    for (Index part = 0; part < 4; ++part) {
      const __m256i x = _mm256_sub_epi16(_mm256_cvtepu8_epi16(_mm_loadu_si128(bytes + part)), zero);
      squares[part] = _mm256_madd_epi16(x, x);
    }
    const __m128i first = FoldedSum(_mm256_add_epi32(squares[0], squares[1]));
    const __m128i second = FoldedSum(_mm256_add_epi32(squares[2], squares[3]));
    whole = _mm_max_epu32(whole, _mm_add_epi32(first, second));
    half = _mm_max_epu32(half, _mm_max_epu32(first, second));
  }
  return {std::max<std::uint32_t>(_mm_extract_epi32(whole, 0), _mm_extract_epi32(whole, 1)),
          std::max<std::uint32_t>(_mm_extract_epi32(half, 0), _mm_extract_epi32(half, 1))};
}

// Of unsigned sums of 16 bits. One that saturated passes no test.
JEBENA_IN_AVX2 std::uint32_t LargestEnergy(__m256i sums) {
  const __m128i eight =
      _mm_max_epu16(_mm256_castsi256_si128(sums), _mm256_extracti128_si256(sums, 1));
  const std::uint32_t shortfall =
      _mm_extract_epi16(_mm_minpos_epu16(_mm_xor_si128(eight, _mm_set1_epi32(-1))), 0);
  return shortfall == 0 ? kEnergyLimit : 0xffff - shortfall;
}

// One chunk of a panel.
struct WeightChunk {
  static constexpr Index kHalf = kLineWords / 2;

  const std::uint32_t *lines;
  Index num_words;
  // Of each lane's weights: in the first half, in the second, and in both.
  alignas(32) std::uint32_t negated_sums[3][kPanelCols];
  Energies energies{};

  JEBENA_IN_AVX2 WeightChunk(const std::uint32_t *first_line, Index count)
      : lines(first_line), num_words(count) {
    __m256i whole = _mm256_setzero_si256(), half = whole;
#pragma GCC unroll 2
    for (Index col = 0; col < kPanelCols; col += 8) {
      __m256i sums[2] = {}, squares[2] = {};
#pragma GCC unroll 16
      for (Index k = 0; k < kLineWords; ++k) {
        if (k % 2 == 0 && k == num_words) break;
        const __m256i w = dots::Load256(lines + k * kPanelCols + col), size = _mm256_abs_epi8(w);
        const Index h = k / kHalf;
        sums[h] = _mm256_sub_epi16(sums[h], _mm256_maddubs_epi16(_mm256_set1_epi8(1), w));
        squares[h] = _mm256_adds_epu16(squares[h], _mm256_maddubs_epi16(size, size));
      }
      StoreVector(sums[0], negated_sums[0] + col);
      StoreVector(sums[1], negated_sums[1] + col);
      StoreVector(_mm256_add_epi16(sums[0], sums[1]), negated_sums[2] + col);
      whole = _mm256_max_epu16(whole, _mm256_adds_epu16(squares[0], squares[1]));
      half = _mm256_max_epu16(half, _mm256_max_epu16(squares[0], squares[1]));
    }
    energies = {LargestEnergy(whole), LargestEnergy(half)};
  }
};

JEBENA_IN_AVX2 void AddToSums(__m256i terms, std::uint32_t *sums) {
  _mm256_store_si256(reinterpret_cast<__m256i *>(sums),
                     _mm256_add_epi32(terms, dots::Load256(sums)));
}

// `zeros` has each row's zero in both halves of a word. This is assembly because it needs all 16
// registers, which compilers spill. Row r's lanes are in ymm(r) and ymm(1r), and the weights in
// ymm6 and ymm7.
// clang-format off
#define JEBENA_ADD_IN_SHORT_SUMS(rows)                                                          \
  asm volatile(                                                                                 \
      ".irp r," rows "\n"                                                                       \
      "  vbroadcastss 4*\\r(%[zeros]), %%ymm8\n"                                                \
      "  vpmullw (%[negated]), %%ymm8, %%ymm\\r\n"                                              \
      "  vpmullw 32(%[negated]), %%ymm8, %%ymm1\\r\n"                                           \
      ".endr\n"                                                                                 \
      ".irp k,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n"                                          \
      ".if \\k < %c[words]\n"                                                                   \
      "  vmovdqu 64*\\k(%[w]), %%ymm6\n"                                                        \
      "  vmovdqu 64*\\k+32(%[w]), %%ymm7\n"                                                     \
      "  .irp r," rows "\n"                                                                     \
      "    vbroadcastss 64*\\r+4*\\k(%[x]), %%ymm8\n"                                           \
      "    vpmaddubsw %%ymm6, %%ymm8, %%ymm9\n"                                                 \
      "    vpmaddubsw %%ymm7, %%ymm8, %%ymm8\n"                                                 \
      "    vpaddw %%ymm9, %%ymm\\r, %%ymm\\r\n"                                                 \
      "    vpaddw %%ymm8, %%ymm1\\r, %%ymm1\\r\n"                                               \
      "  .endr\n"                                                                               \
      ".endif\n"                                                                                \
      ".endr\n"                                                                                 \
      "vbroadcastss %[ones], %%ymm8\n"                                                          \
      ".irp r," rows "\n"                                                                       \
      "  vpmaddwd %%ymm8, %%ymm\\r, %%ymm6\n"                                                   \
      "  vpmaddwd %%ymm8, %%ymm1\\r, %%ymm7\n"                                                  \
      "  vpaddd 320*\\r(%[sums]), %%ymm6, %%ymm6\n"                                              \
      "  vpaddd 320*\\r+32(%[sums]), %%ymm7, %%ymm7\n"                                           \
      "  vmovdqa %%ymm6, 320*\\r(%[sums])\n"                                                     \
      "  vmovdqa %%ymm7, 320*\\r+32(%[sums])\n"                                                  \
      ".endr"                                                                                   \
      :                                                                                         \
      : [x] "r"(x), [zeros] "r"(zeros), [w] "r"(w), [negated] "r"(negated_sums),                \
        [sums] "r"(sums), [ones] "m"(kOnes), [words] "i"(kWords)                                \
      : "memory", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", \
        "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15")
// clang-format on

template <Index kRows, Index kWords>
JEBENA_IN_AVX2 void AddInShortSums(
    const std::uint32_t *x, const std::uint32_t *zeros, const std::uint32_t *w,
    const std::uint32_t *negated_sums,
    std::uint32_t *sums) {  // NOLINT(readability-non-const-parameter)
  static constexpr std::uint32_t kOnes = 0x10001;
  static_assert((kRows == 6 || kRows == 2) && 4 * kSumsStride == 320);
  if constexpr (kRows == 6) {
    JEBENA_ADD_IN_SHORT_SUMS("0,1,2,3,4,5");
  } else {
    JEBENA_ADD_IN_SHORT_SUMS("0,1");
  }
}
#undef JEBENA_ADD_IN_SHORT_SUMS

template <Index kRows>
__attribute__((target(JEBENA_AVX2), flatten, noinline)) void AddInLongSums(
    const std::uint32_t *x, const std::uint32_t *zeros, const WeightChunk &w, std::uint32_t *sums) {
  dots::Avx2::Sums totals[2 * kRows];
#pragma GCC unroll 6
  for (Index v = 0; v < 2 * kRows; ++v)
    totals[v] = reinterpret_cast<dots::Avx2::Sums>(_mm256_madd_epi16(
        dots::Broadcast256(zeros + v / 2), dots::Load256(w.negated_sums[2] + v % 2 * 8)));
#pragma GCC unroll 8
  for (Index k = 0; k < kLineWords; k += dots::Avx2::kWords) {
    if (k == w.num_words) break;
#pragma GCC unroll 6
    for (Index v = 0; v < 2 * kRows; ++v)
      dots::Avx2::Add(x + v / 2 * kLineWords + k, w.lines + k * kPanelCols + v % 2 * 8, &totals[v]);
  }
#pragma GCC unroll 6
  for (Index v = 0; v < 2 * kRows; ++v)
    AddToSums(reinterpret_cast<__m256i>(totals[v]), sums + v / 2 * kSumsStride + v % 2 * 8);
}

template <Index kRows>
JEBENA_IN_AVX2 void AddTile(const std::uint32_t *x, const std::uint32_t *zeros, Energies inputs,
                            const WeightChunk &w, std::uint32_t *sums) {
  const auto fits = [&](std::uint64_t of_inputs, std::uint64_t of_weights) {
    return of_inputs * of_weights < kEnergyLimit && w.num_words == kLineWords;
  };
  if (fits(inputs.whole, w.energies.whole))
    return AddInShortSums<kRows, kLineWords>(x, zeros, w.lines, w.negated_sums[2], sums);
  if (fits(inputs.half, w.energies.half)) {
    constexpr Index kHalf = WeightChunk::kHalf;
    AddInShortSums<kRows, kHalf>(x, zeros, w.lines, w.negated_sums[0], sums);
    return AddInShortSums<kRows, kHalf>(x + kHalf, zeros, w.lines + kHalf * kPanelCols,
                                        w.negated_sums[1], sums);
  }
  constexpr Index kAtOnce = std::min<Index>(kRows, 3);
  for (Index r = 0; r < kRows; r += kAtOnce)
    AddInLongSums<kAtOnce>(x + r * kLineWords, zeros + r, w, sums + r * kSumsStride);
}

class ShortSums {
 public:
  __attribute__((target(JEBENA_AVX2))) explicit ShortSums(const PanelProduct &product)
      : product_(product),
        num_tiles_(DivideRoundingUp(product.rows.num_rows, kShortSumRows)),
        energies_(product.rows.NumChunks() * num_tiles_) {
    const PackedRows &rows = product.rows;
    Energies *energy = energies_.data();
    for (Index chunk = 0; chunk < rows.NumChunks(); ++chunk) {
      for (Index row = 0; row < rows.num_rows; row += kShortSumRows)
        *energy++ = InputEnergies(rows.Line(row, chunk), product.zeros + row,
                                  std::min(kShortSumRows, rows.num_rows - row));
    }
    for (Index row = 0; row < rows.num_rows; ++row)
      zeros_[row] = (product.zeros[row] & 255) * 0x10001;
  }

  // A chunk of the panel stays in the first-level cache, and so do the sums, while the rows go by.
  __attribute__((target(JEBENA_AVX2))) void Multiply(Index panel, Lookahead ahead,
                                                     std::uint32_t *sums) const {
    const PackedRows rows = product_.rows;
    for (Index row = 0; row < RoundUp(rows.num_rows, 2); ++row)
      std::fill_n(sums + row * kSumsStride, kPanelCols, 0);
    const Index middle = num_tiles_ / 2 * kShortSumRows;
    ahead.SpreadOver(2 * rows.NumChunks());
    for (Index chunk = 0; chunk < rows.NumChunks(); ++chunk) {
      const WeightChunk w(product_.Panel(panel) + chunk * kLineWords * kPanelCols,
                          std::min(kLineWords, rows.num_words - chunk * kLineWords));
      const std::uint32_t *x = rows.Line(0, chunk);
      const Energies *energy = &energies_[chunk * num_tiles_];
      Index row = 0;
      for (; row + kShortSumRows <= rows.num_rows; row += kShortSumRows) {
        if (row == middle) ahead.Step();
        AddTile<kShortSumRows>(x + row * kLineWords, zeros_ + row, *energy++, w,
                               sums + row * kSumsStride);
      }
      ahead.Step();
      for (; row < rows.num_rows; row += 2)
        AddTile<2>(x + row * kLineWords, zeros_ + row, *energy, w, sums + row * kSumsStride);
    }
  }

 private:
  const PanelProduct &product_;
  Index num_tiles_;
  std::vector<Energies> energies_;  // [chunks, tiles]
  std::uint32_t zeros_[kMaxPanelRows] = {};
};

}  // namespace

void MultiplyWithShortSums(const PanelProduct &product) {
  const ShortSums kernel(product);
  product.ForEachStrip(1, [&](const Strip &strip, const Lookahead &ahead, std::uint32_t *sums) {
    kernel.Multiply(strip.first_panel, ahead, sums);
  });
}

}  // namespace jebena

#undef JEBENA_IN_AVX2

#endif
