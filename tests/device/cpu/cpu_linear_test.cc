#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/parallel.h"
#include "base/random.h"
#include "device/linear_product.h"
#include "support/tensors.h"

namespace jebena {
namespace {

struct LinearCase {
  LinearCase(Index rows, Index inputs, Index outputs)
      : num_rows(rows),
        num_inputs(inputs),
        num_outputs(outputs),
        x(Draw(rows * inputs, 1)),
        weight(Draw(outputs * inputs, 2)),
        bias(Draw(outputs, 3)) {}

  static std::vector<float> Draw(Index count, int seed) {
    std::vector<float> values(count);
    for (Index i = 0; i < count; ++i) values[i] = RandomKey(seed).Normal(i);
    return values;
  }

  Int8Matrix Quantized() const {
    return Int8Matrix::Quantize(weight.data(), num_outputs, num_inputs);
  }

  Bfloat16Matrix Rounded() const {
    return Bfloat16Matrix::Round(weight.data(), num_outputs, num_inputs);
  }

  // Of the rows from `first` on.
  template <class Weight>
  std::vector<float> Run(const Weight &w, Index first = 0) const {
    constexpr Index kGuard = 64;
    std::vector<float> y((num_rows - first) * num_outputs + kGuard, 77);
    const auto matrix = [](const float *data, Index rows, Index cols) {
      return MatrixRef{const_cast<float *>(data), ElementType::kFloat32, rows, cols, cols};
    };
    PackedWeight packed;
    if constexpr (std::is_pointer_v<Weight>) {
      packed.matrix = matrix(w, num_outputs, num_inputs);
    } else {
      packed.matrix = w;
    }
    LinearProduct product{matrix(x.data() + first * num_inputs, num_rows - first, num_inputs),
                          matrix(y.data(), num_rows - first, num_outputs), &packed,
                          bias.empty() ? nullptr : bias.data(), num_rows - first};
    if (adjust) adjust(&product);
    CpuDevice().Project(product);
    EXPECT_EQ(std::count(y.end() - kGuard, y.end(), 77), kGuard);
    y.resize(y.size() - kGuard);
    return y;
  }

  std::vector<float> Expected(const std::vector<float> &w) const {
    std::vector<float> y;
    for (Index i = 0; i < num_rows; ++i) {
      for (Index j = 0; j < num_outputs; ++j) {
        double sum = bias.empty() ? 0 : bias[j];
        for (Index k = 0; k < num_inputs; ++k)
          sum += double{x[i * num_inputs + k]} * w[j * num_inputs + k];
        y.push_back(static_cast<float>(sum));
      }
    }
    return y;
  }

