#include "model/conformer/front_ends.h"

#include <algorithm>

#include "nn/layers/linear_of_image.h"
#include "nn/ops/copy_channels.h"
#include "nn/ops/halving_conv.h"
#include "nn/ops/row_sums.h"
#include "nn/ops/shape_ops.h"
#include "nn/ops/wide_conv2d.h"
#include "tensor/tape.h"

namespace jebena {
namespace {

constexpr Conv2dStrides kHalveBothAxes{2, 2};

// [frames, bins x channels]. The image comes with a bin of padding on each side, which is cut off.
Tensor InterleavedFeatures(const Tensor &features, Index num_channels) {
  const Index dim = features.NumCols();
  const Tensor padded =
      Reshape(FeaturesToImage(features, num_channels), {features.Dim(0), dim + 2 * num_channels});
  return CopyChannels({padded, num_channels, dim});
}

Tensor Flattened(const Tensor &image) { return Reshape(image, {image.Dim(0), FrameSize(image)}); }

Tensor ConvolveAndHalve(const Tensor &x, const Weights &conv) {
  constexpr Index kMostDirectChannels = 32;
  return x.NumCols() <= kMostDirectChannels ? Conv2d(x, conv.weight, conv.bias, kHalveBothAxes)
                                            : WideConv2d(x, conv.weight, conv.bias, kHalveBothAxes);
}

// Two full convolutions of stride 2, with no padding.
class FourfoldFrontEnd : public Encoder {
 public:
  FourfoldFrontEnd(const Scope &scope, const ConformerConfig &config, const EncoderInput &input)
      : input_(input),
        first_(scope / "encoder_embed.conv.0",
               {config.embed_channels[0], input.num_channels, 3, 3}),
        second_(scope / "encoder_embed.conv.2",
                {config.embed_channels[1], config.embed_channels[0], 3, 3}),
        out_(scope / "encoder_embed.out",
             {config.dim,
              config.embed_channels[1] *
                  kHalveBothAxes.OutputBins(kHalveBothAxes.OutputBins(input.num_bins))}) {
    if (config.norm == NormKind::kBatch)
      feature_norm_.emplace(scope / "feat_batchnorm", input.Dim(), NormKind::kBatch);
  }

  Tensor operator()(const Tensor &features, const Context &context) const override {
    Tensor x = InterleavedFeatures(features, input_.num_channels);
    if (feature_norm_) x = (*feature_norm_)(x, context);
    x = Reshape(x, {x.Dim(0), input_.num_bins, input_.num_channels});
    x = Relu(ConvolveAndHalve(x, first_));
    x = Relu(ConvolveAndHalve(x, second_));
    return LinearOfImage(out_, x);
  }

  Index OutputDim() const override { return out_.weight.Dim(0); }
  Index OutputFrames(Index frames) const override {
    return kHalveBothAxes.OutputFrames(kHalveBothAxes.OutputFrames(frames));
  }
  Index InputFramesFor(Index frames) const override { return frames == 0 ? 0 : 4 * frames + 3; }

 private:
  EncoderInput input_;
  std::optional<NormLayer> feature_norm_;
  Weights first_, second_;
  Weights out_;
};

// Rekesh et al., "Fast Conformer" (ASRU 2023), Section 2.1: three padded convolutions of stride 2,
// of which the last two are separable.
class EightfoldFrontEnd : public Encoder {
 public:
  // `scope` is the front end's own.
  EightfoldFrontEnd(const Scope &scope, const ConformerConfig &config, Index num_bins)
      : first_(scope / "conv.0", {config.embed_channels[0], 1, 3, 3}),
        second_(scope / "conv.2", {config.embed_channels[0], 1, 3, 3}),
        second_mix_(scope / "conv.3", {config.embed_channels[1], config.embed_channels[0], 1, 1}),
        third_(scope / "conv.5", {config.embed_channels[1], 1, 3, 3}),
        third_mix_(scope / "conv.6", {config.embed_channels[1], config.embed_channels[1], 1, 1}),
        out_(scope / "linear",
             {config.dim, DivideRoundingUp(num_bins, kFactor) * config.embed_channels[1]}) {}

  Tensor operator()(const Tensor &features, const Context & /*context*/) const override {
    const Tensor x =
        Reshape(InterleavedFeatures(features, 1), {features.Dim(0), features.NumCols(), 1});
    const bool takes_windows = x.GetDevice().IsHost() && !Tape::IsRecording();
    return out_(Flattened(takes_windows ? ConvolveInWindows(x) : Convolve(x)));
  }

  Index OutputDim() const override { return out_.weight.Dim(0); }
  Index OutputFrames(Index frames) const override { return DivideRoundingUp(frames, kFactor); }
  Index InputFramesFor(Index frames) const override {
    return frames == 0 ? 0 : kFactor * (frames - 1) + 1;
  }

 private:
  static constexpr Index kFactor = 8;

  // x: [frames, bins, 1].  Result: [frames / 8, bins / 8, channels].
  Tensor Convolve(Tensor x) const {
    x = Relu(HalvingConv(x, first_.weight, first_.bias));
    x = Relu(second_mix_(HalvingConv(x, second_.weight, second_.bias)));
    return Relu(third_mix_(HalvingConv(x, third_.weight, third_.bias)));
  }

  // The first convolution gives 3 MB for each second, so a CPU takes a little at a time. Output
  // frame j depends on the input frames 8j - 7 to 8j + 7. A window therefore starts one output
  // frame early, and that frame is dropped.
  Tensor ConvolveInWindows(const Tensor &x) const {
    constexpr Index kWindow = 24;  // Output frames.
    Device &device = x.GetDevice();
    const Layout &inputs = x.GetLayout();
    const Layout outputs = inputs.Map([&](Index length) { return OutputFrames(length); });
    const Index num_bins = x.Dim(1);
    Tensor y =
        Tensor::Frames(outputs, {DivideRoundingUp(num_bins, kFactor), third_mix_.weight.Dim(0)});
    const Index frame_size = FrameSize(y);
    for (Index u = 0; u < inputs.NumUtterances(); ++u) {
      for (Index first = 0; first < outputs.Length(u); first += kWindow) {
        const Index num_early = first > 0 ? 1 : 0, begin = kFactor * (first - num_early);
        const Index length = std::min(kFactor * (first + kWindow), inputs.Length(u)) - begin;
        const Tensor window = Tensor::Frames(Layout(device, {length}), {num_bins, 1});
        std::copy_n(x.Data() + (inputs.Begin(u) + begin) * num_bins, length * num_bins,
                    window.Data());
        const Tensor part = Convolve(window);
        std::copy(part.Data() + num_early * frame_size, part.Data() + part.NumElements(),
                  y.Data() + (outputs.Begin(u) + first) * frame_size);
      }
    }
    return y;
  }

  Weights first_, second_;
  LinearLayer second_mix_;
  Weights third_;
  LinearLayer third_mix_;
  LinearLayer out_;  // Unlike NeMo's, its inputs have the bins outermost.
};

}  // namespace

std::unique_ptr<Encoder> MakeConformerFrontEnd(const Scope &scope, const ConformerConfig &config,
                                               const EncoderInput &input) {
  if (config.subsampling == 4) return std::make_unique<FourfoldFrontEnd>(scope, config, input);
  if (input.num_channels != 1) JEBENA_ERROR << "--conformer-subsampling=8 takes no deltas.";
  return std::make_unique<EightfoldFrontEnd>(scope / "encoder_embed", config, input.num_bins);
}

}  // namespace jebena
