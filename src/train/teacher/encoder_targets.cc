#include "train/teacher/encoder_targets.h"

#include <algorithm>
#include <utility>

#include "data/even_sample.h"
#include "feat/moments.h"
#include "io/table.h"
#include "loss/regression_loss.h"
#include "model/training_only.h"
#include "nn/layers/linear_layer.h"

namespace jebena {
namespace {

std::string ProjectionName() { return std::string(kTrainingOnlyPrefix) + "teacher_proj"; }

const Tensor &ProjectionPart(const Network &network, const std::string &part) {
  const std::vector<NamedTensor> &all = network.store.parameters;
  const std::string name = ProjectionName() + "." + part;
  const auto found = std::find_if(all.rbegin(), all.rend(),
                                  [&](const NamedTensor &tensor) { return tensor.name == name; });
  JEBENA_CHECK(found != all.rend());
  return found->tensor;
}

}  // namespace

double TimeMap::OriginOf(double place) const {
  const double unwarped = place < warp_to
                              ? place * warp_from / warp_to
                              : warp_from + (place - warp_to) * (1 - warp_from) / (1 - warp_to);
  return (unwarped - speech_begin) / (speech_end - speech_begin);
}

EncoderTargets::EncoderTargets(std::vector<std::string> locations, std::string teacher_hash)
    : locations_(std::move(locations)), teacher_hash_(std::move(teacher_hash)) {
  constexpr Index kSampleSize = 200;
  constexpr float kMinDeviation = 1e-4f;
  std::vector<Index> known;
  for (Index u = 0; u < Size(locations_); ++u) {
    if (!locations_[u].empty()) known.push_back(u);
  }
  Moments moments;
  for (const Index i : EvenSample(Size(known), kSampleSize)) {
    const auto output = ReadObject<Matrix>(locations_[known[i]]);
    if (output.NumRows() > 0) moments.Add(Moments(output));
  }
  if (moments.NumFrames() == 0)
    JEBENA_ERROR << "The teacher's encoder has no output for any training utterance.";
  mean_ = moments.Mean();
  for (const float deviation : moments.Deviation())
    scale_.push_back(1 / std::max(deviation, kMinDeviation));
}

Matrix EncoderTargets::Read(Index utterance, Index num_frames, const TimeMap &map) const {
  Matrix targets(num_frames, Dim());
  if (locations_[utterance].empty()) return targets;
  const auto output = ReadObject<Matrix>(locations_[utterance]);
  const Index length = output.NumRows(), dim = Dim();
  if (length == 0) return targets;
  if (output.NumCols() != dim)
    JEBENA_ERROR << locations_[utterance] << " is damaged. Remove the file, and the teacher will "
                 << "make it again.";
  // Each frame of either model stands for the centre of its share of the time.
  for (Index t = 0; t < num_frames; ++t) {
    const double origin =
        map.OriginOf((static_cast<double>(t) + 0.5) / static_cast<double>(num_frames));
    if (origin < 0 || origin > 1) continue;
    const double position = std::max(origin * static_cast<double>(length) - 0.5, 0.0);
    const auto first = static_cast<Index>(position);
    const auto share = static_cast<float>(position - static_cast<double>(first));
    const float *a = output.Row(first), *b = output.Row(std::min(first + 1, length - 1));
    float *row = targets.Row(t);
#pragma omp simd
    for (Index c = 0; c < dim; ++c) row[c] = (a[c] + share * (b[c] - a[c]) - mean_[c]) * scale_[c];
  }
  return targets;
}

void AddTeacherProjection(Index dim, Index seed, Network *network) {
  const ParameterSource fresh = FreshParameters(seed);
  const Scope root(network->GetDevice(), fresh, &network->store);
  const Weights projection(root / ProjectionName(), {dim, network->encoder->OutputDim()});
}

void AddTeacherTerm(const Network &network, const Tensor &encoded,
                    const std::vector<Matrix> &targets, float weight, PendingLosses *losses) {
  const Tensor predicted =
      Linear(encoded, ProjectionPart(network, "weight"), ProjectionPart(network, "bias"));
  losses->Add(
      &Losses::teacher, weight,
      RegressionLoss(predicted, Tensor::Pack(network.GetDevice(), targets, predicted.NumCols())));
}

}  // namespace jebena
