#include <dlfcn.h>
#include <gmock/gmock.h>

#include <numeric>

#include "base/files.h"
#include "emulator/emulator.h"
#include "feat/deltas.h"
#include "loss/transducer_loss.h"
#include "search/search.h"
#include "support/full_transducer_loss.h"
#include "support/paths.h"
#include "support/step_rig.h"
#include "support/tensors.h"
#include "train/presets.h"

namespace jebena {
namespace {

// The length of the difference, relative to that of `expected`.
double RelativeDistance(const std::vector<float> &actual, const std::vector<float> &expected) {
  double difference = 0, length = 0;
  for (Index i = 0; i < Size(expected); ++i) {
    difference += std::pow(actual.at(i) - expected[i], 2);
    length += std::pow(expected[i], 2);
  }
  return std::sqrt(difference / length);
}

// The first step has every regulariser at its most active, and the second most parts switched on.
TEST_ON_EACH_GPU(WholeStep, GivesTheCpusLossesAndGradients) {
  const Batch batch = NoiseBatch({{70, {3, 4, 4, 8}}, {41, {5}}, {25, {}}});
  const bool is_float = device.ActivationType() == ElementType::kFloat32;
  for (const Index step : {1, 30000}) {
    const auto run = [&](Device &on) {
      const StepRig rig(on, "--batch-count-per-step=1");
      const Losses losses = ComputeGradients(rig.network, batch, rig.options, step).Await();
      std::vector<float> gradients;
      for (const NamedTensor &parameter : rig.network.store.parameters)
        for (const float value : parameter.tensor.Grad().Sum().ToHost()) gradients.push_back(value);
      return std::pair{losses.total, gradients};
    };
    const auto expected = run(CpuDevice()), actual = run(device);
    EXPECT_NEAR(actual.first / expected.first, 1, is_float ? 1e-5 : 0.01);
    EXPECT_LT(RelativeDistance(actual.second, expected.second), is_float ? 1e-4 : 0.05);
  }
}

// A full-size model. On the emulator its calls are checked, but nothing is computed.
class FullSizeRig {
 public:
  FullSizeRig(Device &device, const std::string &given)
      : computes_(!IsEmulated(device)),
        options_(OptionsForCorpus(1e7, GivenOptions(given + "\n--ctc-warmup-steps=0"))),
        network_(SkippingWork(device),
                 {options_.architecture, 80, 1, 500, options_.objective.Has("pruned-transducer"),
                  options_.objective.NeedsCtcHead()},
                 computes_ ? FreshParameters(1) : ParameterSource(&NoValues)),
        optimizer_(options_.optimizer.MakeOptimizer(network_.TrainedParameters())),
        denominator_(device, TokenBigram::Estimate({{3, 4, 4}, {499}}, 500)) {}

  static Device &SkippingWork(Device &device) {
    emulator::GetSettings().executes = false;
    return device;
  }

  std::pair<PendingLosses, PendingReport> Start(const Batch &batch, Index step) {
    PendingLosses losses = ComputeGradients(network_, batch, options_, step, &denominator_);
    return {std::move(losses), optimizer_->Update(1e-3)};
  }

  void ExpectFiniteStep(const Batch &batch) {
    const auto [losses, report] = Start(batch, 1);
    if (!computes_) return;
    EXPECT_TRUE(std::isfinite(losses.Await().total));
    EXPECT_TRUE(report().finite);
  }

 private:
  static std::vector<float> NoValues(const ParameterRequest &request) {
    return std::vector<float>(NumElementsOf(request.shape));
  }

