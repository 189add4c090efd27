#include "support/step_rig.h"

#include "support/tensors.h"
#include "train/presets.h"

namespace jebena {
namespace {

constexpr char kNetwork[] = R"(
      --embed-channels=4,8,8
      --downsampling-factor=1,2
      --num-encoder-layers=1,2
      --encoder-dim=32,24
      --encoder-unmasked-dim=16
      --feedforward-dim=48
      --num-heads=2
      --cnn-module-kernel=7
      --query-head-dim=8
      --decoder-dim=16
      --joiner-dim=32
      --num-bins=20
      --vocab-size=9
      --use-ctc=)";

}  // namespace

StepRig::StepRig(Device &device, const std::string &given)
    : options(OptionsForCorpus(
          100,
          GivenOptions("--size=small\n--objective=ctc,pruned-transducer\n--decoder-dropout=0.2\n" +
                       given))),
      network(
          device,
          NetworkConfig::Parse(kNetwork + std::to_string(options.objective.Has("ctc")), "the test"),
          FreshParameters(1)),
      optimizer(network.store.parameters, options.optimizer) {}

Losses StepRig::Step(const Batch &batch, Index step) {
  const PendingLosses losses = ComputeGradients(network, batch, options, step);
  EXPECT_TRUE(optimizer.Step(0.02).finite);
  return losses.Await();
}

std::vector<float> StepRig::Parameters() const {
  std::vector<float> all;
  for (const NamedTensor &parameter : network.store.parameters)
    for (const float value : parameter.tensor.ToHost()) all.push_back(value);
  return all;
}

Batch NoiseBatch(const std::vector<std::pair<Index, std::vector<Index>>> &utterances,
                 Index num_bins) {
  Batch batch;
  for (const auto &[num_frames, transcript] : utterances) {
    batch.ids.push_back(std::to_string(batch.ids.size()));
    batch.features.push_back(
        RandomFrames(CpuDevice(), {num_frames}, {num_bins}, static_cast<int>(num_frames))
            .Unpack()[0]);
    batch.transcripts.push_back(transcript);
  }
  return batch;
}

}  // namespace jebena
