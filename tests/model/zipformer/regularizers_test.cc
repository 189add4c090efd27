#include "model/zipformer/regularizers.h"
#include "model/zipformer/ops/balancer.h"
#include "model/zipformer/ops/parameter_limits.h"
#include "model/zipformer/ops/whiten.h"
#include "nn/layers/linear_layer.h"
#include "nn/ops/attend.h"
#include "nn/ops/shape_ops.h"
#include "nn/ops/utterance_groups.h"
#include "support/reference.h"
#include "support/tensors.h"

namespace jebena {
namespace {

constexpr double kRegularizerLimit = 2e-5;

Reference Regularizers() { return Reference("model/regularizers.safetensors"); }

// `op` returns the tensor that receives the case's incoming gradient, perhaps reshaped or widened.
void ExpectReferenceGradient(Device &device, const std::string &name,
                             const std::function<Tensor(const Tensor &)> &op) {
  const Reference reference = Regularizers();
  const Tensor x = reference.Load(device, name + "/input").WithGradient();
  Tape tape;
  op(x).Grad().Add(reference.Load(device, name + "/output_grad"));
  tape.Backward();
  EXPECT_TRUE(
      AllNear(x.Grad().Take().ToHost(), reference.Floats(name + "/input_grad"), kRegularizerLimit))
      << name;
}

// The regulariser must act alike on plain rows, on an image, and on part of wider rows.
void ExpectReferenceInEveryForm(Device &device, const std::string &name,
                                const std::function<void(const Channels &)> &act) {
  for (const Shape &shape : {Shape{40, 12}, Shape{8, 5, 12}}) {
    ExpectReferenceGradient(device, name, [&](const Tensor &x) {
      const Tensor reshaped = Reshape(x, shape);
      act(Channels::All(reshaped));
      return Reshape(reshaped, x.GetShape());
    });
  }
  ExpectReferenceGradient(device, name, [&](const Tensor &x) {
    const Tensor wide = ResizeChannels(x, 17);
    act({wide, 0, 12});
    return ResizeChannels(wide, 12);
  });
}

TEST_ON_EACH_DEVICE(Regularizers, BalancerMatchesTheReference) {
  ExpectReferenceInEveryForm(device, "balancer_a", [](const Channels &x) {
    Balance(x, {0.45f, 0.55f, 0.2f, 4});
  });
  ExpectReferenceInEveryForm(device, "balancer_b", [](const Channels &x) {
    Balance(x, {0.3f, 1, 0.75f, 5});
  });
  ExpectReferenceInEveryForm(device, "balancer_c", [](const Channels &x) {
    Balance(x, {0, 1, 0.5f, 1});
  });
}

TEST(Regularizers, ABatchInPartsIsBalancedAsAWhole) {
  Device &device = CpuDevice();
  const Layout layout(device, {3, 0, 25, 12});
  ExpectReferenceGradient(device, "balancer_a", [&](const Tensor &x) {
    const Tensor frames = Tensor::FromHost(device, x.GetShape(), x.ToHost(), layout);
    const BalanceInParts balance({0.45f, 0.55f, 0.2f, 4});
    return InUtteranceGroups(
        WithBackward(frames, {x.Grad()}, [x](const Tensor &dy) { x.Grad().Add(dy); }), {},
        /*max_frames=*/10, [](Index length) { return length; },
        [&](const Tensor &part, const Context &) {
          balance(Channels::All(part));
          return part;
        });
  });
}

TEST_ON_EACH_DEVICE(Regularizers, WhitenMatchesTheReference) {
  const std::pair<std::string, WhitenSettings> cases[] = {{"whiten_a", {1, 2, 0.01f}},
                                                          {"whiten_b", {3, 1.5f, 0.025f}},
                                                          {"whiten_idle", {1, 11, 0.01f}}};
  for (const auto &entry : cases) {
    const Tensor result = Tensor::Zeros(device, {2});
    ExpectReferenceInEveryForm(device, entry.first,
                               [&](const Channels &x) { Whiten(x, entry.second, result); });
    const float idle = entry.first == "whiten_idle" ? 1 : 0;
    EXPECT_TRUE(AllNear(result.ToHost(), {idle, Regularizers().Floats(entry.first + "/metric")[0]},
                        kRegularizerLimit));
  }
}

TEST_ON_EACH_DEVICE(Regularizers, ActOnTheirOwnChannelsAlone) {
  // Acting on the second half must equal acting on a tensor that is only that half.
  const Tensor wide = RandomTensor(device, {50, 8}, 1, 9), dy = RandomTensor(device, {50, 8}, 2);
  const auto half = [&](const Tensor &x, Index which) {
    std::vector<float> all = x.ToHost(), part;
    for (Index i = 0; i < Size(all); ++i)
      if (i % 8 / 4 == which) part.push_back(all[i]);
    return Tensor::FromHost(device, {50, 4}, part);
  };
  const auto gradient = [&](const Tensor &input, const Tensor &g, Index first) {
    const Tensor x = input.WithGradient();
    Tape tape;
    Balance({x, first, 4}, {0.45f, 0.55f, 0.2f, 4});
    Whiten({x, first, 4}, {2, 1, 0.1f}, Tensor::Zeros(device, {2}));
    x.Grad().Add(g);
    tape.Backward();
    return x.Grad().Take();
  };
  const Tensor changed = gradient(wide, dy, 4);
  EXPECT_EQ(half(changed, 0).ToHost(), half(dy, 0).ToHost());
  EXPECT_FALSE(AllNear(half(changed, 1).ToHost(), half(dy, 1).ToHost(), 1e-2));
  EXPECT_TRUE(
      AllNear(half(changed, 1).ToHost(), gradient(half(wide, 1), half(dy, 1), 0).ToHost(), 1e-6));
}

TEST_ON_EACH_DEVICE(Regularizers, ConstantChannelsGiveFiniteGradients) {
  for (const float value : {0.0f, 0.3f, -700.0f}) {
    const Tensor x = Tensor::Pack(device, {Matrix(7, 4, value)}, 4).WithGradient(),
                 dy = RandomTensor(device, {7, 4}, 1);
    Tape tape;
    Balance(Channels::All(x), {0.45f, 0.55f, 0.2f, 4});
    Whiten(Channels::All(x), {1, 2, 0.01f}, Tensor::Zeros(device, {2}));
    x.Grad().Add(dy);
    tape.Backward();
    EXPECT_TRUE(AllNearRelative(x.Grad().Take().ToHost(), dy.ToHost(), 0.06)) << value;
  }
}

TEST_ON_EACH_DEVICE(Regularizers, ParameterLimitsMatchTheReference) {
  ExpectReferenceGradient(device, "limit_param",
                          [](const Tensor &x) { return LimitParameter(x, -0.5f, 0.7f); });
  ExpectReferenceGradient(device, "limit_param", [](const Tensor &x) {
    return ScaleParameterGradient(LimitParameter(ScaleParameterGradient(x, 4), -0.5f, 0.7f), 0.25f);
  });
}

TEST_ON_EACH_DEVICE(Regularizers, ScorePenaltyMatchesTheReference) {
  // With the case's input as queries and unit vectors as keys, that input is the scores. Since the
  // weights get a gradient of zero, what reaches the queries is the penalty alone.
  const Reference reference = Regularizers();
  const std::vector<float> scores = reference.Floats("score_penalty/input");
  Matrix rows(40, 24);
  for (Index i = 0; i < 480; ++i) rows(i / 12, i % 12) = scores[i];
  for (Index j = 0; j < 12; ++j) rows(j, 12 + j) = 1;
  const Tensor projection = Tensor::Pack(device, {rows}, 24).WithGradient();
  Tape tape;
  const AttentionLayout layout(projection.GetLayout(), projection.GetLayout());
  Attend(ComputeAttentionWeights(projection, {}, {}, layout, {1, 12, 0}, true),
         Tensor::Pack(device, {Matrix(40, 1)}, 1), 1)
      .Grad()
      .Sum();
  tape.Backward();
  const Matrix penalty = projection.Grad().Take().Unpack()[0];
  std::vector<float> gradient = reference.Floats("score_penalty/output_grad");
  for (Index i = 0; i < 480; ++i) gradient[i] += penalty(i / 12, i % 12);
  EXPECT_TRUE(AllNear(gradient, reference.Floats("score_penalty/input_grad"), kRegularizerLimit));
}

TEST_ON_EACH_DEVICE(Regularizers, SwooshMatchesTheReference) {
  const Reference reference = Regularizers();
  for (const std::string side : {"l", "r"}) {
    const Tensor x = reference.Load(device, "swoosh/input").WithGradient();
    Tape tape;
    const Tensor y = side == "l" ? SwooshL(x) : SwooshR(x);
    y.Grad().Sum().Upload(std::vector<float>(x.NumElements(), 1));
    tape.Backward();
    EXPECT_TRUE(AllNear(y.ToHost(), reference.Floats("swoosh/output_" + side), kRegularizerLimit));
    EXPECT_TRUE(AllNear(x.Grad().Take().ToHost(), reference.Floats("swoosh/derivative_" + side),
                        kRegularizerLimit));
  }
}

TEST_ON_EACH_DEVICE(Regularizers, OffsetEncodingMatchesTheReference) {
  const Reference reference = Regularizers();
  const std::vector<Index> offsets = reference.Ints("pos48/offsets");
  const Index reach = std::max(-offsets.front(), offsets.back());
  const Layout frames(device, {reach + 1});
  const std::vector<float> table = EncodeOffsets({frames, frames}, 48, {}, 0).ToHost();
  std::vector<float> rows;
  for (const Index offset : offsets)
    rows.insert(rows.end(), &table[48 * (reach + offset)], &table[48 * (reach + offset)] + 48);
  EXPECT_TRUE(AllNear(rows, reference.Floats("pos48/output"), kRegularizerLimit));
}

TEST_ON_EACH_DEVICE(Regularizers, AWhitenerBacksOffWhileItFindsNothingToDo) {
  const ParameterSource source = FreshParameters(0);
  for (const double limit : {1.0, 100.0}) {
    ParameterStore store;
    const Whitener whitener(Scope(device, source, &store) / "whiten", limit);
    const Tensor state = store.training_state.at(0).tensor,
                 x = RandomTensor(device, {9, 4}, 1).WithGradient();
    int num_acts = 0;
    for (int step = 0; step < 2000; ++step) {
      state.Upload(std::vector<float>{state.ToHost()[0], 0});
      Tape tape;
      whitener(x, {true, 0, 0, RandomKey(1).With(step), {}, {}});
      x.Grad().Sum();
      tape.Backward();
      num_acts += state.ToHost()[1] > 0 ? 1 : 0;
    }
    EXPECT_NEAR(num_acts, limit == 1 ? 500 : 50, limit == 1 ? 70 : 25);
  }
}

TEST_ON_EACH_DEVICE(Regularizers, WhitenSkipsAfterAResultBelowTheLimitOnlyWhenAllowedTo) {
  const auto changes_gradient = [&](float was_idle, bool skips_if_below_limit) {
    const Tensor x = RandomTensor(device, {9, 4}, 1).WithGradient(),
                 dy = RandomTensor(device, {9, 4}, 2);
    const Tensor result = Tensor::FromHost(device, {2}, std::vector<float>{was_idle, 0});
    Tape tape;
    Whiten(Channels::All(x), {1, 1, 0.1f, skips_if_below_limit}, result);
    x.Grad().Add(dy);
    tape.Backward();
    const bool has_changed = x.Grad().Take().ToHost() != dy.ToHost();
    EXPECT_EQ(result.ToHost()[0], has_changed ? 0 : 1);
    return has_changed;
  };
  EXPECT_FALSE(changes_gradient(1, true));
  EXPECT_TRUE(changes_gradient(1, false));
  EXPECT_TRUE(changes_gradient(0, true));
}

}  // namespace
}  // namespace jebena
