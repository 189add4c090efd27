#include "interop/onnx/input_graph.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/option_set.h"
#include "base/strings.h"

namespace jebena::to_onnx {
namespace {

// sherpa-onnx's settings, with those that an application or the graph can change taken from `own`.
FeatureConfig NearestInSherpa(const FeatureConfig &own, bool any_band) {
  FeatureConfig nearest = FeatureConfig::ForTraining();
  FbankOptions &fbank = nearest.fbank;
  fbank.frames.sample_frequency = own.fbank.frames.sample_frequency;
  fbank.frames.sample_scale = own.fbank.frames.sample_scale;
  // Snipping only moves the frames by 7.5 ms against the audio, which no model can tell.
  fbank.frames.snip_edges = own.fbank.frames.snip_edges;
  fbank.mel.num_bins = own.fbank.mel.num_bins;
  fbank.subtract_mean = own.fbank.subtract_mean;
  nearest.deltas = own.deltas;
  if (any_band) {
    fbank.mel.low_freq = own.fbank.mel.low_freq;
    fbank.mel.high_freq = own.fbank.mel.high_freq;
  }
  return nearest;
}

std::vector<std::string> SettingsOf(FeatureConfig config) {
  // These do not change the features, so a message must not ask for them.
  config.fbank.frames.dither = 0;
  config.fbank.channel = -1;
  config.fbank.allow_downsample = config.fbank.allow_upsample = false;
  OptionSet options;
  config.Register(&options);
  return Split(options.ToConfigText(), '\n');
}

// 1.0 for each band that is on the filterbank's floor.
Value IsFloored(const Value &x) { return IsLess(x, FlooredLog(0) + 1e-4); }

// 1.0 for each frame that is not digital silence.  Result: [N, T, 1].
Value IsHeard(const Value &x) { return Largest(-IsFloored(x) + 1.0, -1); }

// The model's log energies are higher by 2 ln(scale), unless they are on the floor of both.
Value Rescale(const Value &x, const FbankOptions &options) {
  std::vector<float> shifts;
  for (const MelFilter &filter : MakeMelFilters(options.mel, options.frames))
    shifts.push_back(filter.weights.empty() ? 0 : 2 * std::log(options.frames.sample_scale));
  // Quiet bands reach sherpa-onnx's floor before the model's. Their energies are spread about
  // evenly below it, which puts their mean logarithm 1 lower.
  const Value estimate = x - IsFloored(x);
  return Max(estimate + x.graph->Floats({Size(shifts)}, shifts) * IsHeard(x), FlooredLog(0));
}

// Callers of sherpa-onnx end a stream with zeros. If the model's training data had none, it takes
// the plunge to the floor for a word. So digital silence is raised to the quiet end of those data,
// which is the floor itself if they had much of it.
Value SoftenSilence(const Value &x, const InputTransform &transform, Index num_bins) {
  constexpr float kDeviations = 3;
  if (transform.mean.empty() || transform.deviation.empty()) return x;
  std::vector<float> rises(num_bins);
  for (Index bin = 0; bin < num_bins; ++bin) {
    const float quiet = transform.mean[bin] - kDeviations * transform.deviation[bin];
    rises[bin] = std::max(quiet - FlooredLog(0), 0.0f);
  }
  return x + (-IsHeard(x) + 1.0) * x.graph->Floats({num_bins}, rises);
}

// Appends the deltas. Their filters are read off the response to an impulse.
Value AppendDeltas(const Value &x, const Span &span, const DeltaOptions &options) {
  if (options.order == 0) return x;
  const Index reach = Index{options.order} * options.window, width = 2 * reach + 1;
  Matrix impulse(width + 2, 1);
  impulse(reach + 1, 0) = 1;
  const Matrix response = AddDeltas(impulse, options);
  std::vector<float> filters;
  for (Index block = 0; block < options.NumBlocks(); ++block)
    for (Index tap = 0; tap < width; ++tap) filters.push_back(response(width - tap, block));

  const Value extended = span.FramesAt(x, Range(SizeOf(x, 1) + 2 * reach) - reach);
  return ImageToFrames(Apply("Conv", Unsqueeze(extended, {1}),
                             x.graph->Floats({options.NumBlocks(), 1, width, 1}, filters)));
}

// Over each utterance's own frames, divided by their number less `correction`.  Result: [N, 1,
// dim].
Value Average(const Value &x, const Span &span, Index correction = 0) {
  const Value count = AsFloat(Max(span.end - correction, 1));
  return Sum(x * Unsqueeze(span.Mask(SizeOf(x, 1)), {2}), 1) / Unsqueeze(count, {2});
}

}  // namespace

void CheckFeatures(const FeatureConfig &features, bool any_band) {
  const FeatureConfig nearest = NearestInSherpa(features, any_band);
  if (features == nearest) return;
  const std::vector<std::string> own = SettingsOf(features), needed = SettingsOf(nearest);
  std::vector<std::string> has, needs;
  for (Index i = 0; i < Size(own); ++i) {
    if (own[i] == needed[i]) continue;
    has.push_back(own[i]);
    needs.push_back(needed[i]);
  }
  const bool is_only_band = features == NearestInSherpa(features, /*any_band=*/true);
  JEBENA_ERROR << "sherpa-onnx does not compute this model's features, which have " << Join(has)
               << ". Train a model whose --feature-config has " << Join(needs) << "."
               << (is_only_band ? " Or give --any-band, if your application can set sherpa-onnx's "
                                  "low_freq and high_freq."
                                : "");
}

Value NetworkInput(const Model &model, const Frames &filterbank, bool is_stream) {
  const FeatureConfig &features = model.features.value();
  const InputTransform &transform = model.transform;
  const std::string &cmvn = transform.options.cmvn;
  auto [x, span] = filterbank;
  Graph &graph = *x.graph;

  if (features.fbank.frames.sample_scale != 1) x = Rescale(x, features.fbank);
  if (is_stream) x = SoftenSilence(x, transform, features.fbank.mel.num_bins);
  if (features.fbank.subtract_mean) x = x - Average(x, span);
  x = AppendDeltas(x, span, features.deltas);
  // With --cmvn=speaker, each utterance is its own speaker, as in asr-transcribe.
  if (transform.options.NeedsWholeUtterance()) x = x - Average(x, span);
  if (cmvn == "per-feature") x = x / (Sqrt(Average(x * x, span, /*correction=*/1)) + 1e-5);
  if (!transform.mean.empty())
    x = x - graph.Floats({Size(transform.mean)}, transform.mean, "input_transform.mean");
  if (!transform.deviation.empty())
    x = x /
        graph.Floats({Size(transform.deviation)}, transform.deviation, "input_transform.deviation");
  return AppendDeltas(x, span, DeltaOptions{transform.options.delta_order});
}

Index DeltaReach(const Model &model) {
  const DeltaOptions first = model.features.value().deltas;
  const DeltaOptions second{model.transform.options.delta_order};
  return Index{first.order} * first.window + Index{second.order} * second.window;
}

}  // namespace jebena::to_onnx
