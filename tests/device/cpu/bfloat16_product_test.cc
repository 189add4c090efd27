#include <gtest/gtest.h>

#include <cmath>

#include "base/parallel.h"
#include "base/random.h"
#include "support/tensors.h"

namespace jebena {
namespace {

// A factor with a margin in each row, stored in either type.
struct StoredFactor {
  StoredFactor(Index num_rows, Index num_cols, bool transposed, bool is_narrow, int seed) {
    const Index height = transposed ? num_cols : num_rows, width = transposed ? num_rows : num_cols;
    floats.resize(height * (width + 3));
    for (Index i = 0; i < Size(floats); ++i) floats[i] = RandomKey(seed).Normal(i);
    narrow.resize(floats.size());
    std::copy(floats.begin(), floats.end(), narrow.begin());
    matrix = {floats.data(), ElementType::kFloat32, height, width, width + 3};
    matrix.precision = ElementType::kBfloat16;
    if (is_narrow) matrix = {narrow.data(), ElementType::kBfloat16, height, width, width + 3};
    if (transposed) matrix = matrix.Transposed();
  }

  double Rounded(Index row, Index col) const {
    return narrow[matrix.transposed ? col * matrix.stride + row : row * matrix.stride + col];
  }

  std::vector<float> floats;
  std::vector<Bfloat16> narrow;
  MatrixRef matrix;
};

// Variant bits: a transposed, b transposed, a narrow, b narrow, and accumulate with a bias.
std::vector<float> CheckedBfloat16Product(Index m, Index n, Index k, int variant) {
  const StoredFactor a(m, k, variant & 1, variant & 4, 1), b(k, n, variant & 2, variant & 8, 2);
  const bool adds = variant & 16;
  std::vector<float> c(m * (n + 1), 5), bias(n);
  for (Index j = 0; j < n; ++j) bias[j] = static_cast<float>(j % 7);
  CpuDevice().Multiply({a.matrix, b.matrix, MatrixRef{c.data(), ElementType::kFloat32, m, n, n + 1},
                        adds, adds ? bias.data() : nullptr});
  const Index step = 1 + m * n * k / 30000;
  for (Index place = Size(c) - 1; place >= 0; place -= place > Size(c) - 3 ? 1 : step) {
    const Index i = place / (n + 1), j = place % (n + 1);
    double expected = j == n ? 5 : adds ? 5 + bias[j] : 0;
    for (Index l = 0; j < n && l < k; ++l) expected += a.Rounded(i, l) * b.Rounded(l, j);
    EXPECT_NEAR(c[place], expected, 1e-5 * std::sqrt(k + 1))
        << m << "x" << n << "x" << k << ", variant " << variant << ", at " << i << ", " << j;
  }
  return c;
}

TEST(Bfloat16Product, RoundsTheFactorsAndSumsInFloat32) {
  constexpr Index kSizes[][3] = {{0, 4, 3},     {3, 0, 3},    {3, 4, 0},    {1, 1, 1},
                                 {16, 32, 64},  {19, 17, 35}, {211, 5, 33}, {7, 500, 512},
                                 {100, 50, 40}, {9, 17, 1100}};
  OnCpu([&](Device & /*device*/) {
    for (const auto &[m, n, k] : kSizes)
      for (int variant = 0; variant < 32; ++variant) CheckedBfloat16Product(m, n, k, variant);
  });
}

TEST(Bfloat16Product, HasTheSameBitsWithAnyThreads) {
  for (const int variant : {0, 17, 6}) {
    SetNumThreads(1);
    const std::vector<float> alone = CheckedBfloat16Product(130, 150, 2100, variant);
    SetNumThreads(3);
    EXPECT_EQ(CheckedBfloat16Product(130, 150, 2100, variant), alone);
  }
  SetNumThreads(0);
}

TEST(Bfloat16Product, PassesOnEveryNan) {
  for (const std::uint32_t bits : {0x7fffffffU, 0xffffffffU, 0x7f800001U}) {
    float a = BitCast<float>(bits), b = 1, c = 0;
    const auto scalar = [](float *value) {
      return MatrixRef{value, ElementType::kFloat32, 1, 1, 1, false, ElementType::kBfloat16};
    };
    CpuDevice().Multiply({scalar(&a), scalar(&b), scalar(&c)});
    EXPECT_TRUE(std::isnan(c)) << bits;
  }
}

}  // namespace
}  // namespace jebena
