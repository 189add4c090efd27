#include "feat/input_transform.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/option_set.h"
#include "feat/deltas.h"

namespace jebena {
namespace {

// A column that hardly varies in training, such as a band that the recordings lack, is left
// unscaled; dividing would make any other audio enormous there.
constexpr float kLeastDeviation = 1e-3f;

bool HasDeviation(const InputTransformOptions &options) {
  return options.cmvn != "none" && options.cmvn != "per-feature" && options.norm_vars;
}

// (x - mean) / (deviation + 1e-5), where the variance divides by frames - 1. One frame gives zeros.
void Standardise(Matrix *features) {
  const Index num_frames = features->NumRows();
  if (num_frames == 0) return;
  SubtractFromRows(Moments(*features).Mean(), features);
  const double correction = std::sqrt(num_frames / std::max(num_frames - 1.0, 1.0));
  std::vector<float> factors = Moments(*features).Deviation();
  for (float &factor : factors) factor = static_cast<float>(1 / (factor * correction + 1e-5));
  for (Index t = 0; t < num_frames; ++t)
    std::transform(factors.begin(), factors.end(), features->Row(t), features->Row(t),
                   std::multiplies<>());
}

}  // namespace

void InputTransformOptions::Register(OptionSet *options) {
  options->RegisterChoice("cmvn", &cmvn, {"none", "global", "utterance", "speaker", "per-feature"},
                          "Whose mean is subtracted from the features; per-feature is NeMo's, with "
                          "the utterance's mean and deviation");
  options->Register("norm-vars", &norm_vars,
                    "Unless --cmvn=none, also divide by the deviation over the training data");
  options->Register("delta-order", &delta_order, "Append deltas up to this order, after --cmvn");
}

void InputTransformOptions::Check() const { DeltaOptions{delta_order}.Check(); }

bool InputTransform::NeedsStatistics() const {
  return options.cmvn == "global" || HasDeviation(options);
}

void InputTransform::SetStatistics(const Moments &moments) {
  mean = options.cmvn == "global" ? moments.Mean() : std::vector<float>();
  deviation = HasDeviation(options) ? moments.Deviation() : std::vector<float>();
  std::replace_if(
      deviation.begin(), deviation.end(), [](float value) { return value < kLeastDeviation; }, 1.f);
}

void InputTransform::Check(Index input_dim) const {
  options.Check();
  if (Size(mean) != (options.cmvn == "global" ? input_dim : 0) ||
      Size(deviation) != (HasDeviation(options) ? input_dim : 0))
    JEBENA_ERROR << "The features have " << input_dim
                 << " columns, but the model's --cmvn=" << options.cmvn << " has " << Size(mean)
                 << " means and " << Size(deviation)
                 << " deviations. Make the features as for training.";
  if (!std::all_of(mean.begin(), mean.end(), [](float value) { return std::isfinite(value); }) ||
      !std::all_of(deviation.begin(), deviation.end(), [](float value) { return value > 0; }))
    JEBENA_ERROR << "The model's feature statistics are damaged.";
}

void InputTransform::RemoveLocalMean(const std::vector<float> &speaker_mean,
                                     Matrix *features) const {
  if (options.cmvn == "per-feature") {
    Standardise(features);
  } else if (NeedsSpeakerMeans() && !speaker_mean.empty()) {
    SubtractFromRows(speaker_mean, features);
  } else if (NeedsSpeakerMeans() || options.cmvn == "utterance") {
    SubtractFromRows(Moments(*features).Mean(), features);
  }
}

Matrix InputTransform::Apply(Matrix features, const std::vector<float> &speaker_mean) const {
  Check(features.NumCols());
  RemoveLocalMean(speaker_mean, &features);
  if (!mean.empty()) SubtractFromRows(mean, &features);
  const Index num_divisors = Size(deviation);
  const float *divisors = deviation.data();
  for (Index t = 0; t < features.NumRows(); ++t) {
    float *frame = features.Row(t);
#pragma omp simd
    for (Index c = 0; c < num_divisors; ++c) frame[c] /= divisors[c];
  }
  if (options.delta_order == 0) return features;
  return AddDeltas(features, DeltaOptions{options.delta_order});
}

}  // namespace jebena
