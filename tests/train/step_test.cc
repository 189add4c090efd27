#include <gmock/gmock.h>

#include "base/parallel.h"
#include "device/slab.h"
#include "loss/token_acceptors.h"
#include "support/run_tool.h"
#include "support/step_rig.h"
#include "support/tensors.h"
#include "train/presets.h"
#include "train/steps.h"

namespace jebena {
namespace {

Batch OrdinaryBatch() {
  return NoiseBatch({{300, {3, 4, 4, 8, 5, 6, 7}}, {41, {5}}, {120, {}}, {555, {7, 3}}});
}

TEST(TrainingStep, LearnsABatchByHeart) {
  StepRig rig(CpuDevice(), "--loss-warmup-steps=0");
  const Batch batch = NoiseBatch({{60, {3, 4, 4}}, {41, {5}}});
  const double first = rig.Step(batch, 1).total;
  double last = first;
  for (Index step = 2; step <= 80; ++step) last = rig.Step(batch, step).total;
  EXPECT_LT(last, 0.2 * first);
}

TEST(TrainingStep, ReachesEveryParameterThatIsUsed) {
  const StepRig rig(CpuDevice(), "--batch-count-start=50000");
  ComputeGradients(rig.network, OrdinaryBatch(), rig.options, 1);
  for (const auto &[name, parameter] : rig.network.store.parameters) {
    const bool is_unused =
        testing::Value(name, testing::ContainsRegex(R"(layers\.[0-9]\.bypass_scale)"));
    EXPECT_EQ(testing::Value(parameter.Grad().Sum().ToHost(), testing::Each(0)), is_unused) << name;
  }
}

TEST_ON_EACH_DEVICE(TrainingStep, AwkwardBatchesGiveFiniteLossesAndGradients) {
  StepRig rig(device);
  Index step = 0;
  for (const Batch &batch : {NoiseBatch({{30, {}}, {9, {}}}), NoiseBatch({{9, {3}}, {50, {4}}}),
                             NoiseBatch({{9, {}}})}) {
    for (int repeat = 0; repeat < 4; ++repeat) {
      const Losses losses = rig.Step(batch, ++step);
      EXPECT_TRUE(std::isfinite(losses.total) && losses.pruned > 0 && losses.ctc > 0);
    }
  }
  EXPECT_EQ(rig.Step(Batch(), ++step).total, 0);
}

TEST(TrainingStep, MoreTokensThanFramesSuitOnlyTheRegularTransducer) {
  const Batch dense = NoiseBatch({{40, {5}}, {13, {3, 4, 5, 6, 7, 8, 3, 4, 5, 6, 7}}});
  const Losses regular = StepRig(CpuDevice(), "--objective=pruned-transducer").Step(dense, 1);
  EXPECT_TRUE(std::isfinite(regular.total));
  EXPECT_EQ(regular.frames, 8 + 2);

  // With CTC beside it, the second utterance has no path, and is left out of every term.
  const Losses both = StepRig(CpuDevice()).Step(dense, 1);
  EXPECT_EQ(both.frames, 8);
  EXPECT_NEAR(both.total, StepRig(CpuDevice()).Step(NoiseBatch({{40, {5}}}), 1).total, 1e-3);
}

TEST(TrainingStep, BitsDoNotDependOnTheNumberOfThreads) {
  const auto train = [](int num_threads) {
    SetNumThreads(num_threads);
    StepRig rig(CpuDevice());
    for (Index step = 1; step <= 5; ++step) rig.Step(OrdinaryBatch(), step);
    return rig.Parameters();
  };
  EXPECT_TRUE(AllNear(train(3), train(1), 0));
  SetNumThreads(0);
}

TEST(TrainingStep, ShapesAloneGiveThePeakMemory) {
  const Batch batch = OrdinaryBatch();
  const auto peak_on = [&](Device &device) {
    EXPECT_EQ(device.Memory().BytesInUse(), 0);
    device.Memory().ResetPeak();
    const StepRig rig(device);
    ComputeGradients(rig.network, batch, rig.options, 1);
    return device.Memory().Peak();
  };
  EXPECT_EQ(peak_on(*MakeShapeOnlyDevice()), peak_on(CpuDevice()));
}

// Beside its weights. Keeping every activation in float32 would take 1,290 MiB.
TEST(TrainingStep, ZipformerSKeepsLittleOfEightySecondsForTheBackwardPass) {
  for (const auto &[type, most_mib] :
       {std::pair{ElementType::kFloat32, 950}, {ElementType::kBfloat16, 600}}) {
    const auto device = MakeShapeOnlyDevice({/*is_gpu=*/false, ElementType::kFloat32, type});
    NetworkConfig config;
    config.architecture = Architecture::OfSize("small");
    const Network network(*device, config, [](const ParameterRequest &request) {
      return std::vector<float>(NumElementsOf(request.shape));
    });
    Batch batch;
    for (int u = 0; u < 8; ++u) {
      batch.ids.push_back(std::to_string(u));
      batch.features.emplace_back(1000, 80);
      batch.transcripts.emplace_back(35, 3);
    }
    TrainOptions options;
    options.batch_count_start = 10000;
    const Index weights = device->Memory().BytesInUse();
    ComputeGradients(network, batch, options, 1);
    EXPECT_LT((device->Memory().Peak() - weights) >> 20, most_mib);
  }
}

// A Conformer with batch norm and a wide front end, under any list of objectives.
struct CombinedRig {
  CombinedRig(Device &device, const std::string &given)
      : options(OptionsForCorpus(
            100, GivenOptions("--encoder=conformer\n--ctc-warmup-steps=1\n" + given))),
        network(device, Config(options.objective), FreshParameters(1)),
        denominator(device, TokenBigram::Estimate({{3, 4, 4}, {5}}, 9)) {}