  bool computes_;
  TrainOptions options_;
  Network network_;
  std::unique_ptr<Optimizer> optimizer_;
  Denominator denominator_;
};

// Lengths fall by one frame from each utterance to the next.
Batch UniformBatch(Index num_utterances, Index num_frames, Index num_tokens) {
  std::vector<Index> transcript(num_tokens);
  std::iota(transcript.begin(), transcript.end(), 3);
  const Matrix noise = NoiseBatch({{num_frames, {}}}, 80).features[0];
  Batch batch;
  for (Index u = 0; u < num_utterances; ++u) {
    Matrix &features = batch.features.emplace_back(num_frames - u, 80);
    std::copy_n(noise.Data(), features.NumElements(), features.Data());
    batch.ids.push_back(std::to_string(u));
    batch.transcripts.push_back(transcript);
  }
  return batch;
}

// The shapes on which other toolkits fail; docs/gpu.md tells of each. Any launch that the device
// refuses throws.
TEST_ON_EACH_GPU(KnownFailures, F1ABatchOf40By621Frames) {
  FullSizeRig(device, "--size=medium").ExpectFiniteStep(UniformBatch(40, 621, 37));
}

TEST_ON_EACH_GPU(KnownFailures, F2EmptyAndShortTranscripts) {
  FullSizeRig rig(device, "--size=small\n--objective=pruned-transducer,ctc,mmi");
  for (const Batch &batch :
       {UniformBatch(40, 621, 0), UniformBatch(40, 621, 1), UniformBatch(12, 11, 0), Batch()})
    rig.ExpectFiniteStep(batch);
}

// The transducer's large test checks the values of these.
TEST_ON_EACH_GPU(KnownFailures, F3MoreThanTwoToThe31Logits) {
  FullSizeRig::SkippingWork(device);
  Tensor logits = Tensor::Zeros(device, {2 * 53688, 20000}, device.ActivationType()).WithGradient();
  const Gradient gradient = logits.Grad();
  Tape tape;
  const Tensor loss =
      FullTransducerLoss(std::move(logits), Layout(device, {53688}), Labels(device, {{1}}), {});
  loss.Grad().Sum().Upload(std::vector{1.0f});
  tape.Backward();
  EXPECT_GT(gradient.Take().NumElements(), Index{1} << 31);
}

// The tests of deltas check the values.
TEST_ON_EACH_GPU(KnownFailures, F4DeltasOfManyRowsAndUtterances) {
  FullSizeRig::SkippingWork(device);
  for (const std::vector<Index> &lengths :
       {std::vector<Index>{5'000'000}, std::vector<Index>(70'000, 3)}) {
    const Layout layout(device, lengths);
    EXPECT_EQ(
        AddDeltas(Tensor::Zeros(device, {layout.NumFrames(), 80}, ElementType::kFloat32, layout),
                  {})
            .NumCols(),
        240);
  }
}

TEST_ON_EACH_GPU(KnownFailures, F5MmiWith500Tokens) {
  FullSizeRig(device, "--encoder=conformer\n--size=small\n--objective=mmi")
      .ExpectFiniteStep(UniformBatch(16, 1500, 50));
}

TEST(WholeStep, NeitherWaitsNorLaunchesMoreForMoreUtterances) {
  for (const std::string given :
       {"--encoder=zipformer", "--encoder=zipformer\n--objective=mmi,cr-ctc",
        "--encoder=conformer"}) {
    OnEmulatedGpu(
        [&](Device &device) {
          FullSizeRig rig(device, given + "\n--size=tiny\n--augment-from-step=0");
          const auto launches = [&](Index num_utterances) {
            const Batch batch = UniformBatch(num_utterances, 20000 / num_utterances, 10);
            emulator::GetCounts() = {};
            rig.Start(batch, 1);
            EXPECT_EQ(emulator::GetCounts().stalls, 0);
            return emulator::GetCounts().launches;
          };
          // The audio is about the same, since sums over more rows take more rounds.
          EXPECT_LE(launches(80), launches(8)) << given;
        },
        ElementType::kBfloat16);
  }
}

// At the batch count of bench-count-step, whose figure this guards.
TEST(WholeStep, OfZipformerMHasAtMost2500LaunchesAndOnlyPaddedAttention) {
  OnEmulatedGpu(
      [](Device &device) {
        constexpr Index kSteps = 20;
        FullSizeRig rig(device, "--size=medium\n--batch-count-start=10000");
        emulator::GetCounts() = {};
        for (Index step = 1; step <= kSteps; ++step) rig.Start(UniformBatch(9, 300, 10), step);
        EXPECT_LE(emulator::GetCounts().launches, 2500 * kSteps);
        EXPECT_EQ(emulator::GetCounts().unpadded_products, 0);
        for (const auto &[key, work] : emulator::GetCounts().work) {
          if (key.first != "SmoothedTransducerLoss") {
            EXPECT_THAT(key.second, testing::Not(testing::HasSubstr("TiledProducts"))) << key.first;
          }
        }
      },
      ElementType::kBfloat16);
}

TEST(WholeStep, ASearchWaitsOnlyAtItsEnd) {
  OnEmulatedGpu([](Device &device) {
    const StepRig rig(device);
    const Tensor encoded = rig.network.Encode(NoiseBatch({{90, {}}, {41, {}}}).features);
    for (const SearchMethod method : {SearchMethod::kGreedy, SearchMethod::kBeam}) {
      SearchOptions options;
      options.method = method;
      emulator::GetCounts() = {};
      Search(rig.network, encoded, options);
      EXPECT_LE(emulator::GetCounts().stalls, 2);
    }
  });
}

TEST(WholeStep, NvccHasBuiltEveryKernelThatItLaunches) {
  const std::string path = ToolPath("../lib/libjebena_cuda.so");
  if (!FileExists(path)) GTEST_SKIP() << "Built without CUDA.";
  void *library = dlopen(path.c_str(), RTLD_NOW);
  ASSERT_NE(library, nullptr) << dlerror();
  const auto has_kernel =
      reinterpret_cast<bool (*)(const char *)>(dlsym(library, "JebenaHasCudaKernel"));
  ASSERT_NE(has_kernel, nullptr);

  for (const std::string encoder : {"zipformer", "conformer"}) {
    OnEmulatedGpu(
        [&](Device &device) {
          FullSizeRig rig(
              device,
              "--size=tiny\n--objective=pruned-transducer,mmi,cr-ctc\n--encoder=" + encoder);
          for (Index step = 1; step <= 10; ++step) rig.Start(UniformBatch(2, 50, 3), step);
          EXPECT_GT(emulator::GetCounts().kernel_names.size(), 40U);
          for (const std::string &name : emulator::GetCounts().kernel_names)
            EXPECT_TRUE(has_kernel(name.c_str()) || name.find("TiledProducts") != std::string::npos)
                << name;
        },
        ElementType::kBfloat16);
  }
  EXPECT_FALSE(has_kernel(typeid(StepRig).name()));
}

}  // namespace
}  // namespace jebena
