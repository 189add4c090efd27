#include "device/cpu/panels/panel_product.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>

#include "base/random.h"

// Every kernel that this processor runs, and not only the fastest, against the plain sum.

namespace jebena {
namespace {

struct PanelCase {
  PanelCase(Index num_rows, Index num_words, Index num_panels, Index word_step)
      : rows{nullptr, num_rows, num_words},
        words_per_panel(RoundUp(num_words, word_step)),
        num_cols(num_panels * kPanelCols),
        row_words(rows.NumBytes() / 4),
        panels(words_per_panel * num_cols),
        zeros(num_rows) {
    rows.words = row_words.data();
  }

  // Each factor's term k, as an element of 1 or 2 bytes.
  template <class Term>
  Term &Input(Index row, Index k) const {
    constexpr Index kPerLine = 4 * kLineWords / sizeof(Term);
    return reinterpret_cast<Term *>(rows.Line(row, k / kPerLine))[k % kPerLine];
  }
  template <class Term>
  Term &Weight(Index col, Index k) {
    constexpr Index kPerWord = 4 / sizeof(Term);
    std::uint32_t *word = &panels[(col / kPanelCols * words_per_panel + k / kPerWord) * kPanelCols +
                                  col % kPanelCols];
    return reinterpret_cast<Term *>(word)[k % kPerWord];
  }

  template <class Sum>
  std::vector<Sum> Run(const PanelKernel &kernel) const {
    std::vector<Sum> result(rows.num_rows * num_cols, 77);
    kernel.multiply({rows, panels.data(), num_cols / kPanelCols, words_per_panel, zeros.data(),
                     [&](const Strip &) { return Lookahead(panels.data(), 4 * Size(panels)); },
                     [&](const Strip &strip, const void *sums) {
                       for (Index i = 0; i < rows.num_rows; ++i)
                         std::memcpy(&result[i * num_cols + strip.first_panel * kPanelCols],
                                     static_cast<const char *>(sums) + 4 * i * kSumsStride,
                                     4 * strip.num_panels * kPanelCols);
                     }});
    return result;
  }

  PackedRows rows;
  Index words_per_panel, num_cols;
  std::vector<std::uint32_t> row_words, panels, zeros;
};

// Rows, words and panels.
constexpr std::array<Index, 3> kPanelShapes[] = {{1, 2, 1},   {3, 16, 2},  {7, 18, 3},  {17, 48, 1},
                                                 {35, 30, 2}, {47, 64, 3}, {192, 32, 5}};

// The inputs lie within `reach` levels of their row's zero, and the weights within `size` of 0.
// With `aligned`, all are at those extremes, so that every product is positive.
void CheckInt8Kernel(const PanelKernel &kernel, const std::array<Index, 3> &shape, Index reach,
                     Index size, bool aligned) {
  PanelCase product(shape[0], RoundUp(shape[1], kernel.word_step), shape[2], 1);
  const Index num_terms = 4 * product.rows.num_words;
  const auto draw = [&](int seed, Index i, Index limit) {
    return aligned ? limit : RandomKey(seed).Below(2 * limit + 1, i) - limit;
  };
  for (Index i = 0; i < product.num_cols * num_terms; ++i)
    product.Weight<std::int8_t>(i / num_terms, i % num_terms) =
        static_cast<std::int8_t>(draw(1, i, size));
  std::vector<std::int32_t> expected(shape[0] * product.num_cols);
  for (Index row = 0; row < shape[0]; ++row) {
    const Index zero = row * 37 % 200;
    product.zeros[row] = zero;
    for (Index k = 0; k < num_terms; ++k) {
      const Index level = std::clamp<Index>(zero + draw(2, row * num_terms + k, reach), 0, 255);
      product.Input<std::uint8_t>(row, k) = level - kernel.input_offset;
      const Index x = level - kernel.input_offset - (kernel.subtracts_zero ? zero : 0);
      for (Index col = 0; col < product.num_cols; ++col)
        expected[row * product.num_cols + col] +=
            static_cast<std::int32_t>(x * product.Weight<std::int8_t>(col, k));
    }
  }
  EXPECT_EQ(product.Run<std::int32_t>(kernel), expected)
      << kernel.name << ": " << shape[0] << " rows, reach " << reach << ", size " << size;
}

TEST(PanelKernels, GiveExactSumsInInt8) {
  for (const PanelKernel &kernel : Int8Kernels()) {
    for (const auto &shape : kPanelShapes) {
      for (const Index reach : {20, 60, 255}) CheckInt8Kernel(kernel, shape, reach, 32, false);
      // 32 terms of 31 x 33 fit in 16 bits, and of 32 x 32 just do not. Likewise for 16 of twice
      // that.
      CheckInt8Kernel(kernel, shape, 66, 31, true);
      CheckInt8Kernel(kernel, shape, 64, 32, true);
      CheckInt8Kernel(kernel, shape, 33, 31, true);
      CheckInt8Kernel(kernel, shape, 32, 32, true);
      CheckInt8Kernel(kernel, shape, 255, -32, true);
    }
  }
}

// Small whole numbers make every sum exact, in any order.
TEST(PanelKernels, GiveExactSumsInBfloat16) {
  const auto draw = [](int seed, Index i) {
    return static_cast<float>(RandomKey(seed).Below(201, i) - 100);
  };
  for (const PanelKernel &kernel : Bfloat16Kernels()) {
    for (const auto &[num_rows, even_words, num_panels] : kPanelShapes) {
      const Index num_terms = 2 * (even_words - num_rows % 2);
      PanelCase product(num_rows, num_terms / 2, num_panels, kLineWords);
      std::vector<float> expected(num_rows * product.num_cols);
      for (Index k = 0; k < num_terms; ++k) {
        for (Index i = 0; i < Size(expected); ++i) {
          const Index row = i / product.num_cols, col = i % product.num_cols;
          const float x = draw(1, row * num_terms + k), w = draw(2, col * num_terms + k);
          product.Input<Bfloat16>(row, k) = x;
          product.Weight<Bfloat16>(col, k) = w;
          expected[i] += x * w;
        }
      }
      EXPECT_EQ(product.Run<float>(kernel), expected) << kernel.name << ": " << num_rows << " rows";
    }
  }
}

}  // namespace
}  // namespace jebena