  static NetworkConfig Config(const ObjectiveOptions &objective) {
    NetworkConfig config{Architecture::OfSize("tiny"), 20, 1, 9, objective.Has("pruned-transducer"),
                         objective.NeedsCtcHead()};
    config.architecture.encoder = "conformer";
    config.architecture.Of<ConformerConfig>() = {{33, 2}, 1, 16, 16, 2, 3, NormKind::kBatch};
    return config;
  }

  Losses Gradients(const Batch &batch, Index step) const {
    return ComputeGradients(network, batch, options, step, &denominator).Await();
  }

  TrainOptions options;
  Network network;
  Denominator denominator;
};

TEST(TrainingStep, AConformerLearnsABatchByHeartUnderEachObjective) {
  const Batch batch = NoiseBatch({{60, {3, 4, 4}}, {41, {5}}});
  for (const std::string objective : {"pruned-transducer", "ctc", "cr-ctc", "mmi"}) {
    const CombinedRig rig(CpuDevice(),
                          "--loss-warmup-steps=0\n--decoder-dropout=0\n--objective=" + objective);
    const auto optimizer = rig.options.optimizer.MakeOptimizer(rig.network.TrainedParameters());
    std::vector<double> totals;
    for (Index step = 2; step < 80; ++step) {
      totals.push_back(rig.Gradients(batch, step).total);
      optimizer->Update(0.01);
    }
    EXPECT_LT(totals.back(), 0.3 * totals.front()) << objective;
  }
}

TEST_ON_EACH_DEVICE(TrainingStep, ObjectivesCombineByTheirWeightsOnAwkwardBatches) {
  const CombinedRig rig(device,
                        "--objective=pruned-transducer,mmi,cr-ctc\n--loss-warmup-steps=0\n"
                        "--mmi-weight=0.5\n--ctc-weight=0.25\n--cr-weight=0.1");
  const auto optimizer = rig.options.optimizer.MakeOptimizer(rig.network.TrainedParameters());
  // The last two utterances have too few frames for their tokens, and none at all.
  const Batch batch = NoiseBatch({{19, {3, 4}}, {7, {}}, {11, {4, 4}}, {3, {}}});
  for (const Index step : {1, 2}) {
    const Losses losses = rig.Gradients(batch, step);
    EXPECT_TRUE(optimizer->Step(0.01).finite);
    EXPECT_EQ(losses.frames, 2 * (4 + 1));
    EXPECT_GT(losses.consistency, 0);
    EXPECT_EQ(losses.mmi > 0, step == 2);
    EXPECT_NEAR(losses.total,
                0.5 * losses.simple + losses.pruned + 0.5 * (step == 1 ? losses.ctc : losses.mmi) +
                    0.25 * (losses.ctc + 0.1 * losses.consistency),
                1e-4);
  }
  EXPECT_EQ(rig.Gradients(Batch(), 3).total, 0);
}

TEST(TrainingStep, CrMmiAddsTheConsistencyOfTwoViewsButNoCtc) {
  const CombinedRig rig(CpuDevice(), "--objective=cr-mmi\n--mmi-weight=0.5\n--cr-weight=0.4");
  const Losses losses = rig.Gradients(NoiseBatch({{19, {3, 4}}}), 2);
  EXPECT_EQ(losses.frames, 2 * 4);
  EXPECT_EQ(losses.ctc, 0);
  EXPECT_GT(losses.consistency, 0);
  EXPECT_NEAR(losses.total, 0.5 * (losses.mmi + 0.4 * losses.consistency), 1e-4);
}

TEST_ON_EACH_GPU(TrainingStep, AConformerWithMmiAndCrCtcAgreesWithTheCpu) {
  const auto run = [](Device &on) {
    const CombinedRig rig(on, "--objective=mmi,cr-ctc\n--augment-from-step=0");
    Batch batch = NoiseBatch({{27, {3, 4}}, {15, {}}});
    batch.spellings = {ChainAcceptor({3, 4}), ChainAcceptor({})};
    const Losses losses = rig.Gradients(batch, 2);
    const Tensor &weight = rig.network.store.parameters.front().tensor;
    return std::pair{losses.total, weight.Grad().Sum().ToHost()};
  };
  const auto expected = run(CpuDevice()), actual = run(device);
  const bool is_float = device.ActivationType() == ElementType::kFloat32;
  EXPECT_NEAR(actual.first / expected.first, 1, is_float ? 1e-5 : 0.02);
  EXPECT_TRUE(AllNearRelative(actual.second, expected.second, is_float ? 1e-4 : 0.25));
}

TEST(TrainOptions, TheEncoderChoosesTheOptimiserAndThatTheLearningRate) {
  const TrainOptions conformer = OptionsForCorpus(960 * 3600, GivenOptions("--encoder=conformer"));
  EXPECT_EQ(conformer.optimizer.kind, OptimizerKind::kAdam);
  EXPECT_EQ(conformer.learning_rate.schedule, RateSchedule::kNoam);
  EXPECT_LT(conformer.learning_rate.base_lr, 1e-3);
  EXPECT_EQ(OptionsForCorpus(3600, GivenOptions("--encoder=conformer\n--optimizer=scaled-adam"))
                .learning_rate.schedule,
            RateSchedule::kEden);
  EXPECT_EQ(
      OptionsForCorpus(3600, GivenOptions("--base-lr=0.5\n--optimizer=adam")).learning_rate.base_lr,
      0.5);
  for (const std::string bad :
       {"--encoder-dim=8", "--conformer-heads=5", "--objective=ctc,cr-ctc", "--den-scale=2"})
    EXPECT_THAT(
        ErrorFrom([&] { OptionsForCorpus(3600, GivenOptions(bad + "\n--encoder=conformer")); }),
        testing::HasSubstr(bad.substr(0, bad.find('='))));
}

TEST(TrainOptions, AValueThatEqualsThePlainDefaultStillOverridesThePreset) {
  const TrainOptions options = OptionsForCorpus(
      3600, GivenOptions("--cmvn=none\n--batch-seconds=150\n--size=auto\n--keep-epochs=1"));
  EXPECT_EQ(options.input.cmvn, "none");
  EXPECT_EQ(options.batch_seconds, 150);
  EXPECT_EQ(options.size, "tiny");
}

TEST(TrainOptions, NoamWarmsUpForATenthOfTheDefaultEpochsAtTheGivenBatchSize) {
  const GivenOptions given("--encoder=conformer\n--batch-seconds=300\n--num-epochs=2");
  EXPECT_EQ(OptionsForCorpus(100 * 3600, given).learning_rate.warmup_steps, 3600);
}

TEST(TrainOptions, ACpuGetsNoSizeBeyondCompact) {
  std::vector<std::string> sizes;
  for (const double hours : {4, 20, 60, 900})
    sizes.push_back(SizeForCorpus(3600 * hours, false) + "/" + SizeForCorpus(3600 * hours, true));
  EXPECT_THAT(sizes, testing::ElementsAre("tiny/tiny", "compact/compact", "compact/small",
                                          "compact/medium"));
  EXPECT_EQ(OptionsForCorpus(3600 * 20, GivenOptions()).num_epochs, 5);
}

TEST(TrainOptions, FollowTheCorpusUnlessGiven) {
  const TrainOptions small = OptionsForCorpus(3600, GivenOptions()),
                     large = OptionsForCorpus(960 * 3600, GivenOptions());
  EXPECT_EQ(small.size, "tiny");
  EXPECT_EQ(small.objective.transducer.type, TransducerType::kModified);
  EXPECT_EQ(large.size, "medium");
  EXPECT_EQ(large.objective.transducer.type, TransducerType::kRegular);
  EXPECT_EQ(large.input.cmvn, "none");
  EXPECT_EQ(large.batch_count_per_step, large.batch_seconds / 600);
  const TrainOptions modest = OptionsForCorpus(20 * 3600, GivenOptions("--size=small"));
  EXPECT_NEAR(modest.batch_count_per_step * 30 * 20 * 3600 / modest.batch_seconds, 20000, 1);

  const TrainOptions chosen =
      OptionsForCorpus(3600, GivenOptions("--joiner-dim=7\n--size=large\n--num-epochs=2"));
  EXPECT_EQ(chosen.architecture.Of<ZipformerConfig>().Stack(3).dim, 768);
  EXPECT_EQ(chosen.architecture.joiner_dim, 7);
  EXPECT_EQ(chosen.num_epochs, 2);
  for (const std::string bad : {"--objective=ctc,ctc", "--objective=", "--encoder-dim=8,8",
                                "--cnn-module-kernel=4", "--dropout=2", "--num-epochs=0"})
    EXPECT_THAT(ErrorFrom([&] { OptionsForCorpus(3600, GivenOptions(bad)); }),
                testing::HasSubstr(bad.substr(0, bad.find('='))));
}

}  // namespace
}  // namespace jebena