  Index num_rows, num_inputs, num_outputs;
  std::vector<float> x, weight, bias;
  std::function<void(LinearProduct *)> adjust;
};

// Every kind of edge of a tile, a panel and a block.
void ForEachLinearCase(const std::function<void(LinearCase)> &check) {
  OnCpu([&](Device & /*device*/) {
    for (const Index rows : {0, 1, 2, 3, 4, 5, 8, 16, 27, 49, 199, 261}) {
      for (const auto &[inputs, outputs] :
           {std::pair{0, 3}, {1, 1}, {7, 16}, {8, 25}, {21, 6}, {36, 83}, {70, 40}}) {
        SCOPED_TRACE(ShapeText({rows, inputs, outputs}));
        LinearCase linear(rows, inputs, outputs);
        if (rows % 3 == 2) linear.bias.clear();
        check(linear);
      }
    }
  });
}

TEST(CpuLinear, Float32MatchesTheDefinition) {
  ForEachLinearCase([](const LinearCase &linear) {
    EXPECT_TRUE(AllNear(linear.Run(linear.weight.data()), linear.Expected(linear.weight), 2e-5));
  });
}

TEST(CpuLinear, Bfloat16RoundsBothFactorsAndNothingElse) {
  ForEachLinearCase([](LinearCase linear) {
    const Bfloat16Matrix matrix = linear.Rounded();
    const std::vector<float> y = linear.Run(matrix);
    for (std::vector<float> *values : {&linear.x, &linear.weight})
      for (float &value : *values) value = Bfloat16() = value;
    EXPECT_EQ(matrix.Widen(), linear.weight);
    EXPECT_TRUE(AllNear(y, linear.Expected(linear.weight), 2e-5));
  });
}

TEST(CpuLinear, TakesOverTheOpsOnEitherSide) {
  ForEachLinearCase([](const LinearCase &linear) {
    const std::vector<float> residual = LinearCase::Draw(linear.num_rows * linear.num_outputs, 5);
    LinearCase fused = linear;
    std::fill(fused.x.begin(), fused.x.end(), 0.0f);
    fused.adjust = [&](LinearProduct *product) {
      product->compute_x = [&](Index first, Index count, float *rows) {
        std::copy_n(linear.x.data() + first * linear.num_inputs, count * linear.num_inputs, rows);
      };
      product->residual = residual.data();
      product->scale = 0.5f;
    };
    const auto check = [&](const auto &weight) {
      std::vector<float> expected = linear.Run(weight);
      for (Index i = 0; i < Size(expected); ++i) expected[i] = residual[i] + 0.5f * expected[i];
      EXPECT_EQ(fused.Run(weight), expected);
    };
    check(linear.Quantized());
    check(linear.Rounded());
  });
}

TEST(CpuLinear, Int8IsExactForInputsThatNeedNoRounding) {
  ForEachLinearCase([](LinearCase linear) {
    // Each row spans 254 steps, with a step and a zero of its own.
    for (Index i = 0; i < Size(linear.x); ++i) {
      const Index row = i / linear.num_inputs, k = i % linear.num_inputs;
      const Index level = k < 2 ? 254 * (1 - k) : RandomKey(4).Below(255, i);
      linear.x[i] = static_cast<float>((level - row * 50 % 255) * (1 + row % 3)) / 256;
    }
    const Int8Matrix matrix = linear.Quantized();
    EXPECT_TRUE(AllNear(linear.Run(matrix), linear.Expected(matrix.Dequantize()), 2e-5));
  });
}

TEST(CpuLinear, Int8DoesNotSaturate) {
  // Each output has one of the 256 patterns of signs, and each row one of highest and lowest
  // levels.
  LinearCase linear(256, 8, 256);
  for (Index i = 0; i < Size(linear.x); ++i) {
    const bool is_set = ((i / 8 >> i % 8) & 1) != 0;
    linear.x[i] = is_set ? 1 : 0;
    linear.weight[i] = is_set ? 1 : -1;
  }
  OnCpu([&](Device & /*device*/) {
    const Int8Matrix matrix = linear.Quantized();
    EXPECT_TRUE(AllNear(linear.Run(matrix), linear.Expected(matrix.Dequantize()), 2e-5));
  });
}

TEST(CpuLinear, Int8KeepsRowsAndOutputsOfAnyScaleToTwoPercent) {
  LinearCase linear(12, 256, 96);
  linear.bias.clear();
  const auto scale = [](Index i) { return std::pow(100.0f, static_cast<float>(i % 5 - 2)); };
  for (Index i = 0; i < Size(linear.x); ++i) linear.x[i] *= scale(i / 256);
  for (Index i = 0; i < Size(linear.weight); ++i) linear.weight[i] *= scale(i / 256);
  const std::vector<float> y = linear.Run(linear.Quantized()),
                           exact = linear.Expected(linear.weight);
  double squares = 0;
  for (Index i = 0; i < Size(y); ++i)
    squares += std::pow((y[i] - exact[i]) / (16 * scale(i / 96) * scale(i % 96)), 2);
  EXPECT_LT(std::sqrt(squares / Size(y)), 0.02);
}

TEST(CpuLinear, ARowHasTheSameBitsInAnyBatchAndWithAnyThreads) {
  const LinearCase linear(250, 420, 300);
  const auto check = [&](const auto &weight, const std::vector<Index> &batch_sizes) {
    SetNumThreads(1);
    const std::vector<float> whole = linear.Run(weight);
    SetNumThreads(3);
    for (const Index size : batch_sizes)
      EXPECT_EQ(linear.Run(weight, 250 - size), std::vector(whole.end() - size * 300, whole.end()));
  };
  OnCpu([&](Device & /*device*/) {
    check(linear.weight.data(), {250, 150, 41, 8, 5});
    check(linear.Quantized(), {250, 41, 8, 5, 1});
    check(linear.Rounded(), {250, 41, 8, 5, 1});
  });
  SetNumThreads(0);
}

TEST(CpuLinear, Int8PassesOnZerosAndWhatIsNotFinite) {
  LinearCase linear(5, 40, 20);
  std::fill_n(linear.x.begin(), 40, 0.0f);
  std::fill_n(linear.weight.begin(), 40, 0.0f);
  linear.x[40 + 3] = std::numeric_limits<float>::quiet_NaN();
  linear.x[80 + 39] = -std::numeric_limits<float>::quiet_NaN();
  linear.x[120] = std::numeric_limits<float>::infinity();
  OnCpu([&](Device & /*device*/) {
    const std::vector<float> y = linear.Run(linear.Quantized());
    EXPECT_EQ(std::vector(y.begin(), y.begin() + 20), linear.bias);
    for (Index i = 20; i < 100; ++i) EXPECT_EQ(std::isfinite(y[i]), i >= 80) << i;
    EXPECT_EQ(y[80], linear.bias[0]);
  });
}

}  // namespace
}  // namespace jebena
