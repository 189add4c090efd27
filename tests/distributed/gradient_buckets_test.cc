#include "distributed/gradient_buckets.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <utility>

#include "base/out_of_memory.h"
#include "distributed/packed_bucket.h"
#include "support/devices.h"
#include "support/step_rig.h"
#include "support/tensors.h"

namespace jebena {
namespace {

TEST_ON_EACH_DEVICE(PackedBucket, HoldsItsTensorsEndToEndAndGivesThemBack) {
  std::vector<Tensor> tensors;
  std::vector<float> all;
  for (const Index size : {3, 0, 9000, 4096, 1}) {
    tensors.push_back(RandomTensor(device, {size}, size));
    for (const float value : tensors.back().ToHost()) all.push_back(value);
  }
  EXPECT_THAT(BucketStarts(tensors, 4 * 4097), testing::ElementsAre(0, 2, 3, 5));
  const PackedBucket bucket(tensors);
  EXPECT_EQ(bucket.Values().ToHost(), all);
  std::reverse(all.begin(), all.end());
  bucket.Values().Upload(all);
  bucket.Unpack();
  std::vector<float> unpacked;
  for (const Tensor &tensor : tensors)
    for (const float value : tensor.ToHost()) unpacked.push_back(value);
  EXPECT_EQ(unpacked, all);
}

// One step in two parts, with a twin rank: a sum doubles each gradient.
struct StepInBuckets {
  explicit StepInBuckets(const std::string &given)
      : rig(CpuDevice(), given + "\n--batch-count-per-step=1"),
        network(CpuDevice(), Config(), FreshParameters(1)) {
    for (const NamedTensor &parameter : network.TrainedParameters())
      parameters.push_back(parameter.tensor);
  }

  NetworkConfig Config() const {
    NetworkConfig config = rig.network.config;
    if (rig.options.architecture.encoder == "conformer")
      config.architecture = rig.options.architecture;
    config.architecture.causal = rig.options.architecture.causal;
    config.has_ctc = true;
    return config;
  }

  void Accumulate(Index step, GradientBuckets *buckets) const {
    AccumulateGradients(network, parts, rig.options, step, nullptr, buckets);
  }

  void Send(const std::vector<Tensor> &bucket) {
    if (num_sent == failing_bucket && !std::exchange(has_failed, true)) throw OutOfMemory("Full.");
    ++num_sent;
    for (const Tensor &gradient : bucket) {
      std::vector<float> values = gradient.ToHost();
      for (float &value : values) value *= 2;
      gradient.Upload(values);
    }
  }

  std::vector<float> Gradients(float factor) const {
    std::vector<float> all;
    for (const Tensor &parameter : parameters)
      for (const float value : parameter.Grad().Sum().ToHost()) all.push_back(factor * value);
    return all;
  }

  StepRig rig;
  Network network;
  std::vector<Batch> parts{NoiseBatch({{41, {5}}}), NoiseBatch({{70, {3, 4, 4, 8}}, {25, {}}})};
  std::vector<Tensor> parameters;
  GradientBuckets::Send send = [this](const std::vector<Tensor> &bucket) { Send(bucket); };
  Index num_sent = 0, failing_bucket = -1;
  bool has_failed = false;
};

constexpr char kSmallConformer[] =
    "--encoder=conformer\n--conformer-embed-channels=2,2\n--conformer-layers=2\n--conformer-dim=8\n"
    "--conformer-feedforward-dim=8\n--conformer-heads=2";

// Buckets of one byte hold one parameter each, which is the strictest test of their timing.
TEST(GradientBuckets, GoDuringTheBackwardPassWithAllTheirTerms) {
  for (const std::string &given : std::vector<std::string>{
           "", "--causal=true", "--objective=pruned-transducer,cr-ctc", kSmallConformer,
           std::string(kSmallConformer) + "\n--recompute-layers=true"}) {
    for (const Index step : {1, 30000}) {
      StepInBuckets plain(given), early(given);
      plain.Accumulate(step, nullptr);
      GradientBuckets buckets(early.parameters, 1, early.send);
      early.Accumulate(step, &buckets);
      const Index num_early = early.num_sent;
      buckets.Finish();
      EXPECT_EQ(early.num_sent, Size(early.parameters));
      EXPECT_EQ(early.Gradients(1), plain.Gradients(2)) << given;
      EXPECT_GT(num_early, early.num_sent * 9 / 10) << given;
    }
  }
}

TEST(GradientBuckets, EachGoesOnceThoughTheStepIsRunAgain) {
  StepInBuckets plain(kSmallConformer), early(kSmallConformer);
  plain.Accumulate(30000, nullptr);
  early.failing_bucket = 20;
  GradientBuckets buckets(early.parameters, 1, early.send);
  EXPECT_THROW(early.Accumulate(30000, &buckets), OutOfMemory);
  early.Accumulate(30000, &buckets);
  buckets.Finish();
  EXPECT_EQ(early.num_sent, Size(early.parameters));
  EXPECT_EQ(early.Gradients(1), plain.Gradients(2));
}

}  // namespace
}  // namespace jebena
