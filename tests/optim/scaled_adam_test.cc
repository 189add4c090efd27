#include "optim/scaled_adam.h"

#include <cmath>

#include "base/parallel.h"
#include "support/reference.h"
#include "support/tensors.h"

namespace jebena {
namespace {

TEST_ON_EACH_DEVICE(ScaledAdam, MatchesTheReference) {
  const Reference reference("optimizer/optimizer.safetensors");
  const std::vector<float> rates = reference.Floats("lr");
  for (const std::string run : {"period6", "period100", "noclip"}) {
    ScaledAdamOptions options;
    if (run == "period6") options.clipping_update_period = 6;
    if (run == "noclip") options.clipping_scale = 0;
    std::vector<NamedTensor> parameters;
    for (const std::string name : {"matrix_a", "matrix_b", "conv", "zero", "tiny", "large",
                                   "scalar", "one_element", "unused"})
      parameters.push_back({name, reference.Load(device, "init/" + name).WithGradient()});
    ScaledAdam optimizer(parameters, options);
    for (Index step = 0; step < Size(rates); ++step) {
      SCOPED_TRACE(run + ", step " + std::to_string(step));
      const auto at_step = [&](const std::string &name) {
        const std::vector<float> all = reference.Floats(name);
        const Index count = Size(all) / Size(rates);
        return std::vector<float>(all.begin() + step * count, all.begin() + (step + 1) * count);
      };
      for (const auto &[name, tensor] : parameters) {
        if (name != "unused") tensor.Grad().Sum().Upload(at_step("grads/" + name));
      }
      const ClippingReport report = optimizer.Step(rates[step]);
      EXPECT_TRUE(report.finite);
      EXPECT_NEAR(report.clip_factor / at_step(run + "/clip_factor")[0], 1, 5e-6);
      for (const auto &[name, tensor] : parameters) {
        EXPECT_TRUE(AllNearRelative(tensor.ToHost(), at_step(run + "/" + name), 5e-6)) << name;
        EXPECT_FALSE(tensor.Grad().HasTerms());
      }
    }
  }
}

// Tensors of many chunks, of one element and of none, with gradients that depend on the step.
class AdamRun {
 public:
  explicit AdamRun(Device &device, const ScaledAdamOptions &options = {})
      : parameters{{"long", RandomTensor(device, {3, 7001}, 1).WithGradient()},
                   {"empty", RandomTensor(device, {0}, 2).WithGradient()},
                   {"scalar", RandomTensor(device, {}, 3).WithGradient()},
                   {"zero", Tensor::Zeros(device, {5}).WithGradient()}},
        optimizer(parameters, options) {}

  ClippingReport Step(float deviation = 1) {
    for (const auto &[name, tensor] : parameters)
      tensor.Grad().Add(RandomTensor(tensor.GetDevice(), tensor.GetShape(),
                                     10 + optimizer.NumSteps(), deviation));
    return optimizer.Step(0.03);
  }

  std::vector<float> Values() const {
    std::vector<float> values;
    for (const auto &[name, tensor] : parameters) {
      for (const float value : tensor.ToHost()) values.push_back(value);
    }
    return values;
  }

  std::vector<NamedTensor> parameters;
  ScaledAdam optimizer;
};

// Repeating a tensor changes neither its RMS nor the direction of its size update.
TEST_ON_EACH_DEVICE(ScaledAdam, TreatsManyChunksLikeOne) {
  const auto run = [&](Index copies) {
    const auto repeated = [&](int seed) {
      std::vector<float> values;
      const std::vector<float> once = RandomTensor(device, {7}, seed).ToHost();
      for (Index i = 0; i < copies; ++i) values.insert(values.end(), once.begin(), once.end());
      return Tensor::FromHost(device, {Size(values)}, values);
    };
    const Tensor parameter = repeated(0).WithGradient();
    ScaledAdam optimizer({{"p", parameter}}, {});
    for (int step = 1; step <= 9; ++step) {
      parameter.Grad().Add(repeated(step));
      optimizer.Step(0.03);
    }
    return parameter.ToHost();
  };
  const std::vector<float> once = run(1), many = run(1000);
  for (auto first = many.begin(); first != many.end(); first += 7)
    ASSERT_TRUE(AllNearRelative({first, first + 7}, once, 5e-6));
}

TEST_ON_EACH_DEVICE(ScaledAdam, TakesANonFiniteGradientAsZero) {
  for (const double clipping_scale : {0, 2}) {
    ScaledAdamOptions options;
    options.clipping_scale = clipping_scale;
    AdamRun non_finite(device, options), zeroed(device, options);
    for (const float deviation : {NAN, 1.0f, INFINITY, 1e30f, 1.0f, 1.0f, 1.0f, NAN, 1.0f}) {
      const ClippingReport report = non_finite.Step(deviation);
      EXPECT_EQ(report.finite, deviation == 1);
      EXPECT_EQ(report.clip_factor, deviation == 1 ? 1 : 0);
      zeroed.Step(deviation == 1 ? 1 : 0);
      EXPECT_TRUE(AllNear(non_finite.Values(), zeroed.Values(), 0));
    }
  }
}

TEST(ScaledAdam, StopsWhenMostGradientsAreNotFinite) {
  AdamRun run(CpuDevice());
  while (run.optimizer.NumSteps() < 10) run.Step(NAN);
  EXPECT_THROW(run.Step(NAN), Error);
}

TEST(ScaledAdam, ResumesBitForBitOnAnyNumberOfThreads) {
  const int usual = NumThreads();
  SetNumThreads(1);
  AdamRun first(CpuDevice()), second(CpuDevice());
  while (first.optimizer.NumSteps() < 14) first.Step();
  for (Index i = 0; i < Size(first.parameters); ++i)
    second.parameters[i].tensor.Upload(first.parameters[i].tensor.ToHost());
  second.optimizer.Restore(first.optimizer.State());
  for (AdamRun *run : {&first, &second}) {
    EXPECT_LT(run->Step(100).clip_factor, 0.1);
    while (run->optimizer.NumSteps() < 21) run->Step();
    EXPECT_LT(run->Step(100).clip_factor, 0.1);
    SetNumThreads(3);
  }
  EXPECT_TRUE(AllNear(second.Values(), first.Values(), 0));
  SetNumThreads(usual);
}

TEST(ScaledAdam, RefusesAnotherStateAndBadOptions) {
  ScaledAdamOptions options;
  options.clipping_update_period = 6;
  AdamRun run(CpuDevice());
  EXPECT_THROW(run.optimizer.Restore(AdamRun(CpuDevice(), options).optimizer.State()), Error);
  EXPECT_THROW(run.optimizer.Restore({}), Error);
  options.clipping_update_period = 0;
  EXPECT_THROW(options.Validate(), Error);
}

}  // namespace
}  // namespace jebena
