#include "data/deferred_features.h"

#include <algorithm>
#include <utility>

#include "data/augment/volume.h"
#include "device/device_array.h"
#include "device/launch.h"
#include "device/profile.h"
#include "feat/fbank_batch.h"

namespace jebena {
namespace kernels {

struct PackedFeatures {
  float *values;  // [frames, dim]
  Boundaries frames;
  Index dim;
};

struct ChangeVolumes : PackedFeatures {
  const VolumeChange::Column *columns;  // [utterances, dim]

  JEBENA_KERNEL(Index t) {
    const VolumeChange::Column *own = columns + frames.UtteranceOf(t) * dim;
    lanes.For(dim, [&](Index c) { values[t * dim + c] = own[c].Apply(values[t * dim + c]); });
  }
};

struct ColumnNormalisation {
  float mean, divisor;
};

// Sets the means of the listed utterances, and unless `divides` is 0, the divisors of per-feature.
struct MeasureUtterances : PackedFeatures {
  const Index *utterances;
  ColumnNormalisation *columns;  // [utterances, dim]
  Index divides;

  JEBENA_KERNEL(Index task) {
    const Index u = utterances[task], length = frames.Length(u);
    const float *x = values + frames.Begin(u) * dim;
    lanes.For(dim, [&](Index c) {
      double sum = 0, squares = 0;
      for (Index t = 0; t < length; ++t) {
        const double value = double{x[t * dim + c]} - x[c];  // So a constant has no variance.
        sum += value;
        squares += value * value;
      }
      const double mean = sum / static_cast<double>(length);
      const double variance =
          Max(squares - sum * mean, 0.0) / static_cast<double>(Max(length - 1, Index{1}));
      columns[u * dim + c].mean = static_cast<float>(x[c] + mean);
      if (divides != 0) columns[u * dim + c].divisor = static_cast<float>(sqrt(variance) + 1e-5);
    });
  }
};

struct NormaliseUtterances : PackedFeatures {
  const ColumnNormalisation *columns;

  JEBENA_KERNEL(Index t) {
    const ColumnNormalisation *own = columns + frames.UtteranceOf(t) * dim;
    lanes.For(dim, [&](Index c) {
      values[t * dim + c] = (values[t * dim + c] - own[c].mean) / own[c].divisor;
    });
  }
};

}  // namespace kernels

namespace {

kernels::PackedFeatures KernelViewOf(const Tensor &features) {
  return {features.Data(), features.GetLayout().OnDevice(), features.NumCols()};
}

void ChangeVolumesInPlace(const std::vector<DeferredFeatures> &utterances,
                          const FeatureConfig &config, const Tensor &features) {
  if (std::all_of(utterances.begin(), utterances.end(),
                  [](const DeferredFeatures &utterance) { return utterance.decibels == 0; }))
    return;
  std::vector<VolumeChange::Column> columns;
  for (const DeferredFeatures &utterance : utterances) {
    const VolumeChange change(config, utterance.decibels);
    for (Index c = 0; c < features.NumCols(); ++c) columns.push_back(change.ColumnAt(c));
  }
  const DeviceArray<VolumeChange::Column> table(features.GetDevice(), columns);
  Launch(features.GetDevice(), features.NumRows(), features.NumCols(),
         kernels::ChangeVolumes{KernelViewOf(features), table.Data()});
}

void NormaliseInPlace(const std::vector<DeferredFeatures> &utterances,
                      const InputTransform &transform, const Tensor &features) {
  if (transform.options.cmvn == "none") return;
  Device &device = features.GetDevice();
  const Index dim = features.NumCols();
  std::vector<kernels::ColumnNormalisation> columns;
  std::vector<Index> to_measure;
  for (Index u = 0; u < Size(utterances); ++u) {
    const std::vector<float> &mean =
        transform.mean.empty() ? utterances[u].speaker_mean : transform.mean;
    if (mean.empty() && features.GetLayout().Length(u) > 0) to_measure.push_back(u);
    for (Index c = 0; c < dim; ++c)
      columns.push_back(
          {mean.empty() ? 0 : mean[c], transform.deviation.empty() ? 1 : transform.deviation[c]});
  }
  const DeviceArray<kernels::ColumnNormalisation> table(device, columns);
  const DeviceArray<Index> measured(device, to_measure);
  Launch(device, Size(to_measure), features.GetLayout().MaxLength() * dim,
         kernels::MeasureUtterances{KernelViewOf(features), measured.Data(), table.Data(),
                                    transform.options.cmvn == "per-feature"});
  Launch(device, features.NumRows(), dim,
         kernels::NormaliseUtterances{KernelViewOf(features), table.Data()});
}

}  // namespace

DeferredFeatures::DeferredFeatures(const ModelInput &model_input, FrameSpan frames,
                                   std::vector<float> mean_of_speaker, float gain)
    : input(&model_input),
      audio(std::make_shared<const FrameSpan>(std::move(frames))),
      speaker_mean(std::move(mean_of_speaker)),
      decibels(gain),
      warp{audio->num_frames} {
  if (decibels != 0 && !speaker_mean.empty())
    VolumeChange(input->Source().Config().value(), decibels).Apply(speaker_mean.data());
}

Tensor ComputeDeferred(const std::vector<DeferredFeatures> &utterances, Device &device) {
  const OpScope scope("Features");
  const ModelInput &input = *utterances.at(0).input;
  const FeatureConfig &config = input.Source().Config().value();
  std::vector<const FrameSpan *> spans;
  std::vector<FeatureWarp> warps;
  for (const DeferredFeatures &utterance : utterances) {
    spans.push_back(utterance.audio.get());
    warps.push_back(utterance.warp);
  }
  Tensor features = ComputeFbankOfSpans(config.fbank, spans, device);
  if (config.deltas.order > 0) features = AddDeltas(features, config.deltas);
  ChangeVolumesInPlace(utterances, config, features);
  NormaliseInPlace(utterances, input.Transform(), features);
  if (const int order = input.Transform().options.delta_order; order > 0)
    features = AddDeltas(features, DeltaOptions{order});
  return WarpBatch(std::move(features), input.NumBlocks(), warps);
}

}  // namespace jebena
