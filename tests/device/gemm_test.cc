#include "base/parallel.h"
#include "base/random.h"
#include "support/tensors.h"

namespace jebena {
namespace {

struct ProductCase {
  Index m, n, k;
};

// Variant bits: a transposed, b transposed, accumulate, bias. Operands are blocks of wider
// matrices.
std::vector<float> CheckedProduct(const ProductCase &size, int variant) {
  Device &device = CpuDevice();
  const bool ta = variant & 1, tb = variant & 2, accumulate = variant & 4, has_bias = variant & 8;
  const auto [m, n, k] = size;
  const Tensor a = RandomTensor(device, {ta ? k : m, (ta ? m : k) + 3}, 1),
               b = RandomTensor(device, {tb ? n : k, (tb ? k : n) + 1}, 2);
  const Tensor c = RandomTensor(device, {m, n + 2}, 3), bias = RandomTensor(device, {n}, 4);
  const auto block = [](const Tensor &x, Index margin, bool transposed) {
    const MatrixRef matrix = x.AsMatrix().Cols(margin, x.NumCols() - margin);
    return transposed ? matrix.Transposed() : matrix;
  };
  const std::vector<float> av = a.ToHost(), bv = b.ToHost(), before = c.ToHost(),
                           biases = bias.ToHost();
  device.Multiply({block(a, 3, ta), block(b, 1, tb), block(c, 2, false), accumulate,
                   has_bias ? bias.Data() : nullptr});

  std::vector<float> after = c.ToHost();
  const Index lda = a.NumCols(), ldb = b.NumCols();
  for (Index probe = 0; m > 0 && probe < 60; ++probe) {
    const Index i = probe == 0 ? m - 1 : probe * 7919 % m,
                col = probe == 0 ? n + 1 : probe * 104729 % (n + 2), j = col - 2;
    double expected = j < 0 || accumulate ? before[i * (n + 2) + col] : 0;
    for (Index l = 0; j >= 0 && l < k; ++l)
      expected += double{av[3 + (ta ? l * lda + i : i * lda + l)]} *
                  bv[1 + (tb ? j * ldb + l : l * ldb + j)];
    if (j >= 0 && has_bias) expected += biases[j];
    EXPECT_NEAR(after[i * (n + 2) + col], expected, 1e-3)
        << m << "x" << n << "x" << k << ", variant " << variant;
  }
  return after;
}

TEST(Gemm, MatchesThePlainSumForEveryKindOfCut) {
  const ProductCase cases[] = {{0, 4, 3},      {3, 0, 3},     {3, 4, 0},
                               {1, 1, 1},      {5, 7, 3},     {1100, 30, 40},
                               {20, 1100, 50}, {9, 17, 5000}, {50, 300, 800}};
  OnCpu([&](Device & /*device*/) {
    for (const ProductCase &size : cases)
      for (int variant = 0; variant < 16; ++variant) CheckedProduct(size, variant);
  });
}

// Whole numbers make every sum exact, so each element can be compared, and the margins too.
TEST(Gemm, FillsEveryEdgeOfATileExactly) {
  const auto numbers = [](Index count, int seed) {
    std::vector<float> values(count);
    for (Index i = 0; i < count; ++i)
      values[i] = static_cast<float>(RandomKey(seed).Below(9, i) - 4);
    return values;
  };
  constexpr Index kSide = 80;
  const std::vector<float> av = numbers(kSide * kSide, 1), bv = numbers(kSide * kSide, 2);
  OnCpu([&](Device &device) {
    const Tensor a = Tensor::FromHost(device, {kSide, kSide}, av),
                 b = Tensor::FromHost(device, {kSide, kSide}, bv);
    for (int trial = 0; trial < 200; ++trial) {
      const RandomKey key = RandomKey(3).With(trial);
      const Index m = key.Below(40, 0), n = key.Below(trial % 3 == 0 ? kSide : 20, 1),
                  k = key.Below(kSide, 2);
      const bool ta = trial & 1, tb = trial & 2;
      const auto block = [](const Tensor &x, bool transposed, Index rows, Index cols) {
        return (transposed ? x.AsMatrix().Transposed() : x.AsMatrix()).Rows(0, rows).Cols(0, cols);
      };
      std::vector<float> expected(kSide * kSide, 77);
      const Tensor c = Tensor::FromHost(device, {kSide, kSide}, expected), other = c.Clone();
      std::vector<Gemm> products{{block(a, ta, m, k), block(b, tb, k, n), block(c, false, m, n)}};
      if (trial & 4) products.push_back({products[0].a, products[0].b, block(other, false, m, n)});
      device.MultiplyAll(products);
      for (Index at = 0; at < m * n; ++at) {
        const Index i = at / n, j = at % n;
        float &sum = expected[i * kSide + j] = 0;
        for (Index l = 0; l < k; ++l)
          sum += av[ta ? l * kSide + i : i * kSide + l] * bv[tb ? j * kSide + l : l * kSide + j];
      }
      ASSERT_TRUE(AllNear(c.ToHost(), expected, 0)) << "trial " << trial;
    }
  });
}

TEST(Gemm, BitsDoNotDependOnTheNumberOfThreads) {
  for (const ProductCase &size : {ProductCase{1100, 600, 70}, ProductCase{30, 40, 9000}}) {
    SetNumThreads(1);
    const std::vector<float> alone = CheckedProduct(size, 1);
    SetNumThreads(3);
    EXPECT_TRUE(AllNear(CheckedProduct(size, 1), alone, 0));
  }
  SetNumThreads(0);
}

TEST(Gemm, RefusesShapesThatDoNotFit) {
  const Tensor a = RandomTensor(CpuDevice(), {2, 3}, 1);
  EXPECT_THROW(CpuDevice().Multiply({a.AsMatrix(), a.AsMatrix(), a.AsMatrix()}), Bug);
}

}  // namespace
}  // namespace jebena
