#pragma once

#include <optional>

#include "model/zipformer/norm_and_bypass.h"
#include "model/zipformer/regularizers.h"
#include "model/zipformer/zipformer_config.h"
#include "nn/layers/linear_layer.h"

namespace jebena {

// x + pointwise(SwooshL(pointwise(depthwise 7x7 (x)))), on an image [frames, bins, channels].
class ConvNext {
 public:
  ConvNext(const Scope &scope, Index num_channels);

  static constexpr Index kReach = 3;  // Frames on each side.

  // In a stream, the frames that follow the chunk are only looked at, and give no result.
  // `input` may be a part of the batch, and `balance` is from BalanceHidden.
  Tensor operator()(const Tensor &input, const BalanceInParts &balance,
                    const Context &context) const;
  BalanceInParts BalanceHidden(const Context &context) const {
    return hidden_balancer_.ForBatch(context);
  }
  // For the result of the whole batch.
  void Regularize(const Tensor &result, const Context &context) const;

 private:
  Site site_;
  Weights depthwise_;
  LinearLayer expand_, contract_;
  Balancer hidden_balancer_, output_balancer_;
  Whitener output_whitener_;
};

// The Zipformer's front end: features at 100 Hz to the first stack's frames at 50 Hz.
class Subsampling {
 public:
  Subsampling(const Scope &scope, const ZipformerConfig &config, const EncoderInput &input);

  // features: [frames, InputDim()].  Result: [OutputFrames(frames), first stack's dim].
  Tensor operator()(const Tensor &features, const Context &context) const;

  // (frames - 7) / 2, or none.
  static Index OutputFrames(Index frames);
  // A chunk of n frames needs 2n frames of features, and this many more.
  static Index LookAhead(const ZipformerConfig &config) {
    return 7 + (config.convnext ? 2 * ConvNext::kReach : 0);
  }

 private:
  // All before the last linear layer: [OutputFrames(frames), bins, channels].
  Tensor Convolve(const Tensor &features, const Context &context) const;

  Index num_input_channels_;
  Site dropout_site_;
  std::vector<Weights> convolutions_;
  std::vector<Balancer> balancers_;
  std::optional<ConvNext> convnext_;
  Weights out_;
  Whitener out_whitener_;
  BiasNormLayer out_norm_;
};

}  // namespace jebena
