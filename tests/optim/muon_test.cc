#include <Eigen/Core>
#include <cmath>

#include "optim/orthogonalize.h"
#include "optim/scaled_adam.h"
#include "support/tensors.h"

namespace jebena {
namespace {

using RowMajor = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

RowMajor OnHost(const Tensor &matrix) {
  std::vector<float> values = matrix.ToHost();
  return Eigen::Map<RowMajor>(values.data(), matrix.NumRows(), matrix.NumCols());
}

// Singular vectors that are columns of two reflections, and values from `scale` to a thirtieth.
struct KnownMatrix {
  KnownMatrix(Index num_rows, Index num_cols, float scale)
      : left(Reflection(num_rows, 1)), right(Reflection(num_cols, 2)) {
    RowMajor diagonal = RowMajor::Zero(num_rows, num_cols);
    const Index rank = std::min(num_rows, num_cols);
    for (Index i = 0; i < rank; ++i)
      diagonal(i, i) = scale * std::pow(30.0f, -static_cast<float>(i) / static_cast<float>(rank));
    values = left * diagonal * right;
  }
  static RowMajor Reflection(Index size, int seed) {
    const RowMajor normal = OnHost(RandomTensor(CpuDevice(), {size, 1}, seed)).normalized();
    return RowMajor::Identity(size, size) - 2 * normal * normal.transpose();
  }
  Tensor On(Device &device) const {
    return Tensor::FromHost(device, {values.rows(), values.cols()},
                            std::vector(values.data(), values.data() + values.size()));
  }

  RowMajor left, right, values;
};

TEST_ON_EACH_DEVICE(Orthogonalize, KeepsTheSingularVectorsAndEvensOutTheValues) {
  const std::vector<KnownMatrix> known{{12, 30, 1e-12f}, {30, 12, 1e6f}, {17, 17, 1}};
  std::vector<Tensor> matrices{Tensor::Zeros(device, {4, 6})};
  for (const KnownMatrix &matrix : known) matrices.push_back(matrix.On(device));
  Orthogonalize(matrices);
  EXPECT_EQ(matrices[0].ToHost(), std::vector<float>(24));
  for (Index m = 0; m < Size(known); ++m) {
    const RowMajor result = OnHost(matrices[m + 1]);
    EXPECT_NEAR(result.squaredNorm() / static_cast<float>(result.size()), 1, 1e-4);
    RowMajor diagonal = known[m].left * result * known[m].right;
    EXPECT_GT(diagonal.diagonal().minCoeff(), 0.55f * diagonal.diagonal().maxCoeff());
    diagonal.diagonal().setZero();
    EXPECT_LT(diagonal.norm(), 1e-3 * result.norm());
  }
}

TEST_ON_EACH_DEVICE(Muon, StepsTheEncodersMatricesAlongTheirOrthogonalisedGradientAndResumes) {
  const auto make = [&] {
    return std::vector<NamedTensor>{
        {"encoder.weight", RandomTensor(device, {32, 40}, 1).WithGradient()},
        {"encoder.depthwise", RandomTensor(device, {32, 1, 33}, 2).WithGradient()},
        {"joiner.weight", RandomTensor(device, {32, 40}, 3).WithGradient()}};
  };
  const auto step = [&](const std::vector<NamedTensor> &parameters, Optimizer *optimizer,
                        int seed) {
    for (const auto &[name, tensor] : parameters)
      tensor.Grad().Add(RandomTensor(device, tensor.GetShape(), seed));
    optimizer->Step(0.05);
  };
  const std::vector<NamedTensor> own = make(), plain = make(), resumed = make();
  ScaledAdam muon(own, {}, /*uses_muon=*/true), adam(plain, {}), later(resumed, {}, true);
  const RowMajor before = OnHost(own[0].tensor);
  step(own, &muon, 7);
  step(plain, &adam, 7);
  const Tensor direction = RandomTensor(device, {32, 40}, 7);
  Orthogonalize({direction});
  const RowMajor expected =
      0.2f * 0.05f * before.norm() / std::sqrt(32.0f * 40) * OnHost(direction);
  EXPECT_LT((before - OnHost(own[0].tensor) - expected).norm(), 1e-3 * expected.norm());
  for (const Index i : {1, 2}) EXPECT_EQ(own[i].tensor.ToHost(), plain[i].tensor.ToHost());

  later.Restore(muon.State());
  for (Index i = 0; i < Size(own); ++i) resumed[i].tensor.Upload(own[i].tensor.ToHost());
  step(own, &muon, 8);
  step(resumed, &later, 8);
  EXPECT_EQ(own[0].tensor.ToHost(), resumed[0].tensor.ToHost());
}

}  // namespace
}  // namespace jebena
